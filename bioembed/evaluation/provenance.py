"""The parts of `results.json` that say what was run, on what and with what."""

import os
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import PurePath
from typing import Any

from bioembed._util.array_cache import LIBRARIES
from bioembed._util.files import digest
from bioembed.core.resources import Resources
from bioembed.evaluation.tasks.types import without_answer
from bioembed.evaluation.trial import trial_of, unit_of
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.groups import column_of, is_interval
from bioembed.tables.splits import PARTS, Split, individuals_of


def name_of(source: str) -> str:
    """A short name for a data set. A file with a common name goes by its folder's."""
    path = PurePath(source.partition(":")[0] if ":" in source[2:] else source)
    common = path.stem.lower() in ("manifest", "labels", "clusters", "segments", "annotations")
    if common or not path.name:
        return PurePath(os.path.abspath(path.parent)).name or "data"
    return path.stem if path.suffix[1:].isalpha() else path.name


def describe_data(data: Dataset, name: str | None = None) -> dict[str, Any]:
    return {
        "name": name or name_of(data.source),
        "source": data.source,
        "version": data.spec.version if data.spec else None,
        "simulated": data.simulated,
        "licence": data.spec.licence if data.spec else "",
        "citation": data.spec.citation if data.spec else "",
        "digest": _digest(data.items),
        "species": asdict(data.species),
        "labels": data.labels,
        "intervals": any(map(is_interval, data.clips)),
        "reading": dict(data.reading),
    }


def describe_splits(splits: Sequence[Split], data: Sequence[Dataset]) -> dict[str, Any]:
    """With folds, each part is all that was ever in it, and `folds` has each fold's own."""
    first, folds = splits[0], [_parts(split, data[0]) for split in splits]
    head = {"method": first.method, "held_apart": first.held_apart, "unit": unit_of(first)}
    if len(folds) == 1:
        return head | folds[0]
    parts = {
        name: _part([*dict.fromkeys(i for split in splits for i in getattr(split, name))], data[0])
        for name in PARTS
    }
    for count in ("queries_without_answer", "units"):
        parts["test"][count] = sum(fold["test"][count] for fold in folds)
    if data[0].species_choice == "measured":
        folds = [f | {"species": asdict(d.species)} for f, d in zip(folds, data, strict=True)]
    return head | parts | {"folds": folds}


def _parts(split: Split, data: Dataset) -> dict[str, Any]:
    parts = {name: _part(getattr(split, name), data) for name in PARTS}
    test, unit = trial_of(split.test, data, split), unit_of(split)
    if unit in ("recording", "event", "clip"):
        units = int((test.occasions if unit == "recording" else test.events).max()) + 1
    else:
        units = len(set(column_of(clip_table(test.clips), unit)))
    parts["test"] |= {"queries_without_answer": without_answer(test), "units": units}
    return parts


def _part(items: Sequence[Item], data: Dataset) -> dict[str, Any]:
    return {
        "clips": len(items),
        "types": len({data.type_of(item.clip) for item in items if item.clip.label}),
        "individuals": individuals_of(items),
        "digest": _digest(items),
    }


def interval_words(split: Mapping[str, Any]) -> str:
    return f"95%, jackknife over test {split['unit']}s" + " and folds" * ("folds" in split)


def describe_run(seed: int, resources: Resources, seconds: float) -> dict[str, Any]:
    packages = {}
    for name in ("bioembed", *LIBRARIES, "soundfile", "soxr", "torch", "transformers"):
        with suppress(PackageNotFoundError):
            packages[name] = version(name)
    return {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 1),
        "seed": seed,
        "device": resources.device,
        "jobs": resources.threads,
        "precision": resources.precision,
        "distributed": resources.scheduler is not None,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "packages": packages,
    }


def _digest(items: Sequence[Item]) -> str:
    """The audio and its annotations. Paths and the order of rows play no part."""
    facts = ("individual", "label", "event", "site")
    return digest(
        sorted([item.audio.key, *(getattr(item.clip, f) or "" for f in facts)] for item in items)
    )
