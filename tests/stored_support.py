"""Weights are too large to commit, so a stored model is kept as its tensors' names and shapes."""

import numpy as np


def seeded_weights(shapes):
    rng = np.random.RandomState(0)
    drawn = {name: rng.normal(0, 0.1, shapes[name]) for name in sorted(shapes)}
    return {
        name: np.asarray(abs(v) if "running_var" in name else v, "f4") for name, v in drawn.items()
    }
