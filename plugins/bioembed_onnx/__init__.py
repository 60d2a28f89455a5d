"""Any encoder in an ONNX file, and three published ones."""

from bioembed import EmbedderSpec
from bioembed_onnx import published
from bioembed_onnx.options import AvesOptions, FileOptions, OnnxOptions

_NOT_RUN = "Not run on its real weights, only on a small graph with the same inputs and outputs."

ONNX = EmbedderSpec(
    load="bioembed_onnx.embedder:own",
    summary="Your own encoder of waveforms, from an .onnx file",
    options=OnnxOptions,
    readiness=published.own_readiness,
)
PERCH = EmbedderSpec(
    load="bioembed_onnx.embedder:perch",
    summary="Perch 2.0, Google's classifier of species, in a third party's export to ONNX",
    caveat=_NOT_RUN,
    version="2",
    licence="Apache-2.0",
    citation="van Merriënboer, Dumoulin, Hamer, Harrell, Burns and Denton (2025). "
    "Perch 2.0: the bittern lesson for bioacoustics.",
    options=FileOptions,
    readiness=published.PERCH.readiness,
)
BIRDNET3 = EmbedderSpec(
    load="bioembed_onnx.embedder:birdnet3",
    summary="A preview of BirdNET 3.0, a classifier of species, before its last layer",
    caveat=_NOT_RUN,
    licence="its makers' statements conflict; assume CC BY-NC-SA 4.0 (non-commercial)",
    citation="BirdNET+ V3.0, preview 3.1. Zenodo record 20703646.",
    options=FileOptions,
    readiness=published.BIRDNET3.readiness,
)
AVES = EmbedderSpec(
    load="bioembed_onnx.embedder:aves",
    summary="AVES and BirdAVES, HuBERT trained on animals, in their makers' export to ONNX",
    caveat=_NOT_RUN,
    licence="none known for the weights; earthspecies/aves, which lists them, is MIT",
    citation="Hagiwara (2022). AVES: animal vocalization encoder based on self-supervision.",
    options=AvesOptions,
    readiness=published.aves_readiness,
)
