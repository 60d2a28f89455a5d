"""Small statistics by which settings are measured."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def otsu_split(ordered: NDArray[np.floating]) -> tuple[int, float, float]:
    """Otsu's two classes of sorted values: the size of the lower, and the mean of each."""
    sums, below = np.cumsum(ordered, dtype=np.float64), np.arange(1, len(ordered))
    above = len(ordered) - below
    lower, upper = sums[:-1] / below, (sums[-1] - sums[:-1]) / above
    best = int(np.argmax(np.square(upper - lower) * below * above))
    return best + 1, float(lower[best]), float(upper[best])


def weighted_quantiles(values: ArrayLike, weights: ArrayLike, shares: list[float]) -> list[float]:
    order = np.argsort(values)
    sums = np.cumsum(np.asarray(weights, dtype=np.float64)[order])
    places = np.searchsorted(sums, sums[-1] * np.array(shares))
    return [float(value) for value in np.asarray(values)[order][places]]


def rounded(value: float) -> float:
    """As it is printed, so that giving the printed value back gives the same result."""
    return float(f"{value:.3g}")
