"""BirdNET 2.4, run from its makers' TensorFlow Lite file."""

from dataclasses import dataclass

from bioembed import EmbedderSpec, Readiness
from bioembed.weights import Pooling, Published, WeightsOptions, missing_package

# The archive that the makers' `birdnet` package fetches.
OFFICIAL = Published(
    embedder="birdnet",
    url="https://zenodo.org/records/15050749/files/BirdNET_v2.4_tflite.zip",
    member="audio-model.tflite",
    checksum="sha256:55f3e4055b1a13bfa9a2452731d0d34f6a02d6b775a334362665892794165e4c",
    notice="BirdNET's weights are for non-commercial use only. Their licence is CC BY-NC-SA 4.0: "
    "https://creativecommons.org/licenses/by-nc-sa/4.0/",
)


@dataclass(frozen=True, kw_only=True)
class BirdnetOptions(WeightsOptions):
    pooling: Pooling = "mean"


def readiness(options: BirdnetOptions) -> Readiness:
    return missing_package("ai_edge_litert", "ai-edge-litert") or OFFICIAL.readiness(options)


BIRDNET = EmbedderSpec(
    load="bioembed_birdnet.embedder:Birdnet",
    summary="BirdNET 2.4, a classifier of bird species, before its last layer",
    licence="CC BY-NC-SA 4.0 (non-commercial)",
    citation="Kahl, Wood, Eibl and Klinck (2021). "
    "BirdNET: a deep learning solution for avian diversity monitoring.",
    options=BirdnetOptions,
    readiness=readiness,
)
