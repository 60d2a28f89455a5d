"""How likely an answer is to change the sorting: a logistic model, which each answer refines."""

import json
from pathlib import Path

import numpy as np
from scipy.special import expit

from bioembed.clustering.labels import Labels
from bioembed.questions.candidates import FEATURES, KINDS, Floats

# `benchmarks/reviewer.py --fit` writes it, from the design sets alone.
WEIGHTS_FILE = Path(__file__).with_name("error_weights.json")
_STORED = json.loads(WEIGHTS_FILE.read_text("utf-8"))
FIRST_WEIGHTS = np.array([[_STORED[kind][name] for name in FEATURES] for kind in KINDS])
# How firmly each weight is held. Answers move the first, the base rate, most easily.
_FIRMNESS = np.array([1.0, *[10.0] * (FIRST_WEIGHTS.shape[1] - 1)])
_STEPS = 25


def fitted(evidence: Floats, changed: Floats, prior: Floats, firmness: Floats) -> Floats:
    """The most probable weights under a Gaussian prior, by damped Newton steps."""
    weights = prior
    for _ in range(_STEPS):
        chance = expit(evidence @ weights)
        slope = evidence.T @ (chance - changed) + firmness * (weights - prior)
        curvature = (evidence.T * np.maximum(chance * (1 - chance), 0.05)) @ evidence
        weights = weights - np.linalg.solve(curvature + np.diag(firmness), slope)
    return weights


def error_chances(
    kinds: Labels, evidence: Floats, past: list[tuple[int, list[float], bool]]
) -> Floats:
    """`past` holds each earlier question's kind and evidence, and whether it changed anything."""
    weights = FIRST_WEIGHTS.copy()
    for kind, prior in enumerate(FIRST_WEIGHTS):
        rows = [(*row, changed) for each, row, changed in past if each == kind]
        if known := [row for row in rows if len(row) == len(prior) + 1]:
            table = np.array(known, dtype=np.float64)
            weights[kind] = fitted(table[:, :-1], table[:, -1], prior, _FIRMNESS)
    found: Floats = expit(np.einsum("ij,ij->i", evidence, weights[kinds]))
    return found
