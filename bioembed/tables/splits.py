"""Divide clips into train, val and test, with no individual (or other unit) in two of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bioembed._util.files import digest
from bioembed.errors import InputError
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.groups import column_of, events_of, linked
from bioembed.tables.schema import key

# `auto`, `none`, or the column to hold apart, such as `individual`, `site` or `recording`.
SplitBy = str
PARTS = ("train", "val", "test")
_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
FEWEST_UNITS = 3
# With fewer, `auto` would leave too little in val and test to be worth holding recordings apart.
_FEWEST_RECORDINGS = 10
_FEWEST_CLIPS_FOR_RECORDINGS = 400


@dataclass(frozen=True, kw_only=True)
class Split:
    """Each part is ordered by audio digest, so that the order of a manifest decides nothing.

    method: `given`, `none`, or the column whose values were drawn.
    held_apart: what no two parts share, which is a column or `clip`. Where it is None, train and
        test are the same clips and val is empty.
    """

    train: tuple[Item, ...]
    val: tuple[Item, ...]
    test: tuple[Item, ...]
    method: str
    held_apart: str | None
    skipped: tuple[Skipped, ...]

    @property
    def has_unheard_individuals(self) -> bool:
        return self.held_apart in ("individual", "site")


def split_data(data: Dataset, *, by: SplitBy = "auto", seed: int = 0) -> Split:
    """The data's own split if it has one and `by` is `auto`, else a seeded 70/10/20 split."""
    by = column_named(by)
    given = by == "auto" and any(clip.split for clip in data.clips)
    column = _column_for(data, given) if by == "auto" else by
    if column == "none":
        everything, unfit = distinct_vocalizations(data.items, data)
        both, skipped = tuple(everything), tuple(unfit)
        return Split(train=both, val=(), test=both, method="none", held_apart=None, skipped=skipped)

    named, nameless = with_units(data, "individual" if column == "site" else column)
    if given:
        part_of = _given_parts(named, column)
    else:
        part_of = _drawn_parts(groups_together(named, column), column, data, seed)
    # Test comes first, so that a recording copied into two parts is never trained or tuned on.
    ranked = sorted(named, key=lambda pair: -PARTS.index(part_of[pair[0]]))
    items, unfit = distinct_vocalizations([item for _, item in ranked], data)
    where = {item: part_of[unit] for unit, item in reversed(ranked)}
    train, val, test = (tuple(item for item in items if where[item] == part) for part in PARTS)
    return Split(
        train=train,
        val=val,
        test=test,
        method="given" if given else column,
        held_apart=column,
        skipped=(*nameless, *unfit),
    )


def column_named(by: SplitBy) -> str:
    """Our own words may be written in any case."""
    return key(by) if key(by) in ("auto", "none", "individual", "site", "recording") else by


def can_split(data: Dataset) -> bool:
    """Whether individuals can be held apart."""
    enough = len(individuals_of(data.items)) >= FEWEST_UNITS
    return enough or any(clip.split and clip.individual for clip in data.clips)


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**30:
        raise InputError(f"The seed is {seed}. Give a whole number from 0 to {2**30 - 1}.")


def distinct_vocalizations(
    items: Sequence[Item], data: Dataset
) -> tuple[list[Item], list[Skipped]]:
    """Leave out later copies of the same audio, and clips beyond the species' length limits."""
    kept: dict[str, Item] = {}
    skipped = []
    for item in items:
        if problem := data.species.length_problem(item.audio.duration_s):
            skipped.append(Skipped(item.clip.id, problem))
        elif (first := kept.setdefault(item.audio.key, item)) is not item:
            skipped.append(Skipped(item.clip.id, f"the same audio as {first.clip.id}"))
    return [kept[key] for key in sorted(kept)], skipped


def individuals_of(items: Sequence[Item]) -> list[str]:
    return sorted({item.clip.individual for item in items if item.clip.individual})


