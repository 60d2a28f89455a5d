"""Take a hand-edited table into a project, as one edit."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bioembed._util.files import atomic_path
from bioembed._util.output import content_digest
from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.project.corrections import apply_rows
from bioembed.project.embedder import ProjectEmbedder
from bioembed.project.exports import EDITABLE, edited_exports, exports_of
from bioembed.project.log import Edit, record
from bioembed.project.matching import Matches, match
from bioembed.project.new_clips import drawn_clip, stored
from bioembed.project.schema import DELETED
from bioembed.project.state import State, StoredType
from bioembed.project.store import Store
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.detect import read_as_written
from bioembed.tables.readers.exports import own_cell
from bioembed.tables.schema import key

log = logging.getLogger("bioembed")

_EXPORTED_COLUMNS = {"confidence", "checked", "clipid", "givenlabel", "lowfreqhz", "highfreqhz"}


def read_rows(path: Path) -> list[Clip]:
    """A table's rows, or those of every table in a folder. No audio is needed."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a corrected clusters.csv or Raven table.")
    files = sorted(path.rglob("[!.]*.txt")) if path.is_dir() else [path]
    rows = []
    for row in (row for file in files if file.stat().st_size for row in read_as_written(file)):
        if isinstance(row, Skipped):
            raise InputError(f"{row.id}: {row.reason}. Mend or delete that row.")
        rows.append(row)
    if not any(row.label or own_cell(row, "checked") or "confidence" in row.extra for row in rows):
        raise InputError(
            f"{path} names no types. Give a table with a column cluster, label or Annotation."
        )
    return rows


def import_table(store: Store, embedder: ProjectEmbedder, path: Path | None) -> list[Edit]:
    edited = edited_exports(store.folder)
    if path is not None:
        place, home = path.resolve(), store.folder.resolve()
        if not any(place.is_relative_to(home / name) for name in EDITABLE):
            edit = import_rows(store, embedder, read_rows(path), path, is_export=False)
            return [edit] if edit else []
        edited = [each for each in edited if place.is_relative_to(each.resolve())]
    edits = (import_export(store, embedder, each) for each in edited)
    return [edit for edit in edits if edit]


def import_export(
    store: Store, embedder: ProjectEmbedder, path: Path, dropped: Sequence[Clip] = ()
) -> Edit | None:
    """`dropped` are rows that the user has deleted from another export."""
    digest = content_digest(path)
    times = {(row.onset_s, row.offset_s, _stem(row)) for row in dropped}
    rows = [r for r in read_rows(path) if (r.onset_s, r.offset_s, _stem(r)) not in times]
    edit = import_rows(store, embedder, rows, path, is_export=True)
    copy = store.folder / "imported" / f"{digest[:8]}-{path.name}"
    copy.parent.mkdir(exist_ok=True)
    with atomic_path(copy) as scratch:
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, scratch)
    exports_of(store.folder).release(path.name, digest)
    with store.writing():  # even with no edit, the file is to be written anew
        store.put_meta(exported={**store.meta("exported"), "revision": 0})
    store.has_written = True
    return edit


def _stem(row: Clip) -> tuple[str, str]:
    """What a recording and the label track that is named after it have in common."""
    return row.path.parent.name, row.path.stem


def import_rows(
    store: Store, embedder: ProjectEmbedder, rows: Sequence[Clip], source: Path, *, is_export: bool
) -> Edit | None:
    """Of an export in the project's folder, only the user's own changes count.

    So it undoes no edit that was made since, and a row that it lacks is a deleted clip.
    """
    with store.reading():
        found = match(rows, store)
        _warn_of_other_changes(store, found, source)
        boxes = _boxes(store, found)
    for row in found.strangers:
        raise InputError(
            f"{row.origin}: {row.name or 'its audio'} is no recording of the project. Correct "
            "the row, or take new recordings in with `bioembed assign --add`."
        )
    remedy = f"Correct its row of {source}, or find the audio with `bioembed project relocate`."
    items, unit = embedder.embed_all(boxes, remedy)
    with store.editing():
        state, places = stored(store, items, unit)
        base = (_exported_state(store) if is_export else state).copy(len(state.numbers))
        resized = [place for _, place in found.resized]
        for old, new in zip(resized, places, strict=False):
            for each in (state, base):
                each.numbers[new], each.confirmed[new] = each.numbers[old], each.confirmed[old]
                each.numbers[old] = DELETED
        fresh = zip((row for row, _ in (*found.resized, *found.new_like)), places, strict=True)
        listed = [*found.same, *fresh]
        gone = (base.numbers != DELETED) & is_export
        gone[[place for _, place in listed]] = False
        if source.is_dir():  # a table that is gone altogether says nothing of its recording
            files = np.array(store.recording_numbers)
            gone &= np.isin(files, files[[place for _, place in listed]])
        state.numbers[gone] = base.numbers[gone] = DELETED
        counts = {"resized": len(resized), "added": len(found.new_like), "deleted": gone.sum()}
        said = apply_rows(state, base, listed)
        said += [f"{verb} {counted(int(n), 'clip')}" for verb, n in counts.items() if n]
        return record(store, "import", f"Imported {source.name}: {', '.join(said)}", state)


def _boxes(store: Store, found: Matches) -> list[Clip]:
    """The clips that the table makes: resized ones, then new ones."""
    boxes = []
    for rows, is_new in ((found.resized, False), (found.new_like, True)):
        for row, place in rows:
            (item,) = store.items(np.array([place]))
            clip = item.clip
            if is_new:
                file = np.equal(store.recording_numbers, store.recording_numbers[place])
                clip = drawn_clip(
                    store.items(np.flatnonzero(file)), row.onset_s or 0, row.offset_s or 0
                )
            channel = row.channel if is_new and clip.channel else clip.channel
            times = {"onset_s": row.onset_s, "offset_s": row.offset_s}
            boxes.append(replace(clip, channel=channel, origin=row.origin, **times))  # type: ignore[arg-type]
    return boxes


def _exported_state(store: Store) -> State:
    names = store.meta("exported")["names"]
    return State(
        np.array(store.array("exported_types", "<i4")),
        np.array(store.array("exported_confirmed", "?")),
        {int(number): StoredType(name) for number, name in names.items()},
    )


def _warn_of_other_changes(store: Store, found: Matches, source: Path) -> None:
    items = store.items(np.array([place for _, place in found.same], dtype=np.intp))
    columns: dict[str, None] = {}
    for (row, _), item in zip(found.same, items, strict=True):
        for name in ("individual", "event", "site"):
            if getattr(row, name) not in (None, getattr(item.clip, name)):
                columns[name] = None
        for name, cell in row.extra.items():
            known = {key(own) for own in item.clip.extra} if cell else {key(name)}
            if key(name).removeprefix("given") not in known and key(name) not in known:
                columns[name] = None
    if ignored := [name for name in columns if key(name) not in _EXPORTED_COLUMNS]:
        log.warning(
            "Only types, times and `checked` are imported from %s, and not its %s. For a "
            "project with those, run `bioembed cluster --keep-labels` on the table.",
            *(source, ", ".join(ignored)),
        )
