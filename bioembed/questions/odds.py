"""How likely an answer is to change the sorting: a logistic model, which each answer refines."""

import numpy as np
from scipy.special import expit

from bioembed.clustering.labels import Labels
from bioembed.questions.doubts import Floats

# A row for each kind of doubt, and a column for each piece of evidence in `doubts_of`.
# They were fitted on the design sets alone. `benchmarks/reviewer.py --fit` fits them anew.
FIRST_WEIGHTS = np.array(
    [
        [0.22, 0.09, -0.87, 2.66, 0.0, -2.11, -2.11, -0.08, -0.01, 0.78, 2.71, -2.33, 0.0],
        [2.65, 0.29, -0.08, 2.97, -1.84, 0.6, 0.52, -0.37, 0.45, -1.86, 0.29, -0.34, -3.28],
        [1.62, 0.34, -0.17, 2.26, -1.0, 1.62, -1.59, 0.0, 0.31, -1.28, 0.92, -0.56, -1.96],
        [0.04, 2.38, -0.34, 0.02, 0.99, 0.67, 0.29, -0.87, -0.51, 0.0, 0.48, 0.0, 1.63],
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
