"""Put several new files in place: all of them, or none."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bioembed.errors import BioembedError


@contextmanager
def swapped(folder: Path, scratch: Path, names: Sequence[str]) -> Iterator[None]:
    """Each name in `folder` becomes its namesake in `scratch/new`, or goes if there is none.

    If a move or the block fails, the old files are put back.
    """
    (scratch / "old").mkdir()
    done: list[str] = []
    try:
        for name in names:
            done.append(name)
            try:
                _swap(folder / name, scratch / "new" / name, scratch / "old" / name)
            except PermissionError as error:  # Windows will not move a file that is open
                raise BioembedError(
                    f"Cannot replace {folder / name}: {error.strerror}. If it is open in Excel or "
                    "another program, close it and try again. The earlier files are as they were."
                ) from error
        yield
    except BaseException:
        for name in reversed(done):
            with suppress(OSError):
                _restore(folder / name, scratch / "new" / name, scratch / "old" / name)
        raise


def _swap(target: Path, new: Path, old: Path) -> None:
    # With a second link to the old file, not even a kill leaves its name without a file.
    if target.is_file() and new.is_file():
        os.replace(target, target)  # fails if it is open, when the link could not be removed either
        with suppress(OSError):  # some file systems have no links
            old.hardlink_to(target)
    if os.path.lexists(target) and not os.path.lexists(old):
        os.replace(target, old)
    if new.exists():
        os.replace(new, target)


def _restore(target: Path, new: Path, old: Path) -> None:
    in_place = not new.exists() and target.exists()
    if in_place and not (target.is_file() and old.is_file()):
        os.replace(target, new)
    if os.path.lexists(old):
        os.replace(old, target)
