"""`check_data`: what was understood of a user's data, before anything long runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from statistics import median
from typing import Any

from bioembed.errors import InputError
from bioembed.evaluation.division import divide
from bioembed.evaluation.plan import Asking
from bioembed.evaluation.requirements import check_enough, labelled_only
from bioembed.evaluation.tasks import TYPES
from bioembed.tables.clip_table import own_columns
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.screening import screen
from bioembed.tables.splits import (
    PARTS,
    Split,
    SplitBy,
    check_seed,
    distinct_vocalizations,
    individuals_of,
    split_data,
)
from bioembed.workflows.band_warning import warn_of_band
from bioembed.workflows.load_data import Data, as_dataset, nothing_usable

FORMAT = 1
_EXAMPLES = 5


def check_data(data: Data, *, split_by: SplitBy = "auto", seed: int = 0) -> dict[str, Any]:
    """Decode every clip and describe the data, in a dict that is ready for JSON.

    Every command leaves out `skipped`; only `bench` leaves out `unscored`. `bench_problem` says
    what `bench` lacks, if anything. A split that the data gives and breaks raises `InputError`.
    """
    check_seed(seed)
    dataset = as_dataset(data)
    usable, unusable = screen(dataset.items, trust_cache=False)
    skipped = (*dataset.skipped, *unusable)
    if not usable:
        raise nothing_usable(dataset.source, skipped)
    warn_of_band(dataset)
    split, problem = _split(replace(dataset, skipped=skipped), usable, split_by, seed)
    folds = _folds(dataset, split_by, seed)
    unscored = split.skipped if split else distinct_vocalizations(usable, dataset)[1]
    lengths = [item.audio.duration_s for item in usable]
    return {
        "format": FORMAT,
        "source": dataset.source,
        "reading": dict(dataset.reading),
        "simulated": dataset.simulated,
        "species": asdict(dataset.species),
        "labels": dataset.labels,
        **_counts(usable, dataset),
        "files": len({(item.audio.path, item.audio.member) for item in usable}),
        "clips_by_individual": _tally([item.clip.individual for item in usable]),
        "clips_by_label": _tally([item.clip.label for item in usable]),
        "labels_of_several_individuals": _labels_of_several(usable),
        "duration_s": {
            "min": min(lengths),
            "median": median(lengths),
            "max": max(lengths),
            "total": sum(lengths),
        },
        "sample_rates": _tally([item.audio.sample_rate for item in usable]),
        "other_columns": list(own_columns(dataset.table)),
        "first_clips": [_example(item) for item in usable[:_EXAMPLES]],
        "split": split
        and {"method": split.method, **{p: _counts(getattr(split, p), dataset) for p in PARTS}},
        "bench_folds": folds,
        "bench_problem": problem if folds == 1 else None,
        "skipped": _listed(skipped),
        "unscored": _listed(unscored),
    }


def _folds(data: Dataset, by: SplitBy, seed: int) -> int:
    """Those that `bench` would use by default. 1 is one split."""
    asking = Asking(tasks={"types": TYPES}, clustering="tuned", seed=seed)
    try:
        return len(divide(data, asking, by, None).splits)
    except InputError:  # `_split` says why
        return 1


def _split(
    data: Dataset, usable: Sequence[Item], by: SplitBy, seed: int
) -> tuple[Split | None, str | None]:
    """As in `bench`, the split is drawn before unusable clips are left out."""
    try:
        split = split_data(data, by=by, seed=seed)
    except InputError as error:
        if by != "auto" or any(clip.split and clip.individual for clip in data.clips):
            raise
        return None, str(error)
    good = {item.audio.key for item in usable}
    parts: dict[str, Any] = {
        part: tuple(item for item in getattr(split, part) if item.audio.key in good)
        for part in PARTS
    }
    split = replace(split, **parts)
    if any(clip.label for clip in data.clips):
        split = labelled_only(split)
    try:
        check_enough(split, data, tuned=True)
    except InputError as error:
        return split, str(error)
    return split, None


def _counts(items: Sequence[Item], data: Dataset) -> dict[str, int]:
    return {
        "clips": len(items),
        "individuals": len(individuals_of(items)),
        "types": len({data.type_of(item.clip) for item in items if item.clip.label}),
    }


def _tally(values: Sequence[Any]) -> dict[str, int]:
    return {str(value): count for value, count in sorted(Counter(filter(None, values)).items())}


def _labels_of_several(items: Sequence[Item]) -> int:
    pairs = {(item.clip.label, item.clip.individual) for item in items}
    users = Counter(label for label, individual in pairs if label and individual)
    return sum(count > 1 for count in users.values())


def _example(item: Item) -> dict[str, Any]:
    clip = item.clip
    return {"id": clip.id, "individual": clip.individual, "label": clip.label}


def _listed(skipped: Sequence[Skipped]) -> list[dict[str, str]]:
    return [asdict(entry) for entry in skipped]
