"""How likely an answer is to change the sorting: a logistic model, which each answer refines."""

import numpy as np
from scipy.special import expit

from bioembed.clustering.labels import Labels
from bioembed.project.doubts import Floats

# A row for each kind of doubt, and a column for each piece of evidence in `doubts_of`.
# They were fitted on the design sets alone. `benchmarks/reviewer.py --fit` fits them anew.
FIRST_WEIGHTS = np.array(
    [
        [0.17, 0.3, -0.68, 2.97, 0.0, -1.89, -1.89, 0.21, -0.06, -0.08, 1.87, -1.43],
        [0.93, 0.62, 0.07, 2.19, -3.39, 1.22, 0.17, -0.17, 0.3, -1.31, 0.18, 0.42],
        [1.14, 0.06, -0.14, 1.76, -3.15, 1.14, -0.58, 0.0, 0.47, -0.83, 1.68, -0.33],
        [-0.03, 1.97, -0.29, -0.02, 1.96, 0.75, 0.08, -0.66, -0.57, 0.0, 0.56, 0.0],
    ]
)
# How firmly each weight is held. Answers move the first, the base rate, most easily.
_FIRMNESS = np.array([1.0, *[10.0] * (FIRST_WEIGHTS.shape[1] - 1)])
_STEPS = 25


def fitted(evidence: Floats, changed: Floats, prior: Floats, firmness: Floats) -> Floats:
    """The most probable weights under a Gaussian prior, by damped Newton steps."""
    weights = prior
    for _ in range(_STEPS):
        odds = expit(evidence @ weights)
        slope = evidence.T @ (odds - changed) + firmness * (weights - prior)
        curvature = (evidence.T * np.maximum(odds * (1 - odds), 0.05)) @ evidence
        weights = weights - np.linalg.solve(curvature + np.diag(firmness), slope)
    return weights


def chances(kinds: Labels, evidence: Floats, past: list[tuple[int, list[float], bool]]) -> Floats:
    """`past` holds each earlier question's kind and evidence, and whether it changed anything."""
    weights = FIRST_WEIGHTS.copy()
    for kind, prior in enumerate(FIRST_WEIGHTS):
        rows = [(*row, changed) for each, row, changed in past if each == kind]
        if known := [row for row in rows if len(row) == len(prior) + 1]:
            table = np.array(known, dtype=np.float64)
            weights[kind] = fitted(table[:, :-1], table[:, -1], prior, _FIRMNESS)
    found: Floats = expit(np.einsum("ij,ij->i", evidence, weights[kinds]))
    return found
