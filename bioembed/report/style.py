"""Colours and shapes for categories. The figures and the HTML report share them."""

from typing import Any

import numpy as np

from bioembed._util.arrays import Array
from bioembed.clustering.labels import NOISE, Labels

# Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
NO_CATEGORY = "#BBBBBB"
# As matplotlib names them. page/marks.js draws the same, in the same order.
SHAPES = "o^sPDXv*"
# The two counts share no factor, so style n, with colour n and shape n in turn, meets every pair.
STYLES = len(COLOURS) * len(SHAPES)


def styles_of(categories: Labels, points: Array) -> Labels:
    """A style for each category. Where they must repeat, those side by side on a map differ."""
    known = categories != NOISE
    count = int(categories.max()) + 1
    if count <= STYLES:
        return np.arange(count)
    sums = np.bincount(categories[known], points[known, 0], count)
    across = sums / np.maximum(np.bincount(categories[known], minlength=count), 1)
    styles: Labels = np.argsort(np.argsort(across, kind="stable")) % STYLES
    return styles


def look_of(style: int) -> dict[str, Any]:
    """The arguments of Matplotlib's `plot` for unjoined points."""
    colour, shape = COLOURS[style % len(COLOURS)], SHAPES[style % len(SHAPES)]
    return {"color": colour, "marker": shape, "linestyle": "", "markeredgewidth": 0}
