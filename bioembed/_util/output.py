"""An output folder whose files users go on to edit, and which a rerun must not undo."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bioembed._util.files import atomic_path, read_versioned_json, require_writable, write_json
from bioembed.errors import InputError


@dataclass(frozen=True)
class Output:
    """The JSON file `record` holds a digest of each `guarded` file or folder as it was written."""

    folder: Path
    record: str
    format: int
    guarded: tuple[str, ...]

    def check(self) -> None:
        """Refuse a folder in which a rerun would replace anything but its own earlier output."""
        require_writable(self.folder)
        known = self._digests()
        for name in self.guarded:
            path = self.folder / name
            if path.exists() and _content_digest(path) not in known.get(name, ()):
                raise InputError(
                    f"{path} has been edited, or is from another command, and would be replaced. "
                    "Choose another --out, or move it away."
                )

    @contextmanager
    def writing(self, content: Mapping[str, object]) -> Iterator[Path]:
        """Yield a scratch folder. Once it is complete, what it holds replaces its namesakes."""
        scratch = Path(tempfile.mkdtemp(prefix=".", dir=self.folder))
        try:
            yield scratch
            self.check()
            earlier = self._digests()
            digests = {name: [_content_digest(scratch / name)] for name in self.guarded}
            # If the run is killed among the moves, the old files and the new are both known.
            both = {name: [*earlier.get(name, ()), *digests[name]] for name in digests}
            self._write_record(content, both)
            for made in sorted(scratch.iterdir()):
                with atomic_path(self.folder / made.name) as place:
                    made.rename(place)
            self._write_record(content, digests)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _digests(self) -> dict[str, list[str]]:
        path = self.folder / self.record
        if not path.exists():
            return {}
        content = read_versioned_json(path, "a new or empty folder as --out", self.format)
        return dict(content.get("digests", {}))

    def _write_record(self, content: Mapping[str, object], digests: Mapping[str, object]) -> None:
        record = {"format": self.format, **content, "digests": digests}
        write_json(self.folder / self.record, record)


def _content_digest(path: Path) -> str:
    """Hidden files, which file managers leave behind, do not count."""
    content = hashlib.sha256()
    for file in sorted(path.rglob("[!.]*")) if path.is_dir() else [path]:
        if file.is_file():
            name = os.fsencode(file.relative_to(path).as_posix())
            content.update(hashlib.sha256(name + b"\0" + file.read_bytes()).digest())
    return content.hexdigest()
