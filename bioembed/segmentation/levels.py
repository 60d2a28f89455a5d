"""One level in decibels for each frame, from its bands' power over the noise floor."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.ndimage import convolve1d, grey_closing, grey_opening

from bioembed._util.arrays import Array
from bioembed.segmentation.spectra import Power, decibels, with_neighbours

# Wind, rain and a change of gain lift every band, while a whistle leaves most alone. So the lift
# of the median band is discounted, but only so far that a loud broadband call is still found.
_LIFT_DISCOUNTED = 0.8
_MOST_LIFT_DB = 15
_RARE_BAND = 0.1
# In frames. A valley is as deep as this share of its lower rim's height above the floor.
_VALLEY_SMOOTHING = np.full(11, 1 / 11)
_WIDEST_VALLEY = 51
_VALLEY_SHARE = 0.2
_LEAST_VALLEY_DB = 6


def prominence(ratios: Power) -> Array:
    """How far the strongest band stands out. This finds faint songs."""
    ranked = np.sort(ratios, axis=1)
    above = decibels(ranked[:, -1])
    if ranked.shape[1] > 2:
        everywhere = decibels(ranked[:, (ranked.shape[1] - 1) // 2]).clip(0, _MOST_LIFT_DB)
        above -= _LIFT_DISCOUNTED * everywhere
    return above


def loudness(ratios: Power, weights: Power) -> Array:
    """A mean of the bands, which is steady enough in a short window to time a note's edges."""
    return decibels((ratios * weights).sum(axis=1))


def band_weights(edges_hz: Power, usual_hz: Sequence[float]) -> Power:
    """Bands in which the animal is usually heard count most, and rustling elsewhere little."""
    counts = np.histogram(usual_hz, edges_hz)[0].astype(np.float64)
    smooth = convolve1d(counts, [0.25, 0.5, 0.25]) + _RARE_BAND * max(counts.mean(), 1e-9)
    capped = np.minimum(smooth, smooth.mean())  # or the commonest note would drown the others
    weights: Power = capped / capped.sum()
    return weights


def without_echoes(stretches: Iterable[Array], edge_db: float, longest: int) -> Iterator[Array]:
    """Silence the valleys between notes that their echoes have run together.

    A note may dip too, so only a sound of more than `longest` frames is cut.
    """
    reach = longest + _WIDEST_VALLEY
    for levels, around in with_neighbours(stretches):
        before = around[0][-reach:] if around[0] is not levels else levels[:0]
        after = around[-1][:reach] if around[-1] is not levels else levels[:0]
        whole = np.concatenate([before, levels, after])
        smooth = decibels(convolve1d(10 ** (whole.astype(np.float64) / 10), _VALLEY_SMOOTHING))
        rim = grey_closing(smooth, _WIDEST_VALLEY)
        deep = rim - smooth > np.maximum(_VALLEY_SHARE * rim, _LEAST_VALLEY_DB)
        overlong = grey_opening(whole >= edge_db, longest | 1, mode="constant")
        yield np.where(deep & overlong, np.float32(0), whole)[len(before) :][: len(levels)]
