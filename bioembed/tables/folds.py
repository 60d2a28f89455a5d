"""Deal individuals (or other units) into folds, each of which is the test part of one split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bioembed._util.files import digest
from bioembed.errors import InputError
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.groups import column_of
from bioembed.tables.screening import screen
from bioembed.tables.splits import (
    FEWEST_UNITS,
    Split,
    distinct_vocalizations,
    groups_together,
    individuals_of,
    with_units,
)

# With fewer, too little would be left to train on, so val is trained on as well.
FEWEST_FOLDS_TO_SPARE_VAL = 4


@dataclass(frozen=True, kw_only=True)
class Pool:
    """The usable clips in the order of their digests, each with the number of its group.

    sizes: the labelled clips of each group. A clip whose group has none has no number, and is
        only ever trained on.
    """

    column: str
    items: Sequence[Item]
    groups: Sequence[int | None]
    sizes: Sequence[int]
    skipped: tuple[Skipped, ...]

    def splits(self, count: int) -> list[Split]:
        fold_of = dict(enumerate(deal(self.sizes, count)))
        folds = [None if group is None else fold_of[group] for group in self.groups]
        pairs = list(zip(self.items, folds, strict=True))
        splits = []
        for test in range(count):
            val, untrained = folds_beside(test, count)
            splits.append(
                Split(
                    train=tuple(item for item, fold in pairs if fold not in untrained),
                    val=tuple(item for item, fold in pairs if fold == val),
                    test=tuple(item for item, fold in pairs if fold == test),
                    method=self.column,
                    held_apart=self.column,
                    skipped=self.skipped,
                )
            )
        return splits


def pool_of(data: Dataset, column: str, threads: int = 4) -> Pool:
    named, nameless = with_units(data, "individual" if column == "site" else column)
    # Of a recording that two units share, the copy that stays must not go by the rows' order.
    named.sort(key=lambda pair: (not pair[1].clip.label, pair[0]))
    distinct, unfit = distinct_vocalizations([item for _, item in named], data)
    items, unusable = screen(distinct, threads)
    unit_of = {item: unit for unit, item in reversed(named)}
    labelled = Counter(unit_of[item] for item in items if item.clip.label)
    # Ordered by a hash, since neighbouring names are often neighbouring animals.
    groups = sorted(groups_together(named, column), key=lambda group: digest(min(group)))
    groups = [group for group in groups if not group.isdisjoint(labelled)]
    number = {unit: place for place, group in enumerate(groups) for unit in group}
    unscored = [Skipped(item.clip.id, "no label") for item in items if unit_of[item] not in number]
    return Pool(
        column=column,
        items=items,
        groups=[number.get(unit_of[item]) for item in items],
        sizes=[sum(labelled[unit] for unit in group) for group in groups],
        skipped=(*nameless, *unfit, *unusable, *unscored),
    )


def column_to_fold(data: Dataset) -> str:
    """The strictest unit that the data has enough of."""
    individuals = len(individuals_of(data.items))
    recordings = column_of(data.table, "recording")
    if individuals < FEWEST_UNITS and all(recordings) and len(set(recordings)) >= FEWEST_UNITS:
        return "recording"
    if individuals < 2:
        raise InputError(
            f"Folds hold individuals or recordings apart, and {data.source} names too few of "
            "either. Add such a column, name another with --split-by, or drop --folds."
        )
    return "individual"


def deal(sizes: Sequence[int], count: int) -> list[int]:
    """Each group's fold. The folds get equally many groups, and as equal sizes as that allows.

    No seed plays a part, so runs under different seeds can be compared.
    """
    folds, loads = [0] * len(sizes), [0] * count
    largest_first = sorted(range(len(sizes)), key=lambda group: -sizes[group])
    for start in range(0, len(sizes), count):
        lightest_first = sorted(range(count), key=loads.__getitem__)
        for group, fold in zip(largest_first[start : start + count], lightest_first, strict=False):
            folds[group] = fold
            loads[fold] += sizes[group]
    return folds


def folds_beside(test: int, count: int) -> tuple[int, set[int]]:
    """The fold that is val, which has a test part's size, and those that are not trained on."""
    val = (test + 1) % count
    return val, {test, val} if count >= FEWEST_FOLDS_TO_SPARE_VAL else {test}
