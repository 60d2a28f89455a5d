"""Wav2Vec2 and HuBERT, on transformers."""

from bioembed import EmbedderSpec
from bioembed_speech.checkpoint import readiness
from bioembed_speech.options import HubertOptions, SpeechOptions, Wav2vec2Options

# Checkpoints differ in how well they bear rounding. The tests check these on real song.
_CHECKED_IN_BFLOAT16 = ("facebook/wav2vec2-base-960h",)


def _suits_bfloat16(options: SpeechOptions) -> bool:
    return options.name in _CHECKED_IN_BFLOAT16


WAV2VEC2 = EmbedderSpec(
    load="bioembed_speech.embedder:Speech",
    summary="Wav2Vec2, a transformer trained on speech",
    licence="Apache-2.0 (the default checkpoint)",
    citation="Baevski, Zhou, Mohamed and Auli (2020). "
    "wav2vec 2.0: a framework for self-supervised learning of speech representations.",
    options=Wav2vec2Options,
    other_code=("bioembed.weights",),
    readiness=readiness,
    suits_bfloat16=_suits_bfloat16,
)
HUBERT = EmbedderSpec(
    load="bioembed_speech.embedder:Speech",
    summary="HuBERT, a transformer trained on speech",
    licence="Apache-2.0 (the default checkpoint)",
    citation="Hsu, Bolte, Tsai, Lakhotia, Salakhutdinov and Mohamed (2021). HuBERT: "
    "self-supervised speech representation learning by masked prediction of hidden units.",
    options=HubertOptions,
    other_code=("bioembed.weights",),
    readiness=readiness,
    suits_bfloat16=_suits_bfloat16,
)
