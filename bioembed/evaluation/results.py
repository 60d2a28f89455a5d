"""What a benchmark found, and `results.json`."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from bioembed._util.files import read_versioned_json
from bioembed.data.clips import Skipped
from bioembed.errors import InputError, unknown_name

_FORMAT = 1
_WHAT = "a results.json that `bioembed bench` wrote"


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% interval, which is None where too few individuals allow one."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, kw_only=True)
class Row:
    """One embedder's result. `versus_best` is its score minus that of `Results.best`.

    `by_seed` is filled in a baseline alone: the watched scores of each run that was accepted.
    """

    embedder: str
    status: Literal["ok", "unavailable", "failed"]
    message: str = ""
    metrics: Mapping[str, Estimate] = field(default_factory=dict)
    versus_best: Mapping[str, Estimate] = field(default_factory=dict)
    nmi_by_seed: list[float] = field(default_factory=list)
    by_seed: Mapping[str, list[float]] = field(default_factory=dict)
    clusters: float | None = None
    dimensions: int | None = None
    clips_per_second: float | None = None
    hdbscan: Mapping[str, Any] = field(default_factory=dict)
    preset: str | None = None
    chosen: str | None = None
    candidates: Mapping[str, float] = field(default_factory=dict)
    version: str = ""
    code: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    changed_options: list[str] = field(default_factory=list)
    weights: Mapping[str, Any] = field(default_factory=dict)
    saw_test_individuals: bool = False
    licence: str = ""
    citation: str = ""


@dataclass(frozen=True, kw_only=True)
class Results:
    """`results["lagcov"]` is that embedder's row. `best` names the row with the highest NMI."""

    rows: tuple[Row, ...]
    best: str | None = None
    site_floor: Mapping[str, float] = field(default_factory=dict)
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    split: Mapping[str, Any] = field(default_factory=dict, repr=False)
    protocol: Mapping[str, Any] = field(default_factory=dict, repr=False)
    run: Mapping[str, Any] = field(default_factory=dict, repr=False)
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)

    def __getitem__(self, embedder: str) -> Row:
        for row in self.rows:
            if row.embedder == embedder:
                return row
        raise unknown_name("embedder", embedder, (row.embedder for row in self.rows))

    def to_dict(self) -> dict[str, Any]:
        """The content of `results.json`."""
        content = asdict(self)
        skipped = list(content.pop("skipped"))
        return {"format": _FORMAT, "results": [*content.pop("rows")], **content, "skipped": skipped}


def results_file(path: str | os.PathLike[str]) -> Path:
    return Path(path) / "results.json" if Path(path).is_dir() else Path(path)


def load_results(path: str | os.PathLike[str]) -> Results:
    """Read a `results.json`, or the folder that holds one."""
    source = results_file(path)
    content = read_versioned_json(source, _WHAT, _FORMAT)
    try:
        rows = tuple(_row(entry) for entry in content["results"])
        skipped = tuple(Skipped(**entry) for entry in content.get("skipped", ()))
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source} is incomplete ({error}). Give the path of {_WHAT}.") from error
    return Results(**_known({**content, "rows": rows, "skipped": skipped}, Results))


def _row(entry: dict[str, Any]) -> Row:
    estimates = {
        group: {name: Estimate(**_known(e, Estimate)) for name, e in entry.get(group, {}).items()}
        for group in ("metrics", "versus_best")
    }
    if any(not isinstance(each.value, int | float) for each in estimates["metrics"].values()):
        raise TypeError("a score is not a number")
    return Row(**_known({**entry, **estimates}, Row))


def _known(content: dict[str, Any], kind: type) -> dict[str, Any]:
    """Later releases may add keys within a format."""
    return {part.name: content[part.name] for part in fields(kind) if part.name in content}
