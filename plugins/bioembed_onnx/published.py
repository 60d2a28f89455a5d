"""Where each published model is, and how it is run. Nothing heavy is imported here."""

from dataclasses import dataclass
from pathlib import Path

from bioembed import Readiness
from bioembed.weights import Published, WeightsOptions, missing_package
from bioembed_onnx.options import AvesOptions, OnnxOptions


@dataclass(frozen=True)
class PublishedModel:
    """size: the length of its vectors, by which another model's file is told.

    note: what its results should say of the file.
    """

    file: Published
    settings: OnnxOptions
    size: int
    note: str = ""

    def readiness(self, options: WeightsOptions) -> Readiness:
        return _missing_runtime() or self.file.readiness(options)


# Padded and scaled as by its makers' package, perch-hoplite.
PERCH = PublishedModel(
    Published(
        embedder="perch",
        url="https://huggingface.co/justinchuby/Perch-onnx/resolve/"
        "da88bf8c37c0b3068fc706fe509f633b9fbd28c1/perch_v2.onnx",
        checksum="sha256:bf0c8467a924cb074663970ca4a0ab1e143602121930209657d0dff5d5cefa1f",
        notice="This file of Perch 2.0 is a third party's export to ONNX, and not Google's own.",
    ),
    OnnxOptions(
        rate=32_000,
        window=5,
        input="inputs",
        output="embedding",
        normalise="peak",
        peak=0.25,
        pad="both",
    ),
    size=1536,
)
# It takes any length. Its makers' package gives it 3 s, as in training.
BIRDNET3 = PublishedModel(
    Published(
        embedder="birdnet3",
        url="https://zenodo.org/records/20703646/files/"
        "BirdNET+_V3.0-preview3.1_Global_11K_FP32.onnx",
        checksum="sha256:999bb627e8954516d6a222eb76438b896fafc3791c2d10e72f02147ccd562c05",
        notice="The statements on the licence of BirdNET 3.0's preview conflict. Its makers' "
        "package says CC BY-NC-SA 4.0, which is for non-commercial use only.",
    ),
    OnnxOptions(rate=32_000, window=3, output="1"),
    size=1280,
)


def aves(options: AvesOptions) -> PublishedModel:
    folder = "birdaves" if options.model.startswith("bird") else "ported_aves"
    url = f"https://storage.googleapis.com/esp-public-files/{folder}/{options.model}.onnx"
    size = 1024 if options.model.endswith("large") else 768
    settings = OnnxOptions(rate=16_000, output="0", axis=-1)
    differs = options.model == "aves-base-all" or folder == "birdaves"
    note = (
        f"It is the ONNX export of {options.model}. Its makers report that values near zero differ "
        "from those of their torch model."
    )
    return PublishedModel(Published(embedder="aves", url=url), settings, size, note * differs)


def aves_readiness(options: AvesOptions) -> Readiness:
    return aves(options).readiness(options)


def own_readiness(options: OnnxOptions) -> Readiness:
    if missing := _missing_runtime():
        return missing
    if not options.weights:
        return Readiness("unavailable", "Pass --set onnx.weights=FILE --set onnx.rate=HZ.")
    path = Path(options.weights).expanduser()
    if not path.is_file():
        return Readiness("unavailable", f"There is no file at {path}. Correct onnx.weights.")
    return Readiness("ready", f"Weights: {path}")


def _missing_runtime() -> Readiness | None:
    return missing_package("onnxruntime", "onnxruntime")
