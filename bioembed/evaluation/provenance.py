"""The parts of `results.json` that say what was run, on what and with what."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from bioembed._util.files import digest
from bioembed._util.memo import LIBRARIES
from bioembed.core.resources import Resources
from bioembed.data.clips import Dataset, Item
from bioembed.data.splits import PARTS, Split, individuals_of
from bioembed.evaluation.retrieval import answerable
from bioembed.evaluation.truth import truth_of


def describe_data(data: Dataset) -> dict[str, Any]:
    return {
        "source": data.source,
        "version": data.spec.version if data.spec else None,
        "simulated": data.simulated,
        "licence": data.spec.licence if data.spec else "",
        "citation": data.spec.citation if data.spec else "",
        "digest": _digest(data.items),
        "species": asdict(data.species),
        "labels": data.labels,
        "reading": dict(data.reading),
    }


def describe_split(split: Split, data: Dataset) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    for name in PARTS:
        items = getattr(split, name)
        parts[name] = {
            "clips": len(items),
            "types": len({data.type_of(item.clip) for item in items if item.clip.label}),
            "individuals": individuals_of(items),
            "digest": _digest(items),
        }
    test = truth_of(split.test, data)
    parts["test"]["queries_without_answer"] = int((~answerable(test)).sum())
    return {"method": split.method, **parts}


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
