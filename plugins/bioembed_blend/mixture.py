"""What `blend` learns from its parts' vectors, and how it applies that."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from bioembed.plugin import Sharpening
from bioembed_spectral.baselines import Array

Parts = Mapping[str, Array]

# `drl-base` was trained on known types, so its distances mean the same for every animal. Clips that
# vary less than this in it are mostly of one type, and their differences are not blown up.
_VARIANCE_OF_SEVERAL_TYPES = 0.31
_YARDSTICK = "drl-base"


@dataclass(frozen=True, eq=False)
class Mixture:
    """`means` are those of each part's vectors, which all have unit length."""

    weights: Mapping[str, float]
    means: Parts
    sharpening: Sharpening

    @classmethod
    def fit(cls, parts: Parts, weights: Mapping[str, float]) -> "Mixture":
        means = {name: parts[name].mean(axis=0) for name in weights}
        return cls(weights, means, Sharpening.fit(_joined(parts, means, weights)))

    def __call__(self, parts: Parts) -> Array:
        """Rows of unit length. Their last number is what the fitted clips all have in common."""
        directions = self.sharpening(_joined(parts, self.means, self.weights))
        own, common = np.ones((len(directions), 1), np.float32), 0.0
        if _YARDSTICK in self.means:
            mean = self.means[_YARDSTICK]
            variance = max(1 - float(mean @ mean), 0.02)
            own = np.square(parts[_YARDSTICK] - mean).sum(axis=1, keepdims=True) / variance + 1e-3
            common = max((_VARIANCE_OF_SEVERAL_TYPES / variance) ** 3 - 1, 0) ** 0.5
        return unit(np.hstack([directions * own, np.full_like(own, common)]))

    def arrays(self) -> dict[str, Array]:
        own = {field.name: getattr(self.sharpening, field.name) for field in fields(Sharpening)}
        return {**own, **{f"mean of {name}": mean for name, mean in self.means.items()}}

    @classmethod
    def from_arrays(cls, arrays: Parts, weights: Mapping[str, float]) -> "Mixture":
        means = {name: arrays[f"mean of {name}"] for name in weights}
        return cls(weights, means, Sharpening(*(arrays[each.name] for each in fields(Sharpening))))


def unit(rows: Array) -> Array:
    scaled: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return scaled.astype(np.float32, copy=False)


def _joined(parts: Parts, means: Parts, weights: Mapping[str, float]) -> Array:
    return np.hstack([weight * unit(parts[name] - means[name]) for name, weight in weights.items()])
