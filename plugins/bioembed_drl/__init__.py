"""The disentangled two-encoder VAE, and the vanilla VAE that it is compared with."""

from dataclasses import replace

from bioembed import EmbedderSpec
from bioembed_drl.options import (
    DRL_FROM_BASE,
    DRL_PAPER,
    VAE_PAPER,
    BaseOptions,
    CompactOptions,
    DrlOptions,
    VaeOptions,
    suits_bfloat16,
)

DRL = EmbedderSpec(
    load="bioembed_drl.embedders:drl",
    summary="Disentangled two-encoder VAE, trained on your songs without labels",
    citation=(
        "Shi, Itoyama and Nakadai, Bird Vocalization Embedding Extraction Using Self-Supervised "
        "Disentangled Representation Learning, arXiv:2412.20146"
    ),
    options=DrlOptions,
    presets={"quick": {}, "base": DRL_FROM_BASE, "paper": DRL_PAPER},
    learns=True,
    other_code=("bioembed_spectral.lagcov",),
    suits_bfloat16=suits_bfloat16,
)
DRL_COMPACT = replace(
    DRL,
    summary="The informative units of drl's model",
    options=CompactOptions,
    readout_options=("units",),
    model_of="drl",
)
VAE = replace(
    DRL,
    load="bioembed_drl.embedders:Vae",
    summary="Vanilla VAE: drl's global encoder and decoder alone",
    options=VaeOptions,
    presets={"quick": {}, "paper": VAE_PAPER},
    readout_options=("pooling",),
)
DRL_BASE = EmbedderSpec(
    load="bioembed_drl.base.embedder:DrlBase",
    summary="Notes, order and rhythm of any animal, learnt from generated sounds. No download",
    citation=DRL.citation,
    options=BaseOptions,
    earlier_defaults={"model": 1},
)
