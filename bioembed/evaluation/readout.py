"""From an embedder's rows to those that are scored: the fit, and the choice of a block."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bioembed._util.arrays import Array
from bioembed.embedding.shared_fit import SharedFit
from bioembed.evaluation.tasks.retrieval import retrieve
from bioembed.evaluation.trial import Trial


@dataclass(frozen=True, kw_only=True)
class Readout:
    """Calling it gives the rows to score.

    candidates: the names of an embedder's equal blocks, each with its mAP on the val clips.
    """

    candidates: Mapping[str, float] = field(default_factory=dict)
    chosen: str | None = None
    fit: SharedFit | None = None

    def __call__(self, rows: Array) -> Array:
        if self.chosen is not None:
            rows = np.hsplit(rows, len(self.candidates))[[*self.candidates].index(self.chosen)]
        return self.fit(rows) if self.fit and len(rows) else rows


def learn_readout(names: Sequence[str], train: Array | None, val: Array, trial: Trial) -> Readout:
    """With `train`, each of the named blocks gets a fit of its own before the val clips choose."""
    count = len(names) or 1
    fits = [None] * count if train is None else [*map(SharedFit.fit, np.hsplit(train, count))]
    if not names:
        return Readout(fit=fits[0])
    precisions = [
        retrieve(fit(block) if fit else block, trial.types, trial.events, trial.units)[1].value
        for fit, block in zip(fits, np.hsplit(val, count), strict=True)
    ]
    best = int(np.argmax(precisions))
    candidates = dict(zip(names, precisions, strict=True))
    return Readout(candidates=candidates, chosen=names[best], fit=fits[best])
