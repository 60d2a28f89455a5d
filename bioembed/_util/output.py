"""The one way in which commands write their outputs, so that none replaces anyone else's work.

A JSON record beside the outputs holds a digest of each as it was written. A file is replaced or
removed only while it has that digest.
"""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from bioembed._util.files import read_versioned_json, require_writable, write_json
from bioembed._util.swapping import swapped
from bioembed._util.text import some_of
from bioembed.errors import InputError

log = logging.getLogger("bioembed")

# One run at a time holds the lock, so any scratch folder that it finds is a killed run's.
_LOCK = ".bioembed-lock"
_SCRATCH = ".bioembed-scratch"
SET_ASIDE = "replaced"


@dataclass(frozen=True)
class Output:
    """A command's files and folders in `folder`, with their digests in the file `record`.

    guarded: the run stops if one of these is not as the command wrote it.
    others: such a one is left as it is, and ours is written beside it as `NAME.new.SUFFIX`. So is
        any that is not listed.
    looks_ours: whether a listed file that has no digest may be the command's own, from an earlier
        release or copied without its record. It may have been edited, so it moves to `replaced/`.
    kinds: for a folder, whether a file in it is of the command's kind. Any others, such as an
        editor's workspace, are no edit and stay where they are, as hidden files do.
    """

    folder: Path
    record: str
    format: int
    guarded: tuple[str, ...]
    remedy: str = "Choose another --out, or move it away."
    others: tuple[str, ...] = ()
    looks_ours: Callable[[Path], bool] = lambda _: False
    kinds: Mapping[str, Callable[[Path], bool]] = field(default_factory=dict)

    def check(self) -> None:
        """Refuse, before any long work, a folder in which a guarded file is in the way."""
        require_writable(self.folder)
        for path in self.edited():
            raise InputError(
                f"{path} has been edited, or is not from this command, and would be replaced. "
                f"{self.remedy}"
            )

    def edited(self, names: Collection[str] | None = None) -> list[Path]:
        """Those that are known not to be as the command wrote them. By default, the guarded."""
        record = self._read()
        unsure, names = self._unsure(record), self.guarded if names is None else names
        return [self.folder / n for n in names if n not in unsure and self._differs(n, record)]

    def written(self) -> list[str]:
        """The names that earlier runs wrote."""
        return list(self._read().get("digests", ()))

    def digest(self, path: Path) -> str:
        content = hashlib.sha256()
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and (file == path or self._counts(path, file)):
                named = hashlib.sha256(os.fsencode(file.relative_to(path).as_posix()) + b"\0")
                with file.open("rb") as stream:
                    content.update(hashlib.file_digest(stream, named.copy).digest())
        return content.hexdigest()

    def release(self, name: str, digest: str) -> None:
        """Let an edited file be replaced, now that what it held at `digest` is kept elsewhere."""
        with self._locked():
            record = self._read()
            record.setdefault("digests", {}).setdefault(name, []).append(digest)
            write_json(self.folder / self.record, record)

    @contextmanager
    def writing(
        self,
        content: Mapping[str, object] | None = None,
        commit: Callable[[], object] | None = None,
        *,
        outdated: Collection[str] = (),
    ) -> Iterator[Path]:
        """Yield a scratch folder. Once it is complete, what it holds replaces its namesakes.

        content: for the record, in place of what it had.
        commit: runs when all are in place. If it or any step fails, the old files are put back.
        outdated: names to remove if they are not written anew, and are as the command wrote them.
        """
        scratch = self.folder / _SCRATCH
        require_writable(self.folder)
        with self._locked():
            shutil.rmtree(scratch, ignore_errors=True)
            try:
                (scratch / "new").mkdir(parents=True)
                yield scratch / "new"
                self._replace(scratch, content, commit, outdated)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def _replace(
        self,
        scratch: Path,
        content: Mapping[str, object] | None,
        commit: Callable[[], object] | None,
        outdated: Collection[str],
    ) -> None:
        record = self._read()
        unsure, earlier = self._unsure(record), record.get("digests", {})
        staged = sorted(path.name for path in (scratch / "new").iterdir())
        if not set(staged).isdisjoint(self.guarded):
            self.check()
        new = {}
        for name in staged:
            digest = self.digest(scratch / "new" / name)
            new[self._free_name(name, digest, scratch / "new", record, unsure)] = [digest]
        gone = [
            name
            for name in outdated
            if name not in (*new, *staged) and (name in unsure or not self._differs(name, record))
        ]
        self._set_aside({n: new.get(n, ()) for n in (*new, *gone) if n in unsure})
        for name in new:
            self._carry_over(self.folder / name, scratch / "new" / name)
        head = {"format": self.format, **(record if content is None else content)}
        # If the run is killed among the moves, the old files and the new are both known.
        both = earlier | {name: sorted({*earlier.get(name, ()), *new[name]}) for name in new}
        write_json(
            self.folder / self.record, {**(record or head), "digests": both, "unsure": unsure}
        )
        digests = {name: known for name, known in (earlier | new).items() if name not in gone}
        left = [name for name in unsure if name not in (*new, *gone)]
        write_json(scratch / self.record, {**head, "digests": digests, "unsure": left})
        with swapped(self.folder, scratch, [*new, *gone]):
            if commit:
                commit()
        os.replace(scratch / self.record, self.folder / self.record)

    def _free_name(
        self, name: str, digest: str, staged: Path, record: Mapping[str, Any], unsure: list[str]
    ) -> str:
        """Its own name, unless someone's file has that. The staged file is renamed to match."""

        def is_free(wanted: str) -> bool:
            known = not self._differs(wanted, record)
            return wanted in unsure or known or self.digest(self.folder / wanted) == digest

        if is_free(name):
            return name
        stem, suffix = os.path.splitext(name)
        free = next(filter(is_free, (f"{stem}.new{n if n > 1 else ''}{suffix}" for n in count(1))))
        (staged / name).rename(staged / free)
        log.warning(
            "%s has been edited, or is not from this command, and is left as it is. The new one "
            "is %s.",
            *(self.folder / name, free),
        )
        return free

    def _counts(self, folder: Path, file: Path) -> bool:
        is_its_kind = self.kinds.get(folder.name.partition(".")[0], lambda _: True)
        return not file.name.startswith(".") and is_its_kind(file)

    def _carry_over(self, old: Path, new: Path) -> None:
        for file in old.rglob("*") if old.is_dir() and new.is_dir() else ():
            place = new / file.relative_to(old)
            if file.is_file() and not self._counts(old, file) and not place.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                try:
                    place.hardlink_to(file)  # so that a program which has it open goes on
                except OSError:
                    shutil.copy2(file, place)

    def _set_aside(self, unsure: Mapping[str, Collection[str]]) -> None:
        """Copy each that is not the same as its successor, whose digest is given."""
        paths = [p for n, new in unsure.items() if self.digest(p := self.folder / n) not in new]
        for path in paths:
            places = (self.folder / SET_ASIDE / f"{f'{n}-' * (n > 1)}{path.name}" for n in count(1))
            place = next(place for place in places if not os.path.lexists(place))
            place.parent.mkdir(exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, place)
        if paths:
            log.info(
                "There is no telling whether the earlier %s had been edited, so a copy is in %s.",
                *(some_of([path.name for path in paths], 4), self.folder / SET_ASIDE),
            )

    def _differs(self, name: str, record: Mapping[str, Any]) -> bool:
        path = self.folder / name
        if not path.exists() or not (any(path.iterdir()) if path.is_dir() else path.stat().st_size):
            return False
        return self.digest(path) not in record.get("digests", {}).get(name, ())

    def _unsure(self, record: Mapping[str, Any]) -> list[str]:
        """Records of release 0.1.0 have no such key, and digests of only some files."""
        listed = dict.fromkeys((*self.guarded, *self.others, *record.get("unsure", ())))
        noted = record.get("unsure", listed if record else ())
        return [
            name
            for name in listed
            if name not in record.get("digests", ()) and (path := self.folder / name).exists()
            if name in noted or self.looks_ours(path)
        ]

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with FileLock(self.folder / _LOCK):
            try:
                yield
            finally:
                with suppress(OSError):  # on Windows the library removes it
                    (self.folder / _LOCK).unlink()

    def _read(self) -> dict[str, Any]:
        path = self.folder / self.record
        if not path.exists():
            return {}
        return read_versioned_json(path, "a new or empty folder as --out", self.format)


def output_files(
    command: str,
    folder: Path,
    *names: str,
    looks_ours: Callable[[Path], bool] = lambda _: False,
    others: tuple[str, ...] = (),
) -> Output:
    """The named files of a command whose format has no record. It gets a hidden one."""
    remedy = "Choose another name or folder for the output, or move it away."
    return Output(folder, f".bioembed-{command}.json", 1, names, remedy, others, looks_ours)


def begins_with(*marks: bytes) -> Callable[[Path], bool]:
    """For `looks_ours`: whether a file has one of these among its first bytes."""

    def looks_ours(path: Path) -> bool:
        with suppress(OSError), path.open("rb") as stream:
            start = stream.read(2000)
            return any(mark in start for mark in marks)
        return False

    return looks_ours
