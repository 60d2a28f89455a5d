"""`blend`: several embedders as one, fitted to the user's clips without labels."""

import math
from dataclasses import dataclass
from typing import Literal

from bioembed import EmbedderSpec

BUILT_IN = ("drl-base", "lagcov", "picture", "modulation")


@dataclass(frozen=True)
class BlendOptions:
    """parts: names, each with its weight after a colon. Any installed embedder can be one.
    settings: the options of such embedders, as in `birdnet.weights=FILE;birdnet.pooling=max`.
    model: which `drl-base` that part is.
    """

    parts: str = "drl-base:1,lagcov:0.6,picture:0.7"
    settings: str = ""
    model: Literal[1, 2] = 2

    def __post_init__(self) -> None:
        for name in self.options_by_part.keys() - set(other_embedders(self)):
            raise ValueError(f"settings names '{name}', which is not a part that takes options")

    @property
    def weights_by_part(self) -> dict[str, float]:
        weights = {}
        for entry in self.parts.split(","):
            name, _, weight = (text.strip() for text in entry.partition(":"))
            if not name or name == "blend" or name in weights:
                raise ValueError("parts must name each of one or more other embedders once")
            try:
                weights[name] = float(weight or 1)
            except ValueError:
                weights[name] = math.nan
            if not 0 < weights[name] < math.inf:
                raise ValueError(f"the weight of {name} must be above 0, as in {name}:0.5")
        return weights

    @property
    def options_by_part(self) -> dict[str, dict[str, str]]:
        _ = self.weights_by_part  # it checks them
        options: dict[str, dict[str, str]] = {}
        for entry in filter(str.strip, self.settings.split(";")):
            target, equals, value = entry.partition("=")
            name, _dot, option = target.strip().rpartition(".")
            if not (name and equals):
                raise ValueError("settings must be written as PART.OPTION=VALUE;PART.OPTION=VALUE")
            options.setdefault(name, {})[option] = value
        return options


def other_embedders(options: BlendOptions) -> list[str]:
    return [name for name in options.weights_by_part if name not in BUILT_IN]


BLEND = EmbedderSpec(
    load="bioembed_blend.embedder:Blend",
    summary="drl-base with two plain descriptors, fitted to your clips in seconds",
    options=BlendOptions,
    learns=True,
    fits_every_clip=True,
    version="3",
    other_code=("bioembed_drl", "bioembed_spectral"),
    other_embedders=other_embedders,
    earlier_defaults={"model": 1, "parts": "drl-base:1,lagcov:1.1,picture:0.6,modulation:0.7"},
)
