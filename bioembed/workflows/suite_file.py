"""A suite: the sets to score, each with how it is read and what is asked of it."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from bioembed._util.files import check_format
from bioembed.core import registry
from bioembed.embedding.shared_fit import Fit
from bioembed.errors import InputError, unknown_name
from bioembed.evaluation.division import check_folds
from bioembed.evaluation.provenance import name_of
from bioembed.evaluation.scoring import Mode
from bioembed.evaluation.task import named_tasks
from bioembed.tables.dataset import Dataset
from bioembed.tables.groups import column_of
from bioembed.workflows.load_data import Data, Deferred, as_dataset

FORMAT = 1
_Kinds = Mapping[str, type | tuple[type, ...]]
_NAMES = (list, str)
_OF_THE_SUITE: _Kinds = {
    **dict.fromkeys(("name", "root", "peer"), str),
    **dict.fromkeys(("options", "defaults", "sets"), dict),
    "format": int,
    "embedders": _NAMES,
}
# These become the arguments of `load_data`, and those of `bench`, that have their names.
_READING: _Kinds = {
    **dict.fromkeys(("species", "labels", "format", "sheet", "audio", "pattern"), str),
    **dict.fromkeys(("columns", "data_options"), dict),
    "channel": int,
    **dict.fromkeys(("strict", "own_bands"), bool),
}
_ASKING: _Kinds = {
    **dict.fromkeys(("split_by", "clustering", "fit"), str),
    "tasks": _NAMES,
    "folds": int,
    "background": bool,
}
_OF_A_SET: _Kinds = {"data": str, "about": str, "where": dict, **_READING, **_ASKING}
_KIND_WORDS = {
    str: "text in quotes",
    dict: "a table",
    int: "a whole number",
    bool: "true or false",
    _NAMES: 'a list of names, such as ["a", "b"]',
}
_TAKEN = ("suite.json", "report.html", "results.json", "results.csv", "results.md")


@dataclass(frozen=True, kw_only=True)
class SuiteSet:
    """`where` keeps the clips that have one of the given values in each column.

    `source` stands for the data in the results, where its full path would tie them to a machine.
    """

    data: Data
    asking: Mapping[str, Any] = field(default_factory=dict)
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    source: str | None = None
    about: str = ""

    def read_with(self, reading: Mapping[str, Any]) -> "SuiteSet":
        """The same set, with some arguments of `load_data` replaced."""
        if isinstance(self.data, Dataset):
            return self
        data = self.data if isinstance(self.data, Deferred) else Deferred(self.data, {})
        return replace(self, data=Deferred(data.source, {**data.reading, **reading}))

    def load(self) -> Dataset:
        data = as_dataset(self.data)
        for column, wanted in self.where.items():
            values = column_of(data.table, column)
            for value in (value for value in wanted if value not in values):
                raise unknown_name(column, value, sorted(set(filter(None, values)))[:20])
            kept = data.table[[value in wanted for value in values]]
            data = replace(data, table=kept.reset_index(drop=True))
        return replace(data, source=self.source or data.source)


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    sets: Mapping[str, SuiteSet]
    embedders: str | Sequence[str] | None = None
    options: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    peer: str | None = None

    def __post_init__(self) -> None:
        if not self.sets:
            raise InputError("A suite needs a set. Add [sets.NAME], and data = PATH below it.")
        folders = [name.casefold() for name in self.sets]
        for name, folder in zip(self.sets, folders, strict=True):
            usable = re.fullmatch(r"\w[\w.-]{0,99}", name) and folder not in _TAKEN
            if not usable or folders.count(folder) > 1:
                raise InputError(
                    f"The set '{name}' cannot have a folder of that name. Give each set a name "
                    "of its own, of letters, digits, dots and hyphens."
                )

    def read_with(self, reading: Mapping[str, Any]) -> "Suite":
        return replace(self, sets={n: each.read_with(reading) for n, each in self.sets.items()})


def suite_of(sets: Sequence[Data] | Mapping[str, Data]) -> Suite:
    """Sets that come without names are named after their files, and numbered if those are alike."""
    if not isinstance(sets, Mapping):
        named: dict[str, Data] = {}
        for data in sets:
            source = data.source if isinstance(data, Dataset | Deferred) else data
            text = name_of(os.fspath(source)) if isinstance(source, str | os.PathLike) else "clips"
            name = stem = re.sub(r"[^\w.-]+", "-", text).strip(".-")[:80] or "data"
            number = 1
            while name.casefold() in (*map(str.casefold, named), *_TAKEN):
                number += 1
                name = f"{stem}-{number}"
            named[name] = data
        sets = named
    return Suite(name="suite", sets={name: SuiteSet(data=data) for name, data in sets.items()})


def read_suite(path: str | os.PathLike[str]) -> Suite:
    path = Path(path).expanduser()
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"Cannot read {path}: {cause}. A suite is TOML in UTF-8, with [sets.NAME] for each "
            'set and data = "PATH" below it.'
        ) from error
    check_format({"format": written.get("format", FORMAT)}, path, "a suite file", FORMAT)
    try:
        _check(written, _OF_THE_SUITE, "")
        _check(written.get("defaults", {}), _OF_A_SET, "defaults.")
        for table in ("options", "sets"):
            _check(written.get(table, {}), dict.fromkeys(written.get(table, ()), dict), f"{table}.")
        root = path.parent / _expanded(written.get("root", ""))
        sets = {
            name: _set(name, {**written.get("defaults", {}), **entry}, root)
            for name, entry in written.get("sets", {}).items()
        }
        others = {key: written[key] for key in ("embedders", "options", "peer") if key in written}
        return Suite(name=written.get("name", path.stem), sets=sets, **others)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _set(name: str, entry: Mapping[str, Any], root: Path) -> SuiteSet:
    _check(entry, _OF_A_SET, f"sets.{name}.")
    if "data" not in entry:
        raise InputError(f'The set {name} has no data. Add data = "PATH" below [sets.{name}].')
    named_tasks(entry.get("tasks", "types"))
    check_folds(entry.get("folds"), "auto")
    for key, choices in (("clustering", get_args(Mode)), ("fit", get_args(Fit))):
        if key in entry and entry[key] not in choices:
            raise unknown_name(key, entry[key], choices)
    reading = {key: entry[key] for key in _READING if key in entry}
    if "audio" in reading:
        reading["audio"] = root / _expanded(reading["audio"])
    if reading.get("species", "").lower().endswith(".toml"):
        reading["species"] = root / _expanded(reading["species"])
    where = {
        column: [str(value) for value in (values if isinstance(values, list) else [values])]
        for column, values in entry.get("where", {}).items()
    }
    return SuiteSet(
        data=Deferred(_source(entry["data"], root), reading),
        asking={key: entry[key] for key in _ASKING if key in entry},
        where=where,
        source=entry["data"],
        about=entry.get("about", ""),
    )


def _source(text: str, root: Path) -> str | Path:
    """A path below `root`, or a registered data set's NAME or NAME:PATH."""
    name, colon, copy = text.partition(":")
    if name in registry.registered(registry.DATASETS) and not (root / text).exists():
        return f"{name}:{root / _expanded(copy)}" if colon else name
    return root / _expanded(text)


def _expanded(text: str) -> Path:
    expanded = os.path.expandvars(text)
    if unset := re.match(r"\$\{?(\w+)", expanded):
        raise InputError(f"{text} needs the environment variable {unset[1]}. Set it.")
    return Path(expanded).expanduser()


def _check(table: Mapping[str, Any], kinds: _Kinds, prefix: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            place = f" of [{prefix[:-1]}]" if prefix else ""
            raise unknown_name(f"setting{place}", key, kinds)
        texts = not isinstance(value, list) or all(isinstance(each, str) for each in value)
        if not (isinstance(value, kinds[key]) and texts):
            raise InputError(f"{prefix}{key} must be {_KIND_WORDS[kinds[key]]}.")
