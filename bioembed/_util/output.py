"""An output folder whose files users go on to edit, and which a rerun must not undo."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from bioembed._util.files import read_versioned_json, require_writable, write_json
from bioembed.errors import BioembedError, InputError

# One run at a time holds the lock, so any scratch folder that it finds is a killed run's.
_LOCK = ".bioembed-lock"
_SCRATCH = ".bioembed-scratch"


@dataclass(frozen=True)
class Output:
    """The JSON file `record` holds a digest of each `guarded` file or folder as it was written."""

    folder: Path
    record: str
    format: int
    guarded: tuple[str, ...]
    remedy: str = "Choose another --out, or move it away."

    def check(self) -> None:
        """Refuse a folder in which a rerun would replace anything but its own earlier output."""
        require_writable(self.folder)
        for path in self.edited():
            raise InputError(
                f"{path} has been edited, or is from another command, and would be replaced. "
                f"{self.remedy}"
            )

    def edited(self) -> list[Path]:
        known = self._digests()
        paths = (self.folder / name for name in self.guarded)
        return [p for p in paths if p.exists() and content_digest(p) not in known.get(p.name, ())]

    def release(self, name: str, digest: str) -> None:
        """Let an edited file be replaced, now that what it held at `digest` is kept elsewhere."""
        with self._locked():
            content = self._content()
            content.setdefault("digests", {}).setdefault(name, []).append(digest)
            write_json(self.folder / self.record, content)

    @contextmanager
    def writing(
        self, content: Mapping[str, object], commit: Callable[[], object] | None = None
    ) -> Iterator[Path]:
        """Yield a scratch folder. Once it is complete, what it holds replaces its namesakes.

        `commit` runs when they all have. If it or any step fails, the old files are put back.
        """
        scratch = self.folder / _SCRATCH
        with self._locked():
            shutil.rmtree(scratch, ignore_errors=True)
            try:
                (scratch / "new").mkdir(parents=True)
                (scratch / "old").mkdir()
                yield scratch / "new"
                self.check()
                self._replace(scratch, content, commit)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def _replace(
        self, scratch: Path, content: Mapping[str, object], commit: Callable[[], object] | None
    ) -> None:
        names = sorted(path.name for path in (scratch / "new").iterdir())
        earlier = self._digests()
        digests = {name: [content_digest(scratch / "new" / name)] for name in self.guarded}
        # If the run is killed among the moves, the old files and the new are both known.
        both = {name: sorted({*earlier.get(name, ()), *digests[name]}) for name in digests}
        head = {"format": self.format, **content}
        write_json(scratch / self.record, {**head, "digests": digests})
        write_json(self.folder / self.record, {**(self._content() or head), "digests": both})
        with _swapped(self.folder, scratch, names):
            if commit:
                commit()
        os.replace(scratch / self.record, self.folder / self.record)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with FileLock(self.folder / _LOCK):
            try:
                yield
            finally:
                with suppress(OSError):  # on Windows the library removes it
                    (self.folder / _LOCK).unlink()

    def _digests(self) -> dict[str, list[str]]:
        return dict(self._content().get("digests", {}))

    def _content(self) -> dict[str, Any]:
        path = self.folder / self.record
        if not path.exists():
            return {}
        return read_versioned_json(path, "a new or empty folder as --out", self.format)


@contextmanager
def _swapped(folder: Path, scratch: Path, names: Sequence[str]) -> Iterator[None]:
    """Put every new file in its place, or none. Windows will not move a file that is open."""
    moves: list[tuple[Path, Path]] = []

    def move(source: Path, target: Path) -> None:
        os.replace(source, target)
        moves.append((source, target))

    try:
        for name in names:
            try:
                if os.path.lexists(folder / name):
                    move(folder / name, scratch / "old" / name)
                move(scratch / "new" / name, folder / name)
            except PermissionError as error:
                raise BioembedError(
                    f"Cannot replace {folder / name}: {error.strerror}. If it is open in Excel or "
                    "another program, close it and try again. The earlier files are as they were."
                ) from error
        yield
    except BaseException:
        for source, target in reversed(moves):
            os.replace(target, source)
        raise


def content_digest(path: Path) -> str:
    """Hidden files, which file managers leave behind, do not count."""
    content = hashlib.sha256()
    for file in sorted(path.rglob("[!.]*")) if path.is_dir() else [path]:
        if file.is_file():
            name = os.fsencode(file.relative_to(path).as_posix())
            content.update(hashlib.sha256(name + b"\0" + file.read_bytes()).digest())
    return content.hexdigest()
