"""How to run a graph. A user sets this for `onnx`, and it is fixed for each published model."""

import math
from dataclasses import dataclass
from typing import Literal

from bioembed.weights import Pooling, WeightsOptions

LENGTH = "samples"

AvesModel = Literal[
    "aves-base-bio",
    "aves-base-core",
    "aves-base-nonbio",
    "aves-base-all",
    "birdaves-biox-base",
    "birdaves-biox-large",
    "birdaves-bioxn-large",
]


@dataclass(frozen=True, kw_only=True)
class FileOptions(WeightsOptions):
    pooling: Pooling = "mean"


@dataclass(frozen=True, kw_only=True)
class AvesOptions(FileOptions):
    model: AvesModel = "aves-base-bio"


@dataclass(frozen=True, kw_only=True)
class OnnxOptions(FileOptions):
    """rate: in Hz. A graph does not say what it was trained on, so there is no default.
    window: in seconds. By default the length that the graph fixes, else the clip's own.
    input, output: a name, or a place from 0. Needed only where there are several.
    other_inputs: what fills the rest, as in `attention_mask=1,length=samples`.
    axis: the output's axis that holds a vector. Needed only where the shapes do not tell.
    normalise: after the mean is removed, each window gets a variance of 1, or `peak` as its peak.
    pad: where the zeros go that bring a short clip up to what the graph takes.
    """

    rate: int | None = None
    window: float | None = None
    input: str | None = None
    output: str | None = None
    other_inputs: str = ""
    axis: int | None = None
    normalise: Literal["none", "peak", "variance"] = "none"
    peak: float = 1.0
    pad: Literal["end", "both"] = "end"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.url:
            raise ValueError("it has no download for url to mirror; give the file as weights")
        if self.rate is not None and not 100 <= self.rate <= 2_000_000:
            raise ValueError("rate is in Hz, and must be from 100 to 2,000,000")
        if self.window is not None and not 0.001 <= self.window <= 600:
            raise ValueError("window is in seconds, and must be from 0.001 to 600")
        if self.peak <= 0 or (self.peak != 1 and self.normalise != "peak"):
            raise ValueError("peak must be above 0, and needs normalise=peak")
        _ = self.fillings  # it checks them

    @property
    def fillings(self) -> dict[str, float | None]:
        """By the input's name. None stands for the number of samples."""
        found = {}
        for entry in filter(str.strip, self.other_inputs.split(",")):
            name, _, text = (part.strip() for part in entry.rpartition("="))
            try:
                value = None if text == LENGTH else float(text)
            except ValueError:
                value = math.nan
            if not name or not math.isfinite(value or 0):
                raise ValueError(f"other_inputs must be written as NAME=NUMBER,NAME={LENGTH}")
            found[name] = value
        return found
