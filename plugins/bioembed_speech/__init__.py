"""Models of speech from the Hugging Face Hub: Wav2Vec2, HuBERT and Whisper."""

from bioembed import EmbedderSpec
from bioembed_speech.checkpoint import readiness, readiness_on_transformers
from bioembed_speech.options import HubertOptions, SpeechOptions, Wav2vec2Options, WhisperOptions

# Checkpoints differ in how well they bear rounding. The tests check these on real song.
_CHECKED_IN_BFLOAT16 = ("facebook/wav2vec2-base-960h",)


def _suits_bfloat16(options: SpeechOptions) -> bool:
    return options.name in _CHECKED_IN_BFLOAT16


WAV2VEC2 = EmbedderSpec(
    load="bioembed_speech.embedder:Speech",
    summary="Wav2Vec2, a transformer trained on speech",
    caveat="Not run on its default weights, only on their fine-tune wav2vec2-base-960h.",
    licence="Apache-2.0 (the default checkpoint)",
    citation="Baevski, Zhou, Mohamed and Auli (2020). "
    "wav2vec 2.0: a framework for self-supervised learning of speech representations.",
    options=Wav2vec2Options,
    readiness=readiness_on_transformers,
    suits_bfloat16=_suits_bfloat16,
)
HUBERT = EmbedderSpec(
    load="bioembed_speech.embedder:Speech",
    summary="HuBERT, a transformer trained on speech",
    caveat="Not run on its real weights, only on random ones.",
    licence="Apache-2.0 (the default checkpoint)",
    citation="Hsu, Bolte, Tsai, Lakhotia, Salakhutdinov and Mohamed (2021). HuBERT: "
    "self-supervised speech representation learning by masked prediction of hidden units.",
    options=HubertOptions,
    readiness=readiness_on_transformers,
    suits_bfloat16=_suits_bfloat16,
)
WHISPER = EmbedderSpec(
    load="bioembed_speech.whisper.embedder:Whisper",
    summary="An early layer of Whisper's encoder, on the species' own spectrogram",
    licence="Apache-2.0 (the default checkpoint)",
    citation="Radford, Kim, Xu, Brockman, McLeavey and Sutskever (2022). "
    "Robust speech recognition via large-scale weak supervision.",
    options=WhisperOptions,
    readiness=readiness,
)
