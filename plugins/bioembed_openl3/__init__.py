"""OpenL3, read from the official Keras files with torch and h5py."""

from dataclasses import dataclass
from typing import Literal

from bioembed import EmbedderSpec, Readiness
from bioembed.weights import Pooling, Precision, Published, WeightsOptions

Input = Literal["linear", "mel128", "mel256"]
Variant = Literal["kapre", "librosa", "legacy"]

_GIT_BLOBS = {
    "linear_music": "4e2e61beb17865481c8b8791c72eac8307e2753a",
    "linear_env": "7837407f033f3564c7e8d53fc4a4241fe160478b",
    "mel128_music": "73ff29de441865318c4b3a3f98c40763c4773e7c",
    "mel128_env": "8c3dfee140f7776373841e5938a3e76c54f28942",
    "mel256_music": "15e483646fa3d4091a463f0affbb706e6bbbb098",
    "mel256_env": "34dbd7a91cdd2de6a3d6d036ac0a24d27d78e3cc",
}


@dataclass(frozen=True, kw_only=True)
class Openl3Options(WeightsOptions):
    input: Input = "mel256"
    content: Literal["music", "env"] = "music"
    size: Literal[512, 6144] = 6144
    frontend: Variant = "kapre"
    hop: float = 0.1
    center: bool = True
    pooling: Pooling = "mean"
    precision: Precision = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0.001 <= self.hop <= 3600:
            raise ValueError("hop must be from 0.001 to 3600 seconds")


def official(options: Openl3Options) -> Published:
    model = f"{options.input}_{options.content}"
    return Published(
        embedder="openl3",
        url=f"https://github.com/marl/openl3/raw/models/openl3_audio_{model}-v0_4_0.h5.gz",
        checksum=f"git-blob:{_GIT_BLOBS[model]}",
    )


def _readiness(options: Openl3Options) -> Readiness:
    return official(options).readiness(options)


def _suits_bfloat16(_: Openl3Options) -> bool:
    """Its vectors in bfloat16 have been checked on random weights alone."""
    return False


OPENL3 = EmbedderSpec(
    load="bioembed_openl3.embedder:Openl3",
    summary="OpenL3, a convolutional network trained on the sound of videos",
    caveat="Not run on its real weights, only on random ones.",
    licence="CC BY 4.0",
    citation="Cramer, Wu, Salamon and Bello (2019). Look, listen, and learn more: "
    "design choices for deep audio embeddings.",
    options=Openl3Options,
    readiness=_readiness,
    suits_bfloat16=_suits_bfloat16,
)
