"""The rows of whatever the user names as data, before any audio is opened."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import get_args

import pandas as pd

from bioembed.core import registry
from bioembed.errors import InputError, unknown_name
from bioembed.project.as_data import is_project, project_recordings, read_project
from bioembed.project.schema import project_folder
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.dataset_spec import DatasetSpec
from bioembed.tables.readers.annotations import Entries, Reading
from bioembed.tables.readers.detect import read_frame, read_path
from bioembed.tables.readers.exports import output_of
from bioembed.tables.readers.folder import is_audio
from bioembed.tables.readers.formats import Format
from bioembed.tables.readers.frame import NAME
from bioembed.tables.readers.table import check_fields
from bioembed.tables.readers.text import check_encoding
from bioembed.tables.registry import find_dataset
from bioembed.workflows.registered_data import chosen_options, read_named

# Their rows are not gathered from several tables, so none of them repeats another.
ONE_SOURCE = ("manifest", "clusters", "project", "pykanto", "folder", "clips", "data set")

Source = str | os.PathLike[str] | pd.DataFrame | Iterable[Clip | str | os.PathLike[str]]


@dataclass(frozen=True)
class SourceRows:
    name: str
    format: str
    rows: Entries
    spec: DatasetSpec | None
    options: dict[str, str]


def checked_reading(
    format: Format,
    columns: Mapping[str, str],
    sheet: str | None,
    audio: str | os.PathLike[str] | None,
    encoding: str | None,
    *,
    by_layout: bool,
) -> Reading:
    if format not in get_args(Format):
        raise unknown_name("format", format, get_args(Format))
    check_fields(columns)
    if encoding is not None:
        check_encoding(encoding)
    root = None if audio is None else Path(audio).expanduser()
    if root is not None and not root.exists():
        raise InputError(f"--audio {root} does not exist. Give the folder of the recordings.")
    return Reading(
        format=format,
        columns=columns,
        sheet=sheet,
        encoding=encoding,
        audio=root,
        by_layout=by_layout,
        project_recordings=project_recordings,
    )


def read_source(source: Source, reading: Reading, options: Mapping[str, str]) -> SourceRows:
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        path = Path(name).expanduser()
        if not (name and path.exists()):
            return _read_registered(name, reading, options)
        found = SourceRows(name, *_read_path(path, reading), None, {})
    elif isinstance(source, pd.DataFrame):
        found = SourceRows(NAME, *read_frame(source, reading), None, {})
    else:
        found = SourceRows("clips given in Python", *_read_list(source, reading), None, {})
    if options:
        raise InputError(
            f"--data-option is for registered data sets, and {found.name} is not one. "
            "Write a copy on disk as NAME:PATH."
        )
    return found


def _read_path(path: Path, reading: Reading) -> tuple[str, Entries]:
    if project_folder(path) or output_of(path):
        # Imported late, since it brings in the reports, and itself reads tables as data.
        from bioembed.workflows.open_project import bring_up_to_date

        bring_up_to_date(path)
    if reading.format != "auto" or not is_project(path):
        return read_path(path, reading)
    if reading.columns:
        raise InputError(f"--column needs a table. Give the path of {path}'s clusters.csv.")
    if folder := project_folder(path):
        return "project", read_project(folder, reading.audio)
    return "project", read_path(path / "clusters.csv", reading)[1]


def _read_list(entries: object, reading: Reading) -> tuple[str, Entries]:
    """A path that is no audio file is read as it would be alone, so tables and folders may join."""
    rows: list[Clip | Skipped] = []
    kinds = set()
    for entry in entries if isinstance(entries, Iterable) else [entries]:
        if isinstance(entry, Clip):
            rows.append(replace(entry, path=Path(entry.path)))
        elif not isinstance(entry, str | os.PathLike):
            raise InputError(
                f"The data holds a {type(entry).__name__}. Give a path, a DataFrame, or a list of "
                "paths or of Clips."
            )
        elif is_audio(path := Path(entry).expanduser()) or not path.exists():
            rows.append(Clip(path=(reading.audio or Path()) / path, name=path.as_posix()))
        else:
            kind, listed = _read_path(path, reading)
            kinds.add(kind)
            # Each names its files from its own folder, so two could share a name.
            rows += [replace(row, name="") if isinstance(row, Clip) else row for row in listed]
    return " and ".join(sorted(kinds - set(ONE_SOURCE))) or "clips", rows


def _read_registered(source: str, reading: Reading, given: Mapping[str, str]) -> SourceRows:
    name, _, copy = source.partition(":")
    datasets = registry.registered(registry.DATASETS)
    if name not in datasets:
        nearest = get_close_matches(name, list(datasets), n=1)
        hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
        raise InputError(
            f"'{source}' is not a file, a folder or a data set.{hint} "
            f"Data sets: {', '.join(datasets)}."
        )
    spec = find_dataset(name)
    options = chosen_options(name, spec, given)
    loaded = read_named(name, spec, copy, options)
    rows = read_path(loaded, reading)[1] if isinstance(loaded, Path) else loaded
    return SourceRows(source, "data set", rows, spec, options)
