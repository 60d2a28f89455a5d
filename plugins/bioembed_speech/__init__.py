"""Audio encoders from the Hugging Face Hub: Wav2Vec2, HuBERT, Whisper, and any other by name."""

from dataclasses import replace

from bioembed import EmbedderSpec
from bioembed_speech.checkpoint import readiness
from bioembed_speech.options import EncoderOptions, HubertOptions, Wav2vec2Options, WhisperOptions


def _suits_bfloat16(options: EncoderOptions) -> bool:
    """Checkpoints differ in how well they bear rounding. The tests check this one on real song."""
    return options.name == "facebook/wav2vec2-base-960h"


TRANSFORMERS = EmbedderSpec(
    load="bioembed_speech.model:Transformers",
    summary="Any audio encoder that transformers knows, such as WavLM, AST, CLAP or w2v-BERT",
    caveat="Run on real weights of Wav2Vec2 and Whisper only, and on random ones of other kinds.",
    options=EncoderOptions,
    readiness=readiness,
    suits_bfloat16=_suits_bfloat16,
)
WAV2VEC2 = replace(
    TRANSFORMERS,
    summary="Wav2Vec2, a transformer trained on speech",
    caveat="Not run on its default weights, only on their fine-tune wav2vec2-base-960h.",
    licence="Apache-2.0 (the default checkpoint)",
    citation="Baevski, Zhou, Mohamed and Auli (2020). "
    "wav2vec 2.0: a framework for self-supervised learning of speech representations.",
    options=Wav2vec2Options,
)
HUBERT = replace(
    TRANSFORMERS,
    summary="HuBERT, a transformer trained on speech",
    caveat="Not run on its real weights, only on random ones.",
    licence="Apache-2.0 (the default checkpoint)",
    citation="Hsu, Bolte, Tsai, Lakhotia, Salakhutdinov and Mohamed (2021). HuBERT: "
    "self-supervised speech representation learning by masked prediction of hidden units.",
    options=HubertOptions,
)
WHISPER = EmbedderSpec(
    load="bioembed_speech.whisper.encoder:Whisper",
    summary="An early layer of Whisper's encoder, on the species' own spectrogram",
    licence="Apache-2.0 (the default checkpoint)",
    citation="Radford, Kim, Xu, Brockman, McLeavey and Sutskever (2022). "
    "Robust speech recognition via large-scale weak supervision.",
    options=WhisperOptions,
    readiness=readiness,
)