def _column_for(data: Dataset, given: bool) -> str:
    """The strictest unit that the data has enough of."""
    if len(individuals_of(data.items)) >= (2 if given else FEWEST_UNITS):
        return "individual"
    if given:
        return "clip"
    recordings = column_of(data.table, "recording")
    many = len(set(recordings)) >= _FEWEST_RECORDINGS and all(recordings)
    return "recording" if many and len(recordings) >= _FEWEST_CLIPS_FOR_RECORDINGS else "none"


def with_units(data: Dataset, column: str) -> tuple[list[tuple[str, Item]], list[Skipped]]:
    """The clips that have a value in the column, each after that value, and the others."""
    clips = data.clips
    units = [clip.id for clip in clips] if column == "clip" else column_of(data.table, column)
    if column == "individual" and not any(units):
        raise InputError(
            f"{data.source} does not say who made each clip, so no individual can be held out. "
            "Add an 'individual' column, or lay the folder out as individual/label/clip.wav."
        )
    if not any(units):
        raise InputError(
            f"{data.source} gives no clip's {column}. Fill in a '{column}' column, or use "
            "--split-by none."
        )
    pairs = list(zip(units, data.items, strict=True))
    nameless = [Skipped(item.clip.id, f"no {column}") for unit, item in pairs if not unit]
    return [(unit, item) for unit, item in pairs if unit], nameless


def _given_parts(named: Sequence[tuple[str, Item]], column: str) -> dict[str, str]:
    first_seen: dict[str, tuple[str, Clip]] = {}
    redraw = f"draw a new split with --split-by {'COLUMN' if column == 'clip' else column}"
    for unit, item in named:
        clip = item.clip
        where, written = clip.origin or clip.id, (clip.split or "").lower()
        part = _SPELLINGS.get(written, written)
        if part not in PARTS:
            raise InputError(
                f"{where}: the split is '{clip.split or ''}'. Write train, val or test in every "
                f"row, or {redraw}."
            )
        earlier, other = first_seen.setdefault(unit, (part, clip))
        if earlier != part:
            raise InputError(
                f"{where}: {column} '{unit}' is in {part} here and in {earlier} at "
                f"{other.origin or other.id}. Keep each {column} in one split, or {redraw}."
            )
    return {unit: part for unit, (part, _) in first_seen.items()}


def groups_together(named: Sequence[tuple[str, Item]], column: str) -> list[set[str]]:
    """The units that stay together: a site's individuals, and the recordings of one event."""
    units, clips = [unit for unit, _ in named], [item.clip for _, item in named]
    if column == "site":
        for clip in (clip for clip in clips if not clip.site):
            raise InputError(
                f"{clip.origin or clip.id} has no site. Fill in a 'site' column for every clip, "
                "or use --split-by individual."
            )
        ties = linked(units, [clip.site for clip in clips])
    elif column == "recording":
        ties = linked(units, events_of(clip_table(clips)))
    else:
        ties = linked(units)
    groups = defaultdict(set)
    for tie, unit in zip(ties, units, strict=True):
        groups[tie].add(unit)
    return list(groups.values())


def _drawn_parts(groups: list[set[str]], column: str, data: Dataset, seed: int) -> dict[str, str]:
    if len(groups) < FEWEST_UNITS:
        nouns = {"individual": "individuals", "site": "separate sites", "recording": "recordings"}
        noun = nouns.get(column, f"values of '{column}'")
        raise InputError(
            f"A train, val and test split needs at least 3 {noun}, and {data.source} has "
            f"{len(groups)}. Add more, or give --split-by another column or none."
        )
    # Ordering by a hash gives the same split on every machine and with every numpy.
    shuffled = sorted(groups, key=lambda group: digest(seed, min(group)))
    n_test = max(round(0.2 * len(groups)), 2 if len(groups) >= 5 else 1)  # intervals need two
    n_val = max(round(0.1 * len(groups)), 1)
    parts = ["test"] * n_test + ["val"] * n_val + ["train"] * (len(groups) - n_test - n_val)
    return {name: part for group, part in zip(shuffled, parts, strict=True) for name in group}
