"""Registered data sets: read one, or download it first."""

import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from urllib.parse import quote

from bioembed._util.archives import extract, place_inside
from bioembed._util.files import cache_root, require_room, require_writable
from bioembed._util.progress import SECONDS_BETWEEN_LINES
from bioembed._util.text import counted, size_text
from bioembed.datasets.archived import ArchivedFile, Archives
from bioembed.datasets.checksums import matches
from bioembed.datasets.download import download
from bioembed.datasets.remote_file import RemoteFile
from bioembed.errors import BioembedError, InputError, UnavailableError, unknown_name
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.dataset_spec import DatasetSpec
from bioembed.tables.registry import find_dataset

log = logging.getLogger("bioembed")


def chosen_options(name: str, spec: DatasetSpec, given: Mapping[str, str]) -> dict[str, str]:
    for option, value in given.items():
        if option not in spec.data_options:
            raise unknown_name(f"option of {name}", option, spec.data_options)
        if value not in spec.data_options[option]:
            raise unknown_name(f"value of {option}", value, spec.data_options[option])
    return {option: given.get(option, values[0]) for option, values in spec.data_options.items()}


def read_named(
    name: str, spec: DatasetSpec, copy: str, options: Mapping[str, str]
) -> Path | Sequence[Clip | Skipped]:
    """The rows, or a path to read them from. Nothing is downloaded unasked."""
    folder = Path(copy).expanduser() if copy else None
    if spec.files is not None:
        folder = folder or _home_of(name)
        if not folder.is_dir():
            raise InputError(
                f"There is no copy of {name} in {folder}. Run `bioembed data fetch {name}`, "
                f"or give your copy's folder as {name}:PATH."
            )
    loaded = _resolved(spec.load)(folder, **options)
    return loaded if isinstance(loaded, Path) else list(loaded)


def fetch_data(
    name: str,
    out: str | os.PathLike[str] | None = None,
    *,
    mirror: str | None = None,
    unpack: bool = False,
) -> Path:
    """Download a data set into the cache, or into `out`, and return its folder. A rerun resumes.

    mirror: the address of a fetched folder on another server, to use in place of the publishers'.
    unpack: also extract the archives that could be read as they are.
    """
    spec = find_dataset(name)
    if spec.files is None:
        raise InputError(f"{name} has nothing to download. Use it with --data {name}.")
    folder = _home_of(name) if out is None else Path(out).expanduser()
    require_writable(folder)
    present = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    require_room(folder, (spec.size_bytes or 0) - present)
    size, last_line = 0, time.monotonic()
    with Archives(folder) as archives:
        for count, file in enumerate(_resolved(spec.files)(folder), 1):
            target = place_inside(folder, file.name)
            if not _is_present(file, target, in_cache=out is None):
                _fetch(file, target, mirror, archives)
            if file.unpack or (unpack and ".zip" in target.suffixes):
                extract(target, target.parent)
            size += target.stat().st_size
            if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                log.info("Fetched %s (%s).", counted(count, "file"), size_text(size))
        archives.remove()
    return folder


def _is_present(file: RemoteFile, target: Path, *, in_cache: bool) -> bool:
    """Only in the cache is a file that differs sure to be damaged, and not someone's work."""
    if target.is_file() and matches(target, file.checksum):
        return True
    if target.exists() and not in_cache:
        raise InputError(
            f"{target} is not the published file, and would be replaced. Move it away or delete "
            "it, and fetch again, or choose another --out."
        )
    return False


def _fetch(file: RemoteFile, target: Path, mirror: str | None, archives: Archives) -> None:
    try:
        if mirror:
            download(f"{mirror.rstrip('/')}/{quote(file.name)}", target, file.checksum)
        elif isinstance(file, ArchivedFile):
            archives.take(file, target)
        else:
            download(file.url, target, file.checksum)
    except UnavailableError as error:  # whose exit status would say "done"
        raise BioembedError(str(error)) from error


def _home_of(name: str) -> Path:
    return cache_root() / "datasets" / name


def _resolved(function: str | Callable[..., Any]) -> Any:
    return resolve_name(function) if isinstance(function, str) else function
