"""The options of the models whose checkpoints are on the Hugging Face Hub."""

import re
from dataclasses import dataclass
from typing import ClassVar, Literal

from bioembed.weights import Layer, Pooling, Precision, WeightsOptions


@dataclass(frozen=True, kw_only=True)
class HubOptions(WeightsOptions):
    """Here `weights` is a folder or a name on the Hugging Face Hub, and `url` is a hub's root."""

    family: ClassVar[str] = "transformers"  # the embedder's name
    official: ClassVar[str] = ""  # if there is one, `family` is the only `model_type` allowed

    revision: str = "main"
    layer: Layer = "last"
    pooling: Pooling = "mean"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", self.revision):
            raise ValueError("revision must be a branch, a tag or a commit")

    @property
    def name(self) -> str:
        return self.weights or self.official


@dataclass(frozen=True, kw_only=True)
class EncoderOptions(HubOptions):
    precision: Precision = "auto"


class Wav2vec2Options(EncoderOptions):
    family = "wav2vec2"
    official = "facebook/wav2vec2-base"


class HubertOptions(EncoderOptions):
    family = "hubert"
    official = "facebook/hubert-base-ls960"


@dataclass(frozen=True, kw_only=True)
class WhisperOptions(HubOptions):
    """input: the species' spectrogram, or the one of speech that Whisper was trained on."""

    family = "whisper"
    official = "openai/whisper-tiny"

    layer: Layer = 2  # see benchmarks/whisper_layers.py
    input: Literal["species", "speech"] = "species"
