"""The last layer of each code, by linear discriminant analysis of generated types.

The layer that training uses keeps only what its loss needed, and on real animals it scores below
the features that it is given. This one is fitted afterwards, and keeps more of them.
"""

from collections.abc import Iterator

import numpy as np

from bioembed.plugin import principal_axes, progress
from bioembed_drl.base.codes import Codes, features_of
from bioembed_drl.base.encoders import Network
from bioembed_drl.base.generator import families
from bioembed_drl.base.planes import Array

# The width of each code, and how much of every direction it keeps whatever takes differ in.
_CODES = {"local": (384, 0.5), "order": (256, 3.0), "rhythm": (64, 0.3)}
_MOST_AXES = 900


def last_layers(network: Network, batches: int, seed: int) -> dict[str, Array]:
    """By the names that they have in a file."""
    described, layers = list(_families(network, batches, seed)), {}
    for name in described[0]:
        features = np.stack([family[name] for family in described])
        # Rounded as it will be stored, so that the bias centres what is really computed.
        weight = _discriminants(features, *_CODES[name]).T.astype(np.float16).astype(np.float32)
        layers[f"{name}.last.weight"] = weight
        layers[f"{name}.last.bias"] = -weight @ features.mean(axis=(0, 1))
    return layers


def _families(network: Network, batches: int, seed: int) -> Iterator[Codes]:
    with progress("Fitting the last layers", batches) as advance:
        for batch in range(batches):
            for sounds in families(np.random.default_rng([seed, batch, 1])):
                yield features_of(network, [sound.mel for sound in sounds])
            advance()


def _discriminants(features: Array, count: int, ridge: float) -> Array:
    """From (families, takes in pairs, width), the (width, count) directions in which the types of a
    family differ most, and the takes of a type least."""
    rows = (features - features.mean(axis=1, keepdims=True)).reshape(-1, features.shape[2])
    axes = principal_axes(rows, _MOST_AXES)[0]
    components = (rows @ axes).astype(np.float64)
    differences = components[::2] - components[1::2]
    within = differences.T @ differences
    variances, directions = np.linalg.eigh(within * len(within) / np.trace(within))
    whitening = directions / np.sqrt(variances + ridge)
    best, squares = principal_axes(components @ whitening, count)
    scaled: Array = axes @ whitening @ best * np.sqrt(len(rows) / squares.mean())
    return scaled
