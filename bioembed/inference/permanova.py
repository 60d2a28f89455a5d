"""PERMANOVA on Euclidean distances, and the test of dispersion that goes with it.

With one column, the first is a permutation ANOVA. Blocks are fitted before the groups.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from bioembed._util.arrays import blocks
from bioembed.clustering.labels import Labels
from bioembed.inference.design import Design, Matrix, centred, group_sums, share_reaching

_MOST_FOLDS = 30
_CHI_SQUARED = 3.84  # at 95%, with one degree of freedom
_FEWEST_FOR_A_DISPERSION = 3  # two lie equally far from their mean
_DISPERSION_ORDERS = 999


@dataclass(frozen=True)
class Anova:
    """`r2` is the groups' share of the sum of squares that the blocks leave. `effect` is that
    share less what chance gives it, and so may be negative."""

    f: float
    r2: float
    effect: float


@dataclass(frozen=True, eq=False)
class _Model:
    """`inverse` turns the groups' sums into their sum of squares."""

    design: Design
    inverse: Matrix
    between: int
    residual: int

    def explained(self, groups: Labels, values: Matrix) -> Matrix:
        """For each row of `groups`. The values are centred in their blocks."""
        sums = group_sums(groups, values, len(self.inverse))
        return np.asarray(
            (sums * np.einsum("gh,phd->pgd", self.inverse, sums, optimize=True)).sum((1, 2))
        )

    def anova(self, values: Matrix) -> Anova | None:
        own = centred(values, self.design.blocks)
        total = float(np.square(own).sum())
        if self.residual < 1 or total <= 1e-20 * np.square(values).sum():
            return None
        r2 = min(float(self.explained(self.design.groups[None], own)[0]) / total, 1)
        f = r2 / (1 - r2) * self.residual / self.between if r2 < 1 - 1e-12 else math.inf
        return Anova(f, r2, 1 - (1 - r2) * (self.between + self.residual) / self.residual)


def anova(design: Design, values: Matrix) -> Anova | None:
    """None if nothing varies, or there are too few cells to say how much."""
    return _model(design).anova(values) if len(values) else None


def permanova_p(design: Design, values: Matrix, shuffled: Labels) -> float:
    model, own = _model(design), _narrowed(centred(values, design.blocks))
    some = blocks(len(shuffled), 4 * max(design.group_count * own.shape[1], len(own)))
    permuted = np.concatenate([model.explained(shuffled[each], own) for each in some])
    return share_reaching(model.explained(design.groups[None], own)[0], permuted)


def effect_interval(design: Design, values: Matrix, effect: float) -> tuple[float, float]:
    """95%, by a jackknife over units. It is taken on Fisher's scale, where the error is even."""
    count = min(int(design.units.max()) + 1, _MOST_FOLDS)
    fits = []
    for fold in range(count):
        rest, places = design.informative(design.units % count != fold)
        if (fit := anova(rest, values[places])) is None:
            return math.nan, math.nan
        fits.append(fit.effect)
    logs, own = (-np.log(np.maximum(1 - np.array(each), 1e-12)) for each in (fits, effect))
    margin = stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * logs.var())
    # Where the means all but meet, no unit moves the effect, and yet it is not known to be nil.
    least = max(own, 0) + _CHI_SQUARED / (_model(design).residual * min(values.shape))
    low, high = (1 - np.exp(-np.array([own - margin, max(own + margin, least)]))).clip(0).tolist()
    return low, high


def dispersion(design: Design, values: Matrix, shuffled: Labels) -> tuple[float, float]:
    """F and p for the distances from the groups' centroids, adjusted for the groups' sizes.

    The distances are measured again for each order. Shuffling them as they are, as vegan does,
    finds differences too often in small groups of long vectors.
    """
    model, sizes = _model(design), np.bincount(design.groups)
    if sizes.min() < _FEWEST_FOR_A_DISPERSION:
        return math.nan, math.nan
    own = _narrowed(values - values.mean(axis=0))

    def spread(groups: Labels) -> Matrix:
        centres = group_sums(groups, own, len(sizes)) / sizes[:, None]
        apart = own - np.take_along_axis(centres, groups[..., None], axis=1)
        return np.asarray(np.linalg.norm(apart, axis=2) * np.sqrt(sizes / (sizes - 1))[groups])

    def shares(groups: Labels) -> Matrix:
        distances = centred(spread(groups).T, design.blocks).T
        places = groups + len(sizes) * np.arange(len(groups))[:, None]
        sums = np.bincount(places.ravel(), distances.ravel()).reshape(len(groups), -1)
        total = np.maximum(np.square(distances).sum(axis=1), 1e-300)
        return np.asarray(((sums @ model.inverse) * sums).sum(axis=1) / total)

    if (fit := model.anova(spread(design.groups[None]).T)) is None:
        return math.nan, math.nan
    orders = shuffled[:_DISPERSION_ORDERS]
    permuted = [shares(orders[each]) for each in blocks(len(orders), 4 * own.size)]
    return fit.f, share_reaching(fit.r2, np.concatenate(permuted))


def _model(design: Design) -> _Model:
    cells = len(design.groups)
    counts = csr_array((np.ones(cells), (design.blocks, design.groups)))
    shared = (counts.T @ (counts / counts.sum(axis=1)[:, None])).toarray()
    values, axes = np.linalg.eigh(np.diag(counts.sum(axis=0)) - shared)
    axes, values = axes[:, values > 1e-8], values[values > 1e-8]
    return _Model(
        design, axes / values @ axes.T, len(values), cells - counts.shape[0] - len(values)
    )


def _narrowed(values: Matrix) -> Matrix:
    """The same distances in no more columns than there are rows."""
    return (
        np.transpose(np.linalg.qr(values.T, mode="r")) if values.shape[1] > len(values) else values
    )
