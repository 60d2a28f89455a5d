"""One split or several folds: which of them a run gets."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral

from bioembed.errors import InputError
from bioembed.evaluation.plan import Asking, make_plan
from bioembed.evaluation.requirements import labelled_only
from bioembed.evaluation.wording import count_of
from bioembed.tables.dataset import Dataset
from bioembed.tables.folds import Pool, column_to_fold, pool_of
from bioembed.tables.splits import Split, SplitBy, column_named, individuals_of, split_data

log = logging.getLogger("bioembed")

_FEWEST_TEST_INDIVIDUALS = 5
_USUAL_FOLDS = 5


@dataclass(frozen=True)
class Division:
    """Several splits are folds. `note` says why there are as many, if that was not asked for."""

    splits: Sequence[Split]
    note: str = ""


def check_folds(folds: int | None, split_by: SplitBy) -> None:
    is_count = isinstance(folds, Integral) and not isinstance(folds, bool)
    if folds is not None and (not is_count or folds < 1):
        raise InputError(f"folds is {folds!r}. Give a whole number: 2 or more, or 1 for one split.")
    if (folds or 1) > 1 and column_named(split_by) == "none":
        raise InputError("Folds need something to hold apart. Drop --folds, or --split-by none.")


def divide(
    data: Dataset,
    asking: Asking,
    split_by: SplitBy,
    folds: int | None,
    *,
    threads: int = 4,
    was_heard: Callable[[Split], bool] = lambda _: False,
) -> Division:
    """Refuses what no task could score, so that this does not wait for any training.

    `was_heard` tells whether a finished model of the run was trained on a split's test part.
    """
    by = next(iter(asking.tasks.values())).split_by if split_by == "auto" else split_by
    if folds is not None and folds > 1:
        column = column_named(by)
        column = column_to_fold(data) if column in ("auto", "none") else column
        return _as_asked(pool_of(data, column, threads), folds, data, asking)
    split = labelled_only(split_data(data, by=by, seed=asking.seed))
    choices = [[split]]
    if folds is None and _is_too_small(split):
        pool = pool_of(data, split.method, threads)
        # With one unit in a fold, nothing would be asked about telling or matching two of them.
        most = min(_USUAL_FOLDS, len(pool.sizes) // 2)
        alone = [len(pool.sizes)] * (len(pool.sizes) == 3)
        dealt = [_splits(pool, count) for count in (*range(most, 1, -1), *alone)]
        choices[:0] = [splits for splits in dealt if not any(map(was_heard, splits))]
    chosen = _best_suited(choices, data, asking)
    if len(chosen) == 1:
        return Division(chosen)
    few = count_of(len(individuals_of(split.test)), "individual")
    return Division(chosen, f"One split (--folds 1) would test only {few}, so folds are used.")


def _as_asked(pool: Pool, folds: int, data: Dataset, asking: Asking) -> Division:
    if folds > len(pool.sizes):
        raise InputError(
            f"{folds} folds need {count_of(folds, pool.column)} with labelled clips, and "
            f"{data.source} has {len(pool.sizes)} that can be held apart. Give fewer --folds."
        )
    chosen = _best_suited((_splits(pool, count) for count in range(folds, 1, -1)), data, asking)
    if len(chosen) == folds:
        return Division(chosen)
    note = (
        f"There are {len(chosen)} folds and not {folds}, since smaller ones would have too few "
        "clips, types or individuals to be scored."
    )
    log.warning("%s", note)
    return Division(chosen, note)


def _splits(pool: Pool, count: int) -> list[Split]:
    return [labelled_only(split) for split in pool.splits(count)]


def _best_suited(choices: Iterable[list[Split]], data: Dataset, asking: Asking) -> list[Split]:
    """The first that suits the most tasks. If none suits any, the last one says why."""
    best: list[Split] = []
    most, refusal = 0, InputError()
    for splits in choices:
        try:
            plans = [make_plan(asking, data, split, len(splits) > 1) for split in splits]
        except InputError as error:
            refusal = error
            continue
        suited = sum(all(name in plan.tasks for plan in plans) for name in asking.tasks)
        if suited > most:
            best, most = splits, suited
        elif not best:
            refusal = InputError(f"No task suits every fold of {data.source}. Try --folds 1.")
        if most == len(asking.tasks):
            break
    if not best:
        raise refusal
    return best


def _is_too_small(split: Split) -> bool:
    """A data set's own split stands, whatever its size."""
    drawn = split.has_unheard_individuals and split.method != "given"
    return drawn and len(individuals_of(split.test)) < _FEWEST_TEST_INDIVIDUALS
