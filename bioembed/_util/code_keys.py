"""Digests of installed packages, for the keys of the cache. None of their code is run."""

import os
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from bioembed._util.files import digest, file_digest
from bioembed._util.version import __version__
from bioembed.errors import UnavailableError

_OWN_FOLDER = Path(__file__).parents[1]
_first_seen: dict[tuple[Path, ...], str] = {}


@cache
def own_code(*parts: str) -> str:
    """Our version, and the bytes of bioembed or of the named files and folders in it."""
    return digest(__version__, [_bytes_of(_OWN_FOLDER / part) for part in parts or ["."]])


def package_code(module: str) -> str | None:
    """The bytes of the top-level package that `module` is in, data files included.

    None if they have changed while this process ran, as in a notebook. There is then no telling
    whether the old or the new code is loaded.
    """
    roots = _roots(module)
    if roots == (_OWN_FOLDER,):
        return own_code()
    now = digest([_bytes_of(root) for root in roots])
    return now if _first_seen.setdefault(roots, now) == now else None


def package_source(module: str) -> str:
    """The text of the Python files of the top-level package that `module` is in."""
    files = (file for root in _roots(module) for file in _files(root) if file.suffix == ".py")
    return "\n".join(file.read_text("utf-8", "replace") for file in files)


def _roots(module: str) -> tuple[Path, ...]:
    """Below a namespace package the search goes on, as editable installs put its parts anywhere."""
    roots: list[Path] = []
    parts = module.split(".")
    for depth in range(1, len(parts) + 1):
        try:
            spec = find_spec(".".join(parts[:depth]))
        except ValueError:  # a module that was made in memory
            spec = None
        if spec is None:
            raise UnavailableError(
                f"The module '{module}' cannot be found, so there is no telling whether cached "
                "results are still right. Install it, or correct its name."
            )
        archive = getattr(spec.loader, "archive", None)  # of a zipped package
        places = [archive] if archive else spec.submodule_search_locations or [spec.origin or ""]
        roots += [Path(place) for place in places if os.path.exists(place)]
        if spec.origin is not None:
            break
    return tuple(root for root in roots if not any(other in root.parents for other in roots))


def _bytes_of(root: Path) -> dict[str, str]:
    found = {}
    for file in _files(root):
        state = file.stat()
        found[file.relative_to(root).as_posix()] = _digest(file, state.st_size, state.st_mtime_ns)
    return found


@cache
def _digest(file: Path, _size: int, _modified: int) -> str:
    """Weights may be large, so a file is read again only when it has changed."""
    return file_digest(file)


def _files(path: Path) -> Iterator[Path]:
    """Without hidden files and bytecode, which editors and Python leave as they please."""
    if path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and child.name != "__pycache__":
                yield from _files(child)
    elif path.is_file():
        yield path
