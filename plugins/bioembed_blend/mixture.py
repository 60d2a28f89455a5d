"""What `blend` learns from its parts' vectors, how it applies that, and how it is stored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save

from bioembed import InputError
from bioembed.plugin import Sharpening, Whitening
from bioembed_drl.base.codes import unit
from bioembed_spectral.baselines import Array

Parts = Mapping[str, Array]

_FORMAT = "2"
# The codes of `drl-base` as parts. The local one has the model's own name and weight.
PART_OF_CODE = {"local": "drl-base", "order": "drl-base order", "rhythm": "drl-base rhythm"}
# Renditions of one stereotyped song vary by about this much in each code.
_LEAST_VARIANCE = 0.15


@dataclass(frozen=True, eq=False)
class Mixture:
    """`means` are those of each part's vectors, which all have unit length."""

    weights: Mapping[str, float]
    means: Parts
    whitening: Whitening

    @classmethod
    def fit(cls, parts: Parts, weights: Mapping[str, float]) -> "Mixture":
        different = max(len({row.tobytes() for row in rows}) for rows in parts.values())
        enough = different >= Whitening.FEWEST_ROWS
        means = {name: rows.mean(axis=0) * enough for name, rows in parts.items()}
        return cls(weights, means, Whitening.fit(_joined(parts, means, weights)))

    def __call__(self, parts: Parts) -> Array:
        """Rows of unit length."""
        return self.whitening(_joined(parts, self.means, self.weights))

    def save(self, file: Path, version: str = _FORMAT) -> None:
        means = {f"mean of {name}": mean for name, mean in self.means.items()}
        arrays = {k: np.ascontiguousarray(a) for k, a in (vars(self.whitening) | means).items()}
        file.write_bytes(save(arrays, metadata={"format": version}))


class _Format1(Mixture):
    """It goes on giving the vectors that its projects hold: averaged with the fitted clips', and
    with a last number that grows the less those clips vary in `drl-base`."""

    def __call__(self, parts: Parts) -> Array:
        directions = super().__call__(parts)
        own, common = np.ones((len(directions), 1), np.float32), 0.0
        if (mean := self.means.get("drl-base")) is not None:
            variance = max(1 - float(mean @ mean), 0.02)
            own = np.square(parts["drl-base"] - mean).sum(axis=1, keepdims=True) / variance + 1e-3
            common = max((0.31 / variance) ** 3 - 1, 0) ** 0.5
        return unit(np.hstack([directions * own, np.full_like(own, common)]))

    def save(self, file: Path, version: str = "1") -> None:
        super().save(file, version)


_FORMATS: dict[str, tuple[type[Mixture], type[Whitening]]] = {
    "1": (_Format1, Sharpening),
    _FORMAT: (Mixture, Whitening),
}


def load_mixture(file: Path, weights: Mapping[str, float], names: Iterable[str]) -> Mixture:
    with safe_open(file, "numpy") as stored:
        version = (stored.metadata() or {})["format"]
    if version not in _FORMATS:
        raise InputError(f"{file} is of format {version}, from a later bioembed. Upgrade it.")
    arrays, (mixture, whitening) = load_file(file), _FORMATS[version]
    means = {name: arrays[f"mean of {name}"] for name in names}
    return mixture(weights, means, whitening(*(arrays[each.name] for each in fields(whitening))))


def _joined(parts: Parts, means: Parts, weights: Mapping[str, float]) -> Array:
    weights = {**weights, **_global_weights(means, weights)}
    return np.hstack([weight * unit(parts[name] - means[name]) for name, weight in weights.items()])


def _global_weights(means: Parts, weights: Mapping[str, float]) -> dict[str, float]:
    """A code weighs more the more the clips vary in it, and the less in the codes before it.

    Among songs of the same notes, what is left in the local code is mostly the singer's pitch. The
    rule is part of the format, since a file holds only the means.
    """
    if not means.keys() >= set(names := PART_OF_CODE.values()):
        return {}
    local, order, rhythm = (max(1 - float(means[n] @ means[n]), _LEAST_VARIANCE) for n in names)
    own = weights[PART_OF_CODE["local"]]
    return {
        PART_OF_CODE["order"]: own * 0.62 * (order - _LEAST_VARIANCE) ** 0.5 / local**1.5,
        PART_OF_CODE["rhythm"]: own * 0.23 * (rhythm - _LEAST_VARIANCE) / (local * order**1.5),
    }
