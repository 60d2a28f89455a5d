"""Embedders by sets: the mean of a score, the mean rank, and paired differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from bioembed.evaluation.intervals import (
    Estimate,
    difference,
    mean_of_sample,
    mean_of_sets,
    plain_estimate,
)
from bioembed.evaluation.results import Results, Row


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One embedder's line. It has a mean and a rank only if it has a score on every set.

    on_these_sets: its mean minus the peer's. The interval resamples each set's held-apart units.
    on_other_sets: the same difference, with the sets taken as a sample of all that there could be.
    """

    embedder: str
    values: Mapping[str, float]
    mean: float | None = None
    mean_rank: float | None = None
    on_these_sets: Estimate | None = None
    on_other_sets: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class Standings:
    """One score on the sets that have it. The best line comes first."""

    task: str
    label: str
    sets: list[str]
    peer: str | None
    lines: list[Standing]


def standings_of(sets: Mapping[str, Results], peer: str | None) -> dict[str, Standings]:
    ranked = {
        key: (name, task.scores[key].label)
        for results in sets.values()
        for name, task in results.tasks.items()
        for key in task.ranked
    }
    embedders = list(dict.fromkeys(row.embedder for each in sets.values() for row in each.rows))
    found = {}
    for key, (task, label) in ranked.items():
        rows = {
            name: {row.embedder: row for row in results.rows if key in row.metrics}
            for name, results in sets.items()
        }
        if rows := {name: scored for name, scored in rows.items() if scored}:
            lines, against = _lines(key, rows, embedders, peer)
            found[key] = Standings(task=task, label=label, sets=[*rows], peer=against, lines=lines)
    return found


def _lines(
    key: str, rows: Mapping[str, Mapping[str, Row]], embedders: Sequence[str], peer: str | None
) -> tuple[list[Standing], str | None]:
    lines = [
        Standing(
            embedder=embedder,
            values={n: of[embedder].metrics[key].value for n, of in rows.items() if embedder in of},
        )
        for embedder in embedders
    ]
    # A mean over the easier sets alone would flatter an embedder that failed on the hard one.
    whole = [line for line in lines if len(line.values) == len(rows)]
    whole.sort(key=lambda line: -fmean(line.values.values()))
    names = [line.embedder for line in whole]
    against = peer if peer in names else next(iter(names), None)
    ranked = []
    for line in whole:
        ranks = (_rank(line.values[name], [o.values[name] for o in whole]) for name in rows)
        line = replace(line, mean=fmean(line.values.values()), mean_rank=fmean(ranks))
        if against not in (None, line.embedder):
            pair = line.embedder, against or ""
            gaps = [difference(*(of[name].resampled(key) for name in pair)) for of in rows.values()]
            sample = plain_estimate(mean_of_sample([gap.value for gap in gaps]))
            line = replace(line, on_these_sets=mean_of_sets(gaps), on_other_sets=sample)
        ranked.append(line)
    return [*ranked, *(line for line in lines if line.embedder not in names)], against


def _rank(value: float, values: Sequence[float]) -> float:
    """From 1 for the highest. Equal values share the mean of their places."""
    return sum(other > value for other in values) + (values.count(value) + 1) / 2
