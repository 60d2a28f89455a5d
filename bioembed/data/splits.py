"""Divide clips into train, val and test so that no individual is in two of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from bioembed._util.files import digest
from bioembed.data.clips import Clip, Dataset, Item, Skipped
from bioembed.errors import InputError, unknown_name

SplitBy = Literal["auto", "individual", "site"]
PARTS = ("train", "val", "test")
_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


@dataclass(frozen=True, kw_only=True)
class Split:
    """Each part is ordered by audio digest, so that the order of a manifest decides nothing."""

    train: tuple[Item, ...]
    val: tuple[Item, ...]
    test: tuple[Item, ...]
    method: str
    skipped: tuple[Skipped, ...]


def split_data(data: Dataset, *, by: SplitBy = "auto", seed: int = 0) -> Split:
    """The data's own split if it has one and `by` is `auto`, else a seeded 70/10/20 split."""
    if by not in get_args(SplitBy):
        raise unknown_name("split method", by, get_args(SplitBy))
    clips = [clip for clip in data.clips if clip.individual]
    if not clips:
        raise InputError(
            f"{data.source} does not say who made each clip, so no individual can be held out. "
            "Add an 'individual' column, or lay the folder out as individual/label/clip.wav."
        )
    if by == "auto" and any(clip.split for clip in clips):
        method, part_of = "given", _given_parts(clips)
    elif by == "site":
        method, part_of = "site", _drawn_parts(_site_groups(clips), "separate sites", data, seed)
    else:
        groups = [{name} for name in {clip.individual or "" for clip in clips}]
        method, part_of = "individual", _drawn_parts(groups, "individuals", data, seed)

    skipped = [Skipped(clip.id, "no individual") for clip in data.clips if not clip.individual]
    # Test comes first, so that a recording copied into two parts is never trained or tuned on.
    ranked = sorted(
        (item for item in data.items if item.clip.individual),
        key=lambda item: -PARTS.index(part_of[item.clip.individual or ""]),
    )
    items, unfit = distinct_vocalizations(ranked, data)
    train, val, test = (
        tuple(item for item in items if part_of[item.clip.individual or ""] == part)
        for part in PARTS
    )
    return Split(train=train, val=val, test=test, method=method, skipped=(*skipped, *unfit))


def can_split(data: Dataset) -> bool:
    return len(individuals_of(data.items)) >= 3 or any(c.split and c.individual for c in data.clips)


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


def _given_parts(clips: Sequence[Clip]) -> dict[str, str]:
    first_seen: dict[str, tuple[str, Clip]] = {}
    for clip in clips:
        where, written = clip.origin or clip.id, (clip.split or "").lower()
        part = _SPELLINGS.get(written, written)
        if part not in PARTS:
            raise InputError(
                f"{where}: the split is '{clip.split or ''}'. Write train, val or test in every "
                "row, or draw a new split with --split-by individual."
            )
        earlier, other = first_seen.setdefault(clip.individual or "", (part, clip))
        if earlier != part:
            raise InputError(
                f"{where}: individual '{clip.individual}' is in {part} here and in {earlier} at "
                f"{other.origin or other.id}. Keep each individual in one split, or draw a new "
                "split with --split-by individual."
            )
    return {individual: part for individual, (part, _) in first_seen.items()}


def _site_groups(clips: Sequence[Clip]) -> list[set[str]]:
    """The individuals of each site. Sites that share an individual stay together."""
    by_site: dict[str, set[str]] = {}
    for clip in clips:
        if not clip.site:
            raise InputError(
                f"{clip.origin or clip.id} has no site. Fill in a 'site' column for every clip, "
                "or use --split-by individual."
            )
        by_site.setdefault(clip.site, set()).add(clip.individual or "")
    groups: list[set[str]] = []
    for members in by_site.values():
        joined = members.union(*(group for group in groups if group & members))
        groups = [*(group for group in groups if not group & members), joined]
    return groups


def _drawn_parts(groups: list[set[str]], noun: str, data: Dataset, seed: int) -> dict[str, str]:
    if len(groups) < 3:
        raise InputError(
            f"A train, val and test split needs at least 3 {noun}, and {data.source} has "
            f"{len(groups)}. Add more; `bioembed embed` needs no split."
        )
    # Ordering by a hash gives the same split on every machine and with every numpy.
    shuffled = sorted(groups, key=lambda group: digest(seed, min(group)))
    n_test = max(round(0.2 * len(groups)), 2 if len(groups) >= 5 else 1)  # intervals need two
    n_val = max(round(0.1 * len(groups)), 1)
    parts = ["test"] * n_test + ["val"] * n_val + ["train"] * (len(groups) - n_test - n_val)
    return {name: part for group, part in zip(shuffled, parts, strict=True) for name in group}
