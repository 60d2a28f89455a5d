"""Tell vectors that are like some examples from the rest, with few or no examples of the rest.

Most candidates in a recording are not what is wanted, so those that are far from every example
serve as examples of what to leave. A kernel ridge regression then separates the two.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from bioembed._util.arrays import Array, unit_rows

WANTED, UNKNOWN, REJECTED = 1, 0, -1
Numbers = NDArray[np.intp]

_SHARPNESS = 3.0
_RIDGE = 1.0
# A vector counts as much as the two patches that come before it.
_VECTOR_WEIGHT = 1.4
# A box's own band and length count this much, and are taken to vary at least so, as logarithms.
_OUTLINE_WEIGHT = 0.45
_LEAST_SPREAD = 0.1, 0.1, 0.4
_NEIGHBOURS = 3
# A candidate may be a wanted sound if it is this like the examples, as they are like each other.
_MAY_BE_WANTED = 0.8
# With one example, other sounds of its kind are taken to be this like it, beside its own copies.
_WITH_ONE_EXAMPLE = 0.7
# Examples that have nothing in common must not make everything seem like them.
_LEAST_USUAL = 0.3


@dataclass(frozen=True, kw_only=True)
class Classifier:
    """`rows` are the vectors that it learnt from. `usual` is an example's score when left out.

    outlines: of those rows, with no columns if they are not used. spread: of the wanted ones'.
    """

    means: list[Array]
    rows: Array
    outlines: Array
    spread: Array
    kinds: Numbers
    groups: Numbers
    inverse: Array
    weights: Array
    usual: float

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: np.atleast_1d(each) for name, each in vars(self).items() if name != "means"}
        return arrays | {f"mean {number}": mean for number, mean in enumerate(self.means)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Classifier":
        means = [arrays[name] for name in sorted(arrays) if name.startswith("mean ")]
        others = {name: arrays[name] for name in arrays if name != "usual" and " " not in name}
        return cls(means=means, usual=float(arrays["usual"][0]), **others)

    def scores(self, parts: list[Array], outlines: Array) -> tuple[Array, Numbers]:
        """About 1 for a sound like the examples and 0 for others, and the nearest one's group."""
        cosines = _joined(parts, self.means) @ self.rows.T
        kernel = _kernel(_likeness(cosines, outlines / self.spread, self.outlines / self.spread))
        # A candidate may itself be among the rows, where it would count against itself.
        own = np.where(self.kinds == UNKNOWN, kernel, 0).argmax(axis=1)
        pull = np.einsum("ij,ij->i", kernel, self.inverse[own])
        scores = kernel @ self.weights - pull * self.weights[own] / self.inverse[own, own]
        nearest = np.where(self.kinds == WANTED, kernel, 0).argmax(axis=1)
        return scores / self.usual, self.groups[nearest]


def fit_classifier(
    parts: list[Array], outlines: Array, kinds: Numbers, groups: Numbers
) -> Classifier:
    """Each of `parts` has a row for each sound. The copies of one example share a group."""
    means = [unit_rows(part).mean(axis=0) for part in parts]
    rows, wanted = _joined(parts, means), kinds == WANTED
    examples = [np.flatnonzero(wanted & (groups == group)) for group in np.unique(groups[wanted])]
    share = 1.0
    if len(examples) == 1:
        examples, share = list(examples[0][:, None]), _WITH_ONE_EXAMPLE

    spread = 2 * np.hypot(outlines[wanted].std(axis=0), _LEAST_SPREAD[: outlines.shape[1]])
    cosines = _likeness(rows @ rows.T, outlines / spread, outlines / spread)
    kernel = _kernel(cosines)
    for own in examples:
        cosines[np.ix_(own, own)] = -1
    nearness = np.sort(cosines[:, wanted], axis=1)[:, -_NEIGHBOURS:].mean(axis=1)
    # Real sounds may all be less like the copies than those are like each other.
    best = np.sort(nearness[kinds == UNKNOWN])[-_NEIGHBOURS:].mean()
    doubtful = nearness > _MAY_BE_WANTED * min(share * np.median(nearness[wanted]), best)
    ridges = np.where((kinds == UNKNOWN) & doubtful, 1000 * _RIDGE, _RIDGE)
    ridges[kinds == REJECTED] /= 4

    inverse = np.linalg.inv(kernel + np.diag(ridges))
    weights = inverse @ wanted
    left_out = [1 - np.linalg.solve(inverse[np.ix_(own, own)], weights[own]) for own in examples]
    return Classifier(
        means=means,
        rows=rows,
        outlines=outlines,
        spread=spread,
        kinds=kinds,
        groups=groups,
        inverse=inverse.astype(np.float32),
        weights=weights.astype(np.float32),
        usual=max(share * float(np.median(np.concatenate(left_out))), _LEAST_USUAL),
    )


def _joined(parts: list[Array], means: list[Array]) -> Array:
    centred = [unit_rows(unit_rows(part) - mean) for part, mean in zip(parts, means, strict=True)]
    centred[2:] = [_VECTOR_WEIGHT * part for part in centred[2:]]
    return unit_rows(np.hstack(centred))


def _likeness(cosines: Array, outlines: Array, others: Array) -> Array:
    if not outlines.shape[1]:
        return cosines
    near = np.exp(-0.5 * cdist(outlines, others, "sqeuclidean"))
    return np.asarray(((1 - _OUTLINE_WEIGHT) * cosines + _OUTLINE_WEIGHT * near).astype(np.float32))


def _kernel(likeness: Array) -> Array:
    kernel: Array = np.exp(_SHARPNESS * (likeness - 1))
    return kernel
