"""From the column that a user names to a design, or to the reason why it cannot be tested."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bioembed._util.text import counted, some_of
from bioembed.clustering.labels import Labels
from bioembed.errors import InputError
from bioembed.inference.design import Design, design_of
from bioembed.tables.groups import categories_of
from bioembed.tables.schema import HEADINGS, key

ALPHA = 0.05
MOST_GROUPS = 500


@dataclass(frozen=True, kw_only=True, eq=False)
class Grouping:
    """`cells` has each clip's cell in `design`, or -1.

    names, unit_names: by the numbers in the design.
    unit: what is permuted, such as `individual` or `site`.
    withheld: why no p-value would mean anything.
    """

    by: str
    within: str | None
    design: Design
    cells: Labels
    names: tuple[str, ...]
    unit: str
    unit_names: tuple[str, ...]
    withheld: str
    notes: tuple[str, ...]

    @property
    def permutes_within_units(self) -> bool:
        return bool(np.bincount(self.design.units).max() > 1)


def grouping_of(clips: pd.DataFrame, by: str, within: str | None) -> Grouping:
    """Raises `InputError` for a column that is missing or constant, and for too few individuals."""
    if within is not None and key(within) == key(by):
        raise InputError(f"--by and --within are both {by}. Give --within another column.")
    rows, notes = _rows(clips, by, within)
    unit, withheld = "individual", ""
    if key(by) in HEADINGS["individual"]:
        unit, rows = _by_occasion(clips, rows, notes)
    else:
        rows = rows.assign(unit=rows["individual"])
    _check_enough(rows, by, unit, within)
    for other in ("site", "recorder"):
        if key(by) != other and not withheld and _is_nested(rows, other):
            rows, unit, withheld = _by_larger_unit(rows, by, unit, other, notes)
    design, cells = _design(rows)
    if not withheld:
        notes += _cautions(rows, design, by, unit, within)
    return Grouping(
        by=by,
        within=within,
        design=design,
        cells=pd.Series(cells, rows.index).reindex(clips.index, fill_value=-1).to_numpy(np.intp),
        names=tuple(rows["group"].cat.remove_unused_categories().cat.categories),
        unit=unit,
        unit_names=tuple(map(str, rows["unit"].factorize(sort=True)[1])),
        withheld=withheld,
        notes=tuple(notes),
    )


def _rows(clips: pd.DataFrame, by: str, within: str | None) -> tuple[pd.DataFrame, list[str]]:
    if clips["individual"].isna().all():
        raise InputError(
            "--by compares individuals, and the clips name none. Add a column 'individual', or lay "
            "the folder out as individual/clip.wav."
        )
    rows = clips[["individual", "site", "recorder"]].assign(
        group=categories_of(clips, by), stratum=categories_of(clips, within) if within else ""
    )
    notes = []
    for column, word in (("group", by), ("stratum", within), ("individual", "individual")):
        if rows[column].isna().all():
            raise InputError(f"No clip has a {word}. Fill that column in, or name another.")
        if lacking := int(rows[column].isna().sum()):
            notes.append(f"Left {counted(lacking, 'clip')} with no {word} out of the groups.")
            rows = rows.dropna(subset=column)
    if (count := rows["group"].nunique()) < 2:
        raise InputError(
            f"Every clip has the {by} '{rows['group'].iloc[0]}', so there is nothing to compare. "
            "Give --by a column that differs."
        )
    if count > MOST_GROUPS:
        raise InputError(
            f"{by} has {count:,} values, and the limit is {MOST_GROUPS}. Give --by a column of "
            "classes."
        )
    return rows, notes


def _by_occasion(
    clips: pd.DataFrame, rows: pd.DataFrame, notes: list[str]
) -> tuple[str, pd.DataFrame]:
    """Individuals are compared by their dates or recordings, as the songs of one are alike."""
    for word in ("date", "recording"):
        occasions = clips[word][rows.index]
        if (occasions.groupby(rows["individual"]).nunique() > 1).sum() > 1:
            if lacking := int(occasions.isna().sum()):
                notes.append(f"Left {counted(lacking, 'clip')} with no {word} out of the groups.")
            if word == "recording":
                notes.append(
                    "Individuals are compared by their recordings, for want of several dates "
                    "each. They may differ by the day or the microphone as well as by voice."
                )
            units = rows["individual"] + ", " + occasions
            return word, rows.assign(unit=units).dropna(subset="unit")
    raise InputError(
        "Individuals cannot be told from their recordings: at least two of them need several "
        "dates or recordings each. Add a column 'date' or 'recording'."
    )


def _check_enough(rows: pd.DataFrame, by: str, unit: str, within: str | None) -> None:
    design = _design(rows)[0]
    useful, _ = design.informative(np.ones(len(design.groups), dtype=bool))
    if within and not len(useful.groups):
        raise InputError(
            f"No {within} holds more than one {by}, so nothing can be compared within it. Drop "
            "--within, or give it another column."
        )
    if (np.bincount(useful.groups) > 1).sum() < 2:
        sizes = rows.groupby("group")["unit"].nunique()
        raise InputError(
            f"Too few {unit}s to compare by {by}: at least two groups need two each, and there "
            f"are {some_of([f'{n} for {name}' for name, n in sizes.items()], 6)}. Songs cannot "
            f"stand in for {unit}s, so record more of those or join some groups."
        )


def _is_nested(rows: pd.DataFrame, other: str) -> bool:
    """Whether each of its values lies in one group, and some value is shared by several units."""
    known = rows.dropna(subset=other).groupby(other)
    if known.ngroups < 2 or known["group"].nunique().max() > 1:
        return False
    return bool(known["unit"].nunique().max() > 1)


def _by_larger_unit(
    rows: pd.DataFrame, by: str, unit: str, other: str, notes: list[str]
) -> tuple[pd.DataFrame, str, str]:
    """Those that share a site or a recorder are not independent, so it moves as one."""
    larger = rows.assign(unit=rows[other].fillna(rows["unit"]))
    design = _design(larger)[0]
    one_group_each = rows.groupby("unit")["group"].nunique().max() == 1
    if one_group_each and design.least_p() <= ALPHA:
        notes.append(f"Each {other} has one {by}, so {other}s are the units and not {unit}s.")
        return larger, other, ""
    count = counted(rows[other].nunique(), other)
    reason = f"{by} cannot be told from the {other}: each of the {count} has only one {by}"
    notes.append(
        f"No p-values, since {reason}. A test needs several {other}s for each {by}, or {other}s "
        "that the groups share."
    )
    return rows, unit, reason


def _cautions(
    rows: pd.DataFrame, design: Design, by: str, unit: str, within: str | None
) -> list[str]:
    notes = []
    useful, _ = design.informative(np.ones(len(design.groups), dtype=bool))
    if idle := int(design.units.max() - useful.units.max()):
        notes.append(f"Left {counted(idle, unit)} out of the tests, with no other group to meet.")
    if (least := useful.least_p()) > ALPHA:
        notes.append(f"With so few {unit}s no p can be under {least:.2g}, whatever they sing.")
    for other in ("site", "recorder"):
        mixes = pd.crosstab(rows[other], rows["group"]) > 0
        shared = rows.groupby(other)["unit"].nunique().max() > 1
        if other not in (key(by), key(within or ""), unit) and shared and not mixes.all(axis=None):
            notes.append(
                f"Not every {other} has every {by}, so a difference may be the {other}s'. "
                f"--within {other} compares only within each."
            )
    return notes


def _design(rows: pd.DataFrame) -> tuple[Design, Labels]:
    columns = ("unit", "group", "stratum")
    return design_of(pd.DataFrame({name: rows[name].factorize(sort=True)[0] for name in columns}))
