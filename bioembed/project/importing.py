"""Take a hand-edited table into a project, as one edit."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from bioembed._util.files import atomic_path
from bioembed._util.text import counted, shell_text
from bioembed.errors import InputError
from bioembed.project import export_states
from bioembed.project.corrections import Outcome, ThreeWayMerge
from bioembed.project.decisions import decisions
from bioembed.project.embedder import ProjectEmbedder
from bioembed.project.exports import EDITABLE, TYPES, edited_exports, exports_of
from bioembed.project.log import Edit, record
from bioembed.project.matching import Matcher, Matches
from bioembed.project.new_clips import stored
from bioembed.project.redrawn import Redrawn, redrawn
from bioembed.project.schema import DELETED
from bioembed.project.state import State, likeness_key
from bioembed.project.store import Store
from bioembed.project.table_changes import (
    CellChange,
    NamedRow,
    cell_changes,
    likeliest_bases,
    mark_changes,
    type_changes,
)
from bioembed.project.type_table import (
    apply_type_table,
    is_type_table,
    likeliest_state,
    read_type_table,
)
from bioembed.project.written_tables import WrittenTable, read_written
from bioembed.tables.clips import Clip
from bioembed.tables.readers.table import peek_keys

log = logging.getLogger("bioembed")

_COPIES = "imported"
_MOST_LISTED = 50
_TYPE, _MARK = "cluster", "checked"


@dataclass(frozen=True)
class Source:
    """A table or a folder of them.

    in_place: it is an export in the project's folder, so a row that it lacks is a deleted clip.
    is_copy: it was one, and is now in `imported/`.
    overrule: it wins where a person has decided otherwise in the project.
    """

    path: Path
    in_place: bool
    overrule: bool = False
    is_copy: bool = False


def import_table(
    store: Store, embedder: ProjectEmbedder, path: Path | None, overrule: bool
) -> list[Edit]:
    sources = [Source(each, True, overrule) for each in edited_exports(store.folder)]
    if path is not None:
        place, home = path.resolve(), store.folder.resolve()
        sources = [each for each in sources if place.is_relative_to(each.path.resolve())]
        if not any(place.is_relative_to(home / name) for name in EDITABLE):
            sources = [Source(path, False, overrule, place.parent == home / _COPIES)]
    edits = (import_source(store, embedder, source) for source in sources)
    return [edit for edit in edits if edit]


def import_source(
    store: Store,
    embedder: ProjectEmbedder,
    source: Source,
    dropped: Sequence[Clip] = (),
    *,
    keep: bool = True,
) -> Edit | None:
    """`dropped` are rows that the user has deleted from another export.

    keep: copy an export to `imported/`, and so let it be replaced.
    """
    path, outcome = source.path, Outcome()
    digest = exports_of(store.folder).digest(path) if source.in_place else ""
    if (source.in_place and path.name == TYPES) or is_type_table(
        peek_keys(path, {"label": "cluster"})
    ):
        edit = _import_types(store, source, outcome)
    else:
        gone = set(map(_times_and_file, dropped))
        tables = [
            replace(each, rows=[row for row in each.rows if _times_and_file(row) not in gone])
            for each in read_written(path)
        ]
        edit = _import_clips(store, embedder, source, tables, outcome)
    if source.in_place and keep:
        path = _keep_copy(store, path, digest)
    if conflicts := outcome.conflicts:
        more = [f"and {len(conflicts) - _MOST_LISTED:,} more"] * (len(conflicts) > _MOST_LISTED)
        log.warning(
            "%s disagrees with what has been decided in the project, which stays:\n  %s\n"
            "To let the table win, run `bioembed project import %s %s --overrule`.",
            source.path.name,
            "\n  ".join([*conflicts[:_MOST_LISTED], *more]),
            *(shell_text(str(each)) for each in (store.folder, path)),
        )
    return edit


def _import_types(store: Store, source: Source, outcome: Outcome) -> Edit | None:
    table = read_type_table(source.path)
    with store.editing() as state:
        base = export_states.find(store.database, table.export_id)
        if base is None:
            base = likeliest_state(table, _earlier_states(store, source))
            if not source.overrule and base.types != next(_earlier_states(store, source)).types:
                _tell_of_age(store, source, source.path)
        base = base.copy(len(state.numbers))
        merge = ThreeWayMerge(
            base, state, decisions(store), outcome, informed=True, overrule=source.overrule
        )
        apply_type_table(table, base, merge)
        return _recorded(store, source, state, outcome)


def _import_clips(
    store: Store,
    embedder: ProjectEmbedder,
    source: Source,
    tables: Sequence[WrittenTable],
    outcome: Outcome,
) -> Edit | None:
    with store.writing():  # format 1 gains its table of exports here
        matcher = Matcher(store)
        found = [matcher.match(table) for table in tables]
        for row in (row for each in found for row in each.strangers):
            raise InputError(
                f"{row.origin}: {row.name or 'its audio'} is no recording of the project. Correct "
                "the row, or take new recordings in with `bioembed assign --add`."
            )
        groups = _by_base(store, source, found)
        boxes = [redrawn(store, matcher, each, base, informed) for base, informed, each in groups]
    remedy = "Correct its row, or find the audio with `bioembed project relocate`."
    items, unit = embedder.embed_all((clip for each in boxes for clip in each.clips), remedy)
    with store.editing():
        state, places = store.state.copy(), []
        for index, item in enumerate(items):  # one by one, since two rows may draw one box
            state, (place,) = stored(store, [item], unit[[index]])
            places.append(int(place))
        decided, fresh = decisions(store), iter(places)
        for (exported, informed, each), drawn in zip(groups, boxes, strict=True):
            base = exported.copy(len(state.numbers))
            gone = _unlisted(store, matcher, source, each, base)
            merge = ThreeWayMerge(
                base, state, decided, outcome, informed=informed, overrule=source.overrule
            )
            merge.delete(gone, (f"{source.path.name}, for {store.ids[n]}," for n in gone))
            resized = [(row, old, next(fresh)) for row, old in drawn.resized]
            _merge_rows(store, source, merge, base, each, drawn, fresh)
            for row, old, new in resized:
                is_other = state.numbers[new] == DELETED
                if is_other and merge.allows(old, row.origin, "has another box", anew=True):
                    state.hand_over(old, new)
                    outcome.counts["resized {}"] += 1
        return _recorded(store, source, state, outcome)


def _merge_rows(
    store: Store,
    source: Source,
    merge: ThreeWayMerge,
    base: State,
    found: Sequence[Matches],
    drawn: Redrawn,
    fresh: Iterator[int],
) -> None:
    """`fresh` gives the place of each new row."""
    types: dict[int, NamedRow] = {}
    marks, cells = [], list(drawn.cells)
    # A sheet that stays open is saved again, with its earlier changes or having taken them back.
    export_id = found[0].table.export_id if source.in_place or source.is_copy else ""
    export_id = export_id if export_states.find(store.database, export_id) else ""
    earlier = _imported(store, export_id)
    for each in found:
        new = [(row, next(fresh)) for row, _ in each.new]
        rows = [*each.listed, *new]
        types |= type_changes(each.table, rows, base)
        marks += mark_changes(each.table, each.listed, base)
        cells += cell_changes(store, each.table, each.listed, base.cells, earlier)
        cells += (cell for cell in cell_changes(store, each.table, new, base.cells) if cell.new)
    changed = {(place, _TYPE) for place in types} | {(place, _MARK) for _, place in marks}
    merge.repeats(place for place, _ in changed & earlier)
    if export_id:
        changed |= {(cell.place, cell.column) for cell in cells}
        store.put_meta(**{f"imported {export_id}": sorted(changed | earlier)})
    for row, place in (row for each in found for row in each.listed if (row[1], _TYPE) in earlier):
        types.setdefault(place, (row, base.name_at(place)))
    merge.mark(marks, merge.retype(types))
    merge.set_cells(cells)
    _warn_of_lookalike_singers(store, cells)


def _imported(store: Store, export_id: str) -> set[tuple[int, str]]:
    """The place and column of each cell that an earlier import of this export had changed."""
    return {(place, column) for place, column in store.meta(f"imported {export_id}") or ()}


def _warn_of_lookalike_singers(store: Store, cells: Sequence[CellChange]) -> None:
    known = {likeness_key(name): name for name in set(store.individuals) if name}
    for name in {cell.new for cell in cells if cell.column == "individual"}:
        if (other := known.get(likeness_key(name), name)) != name:
            log.warning(
                "'%s' and '%s' are two individuals. If that is a slip, mend it.", name, other
            )


def _by_base(
    store: Store, source: Source, found: Sequence[Matches]
) -> list[tuple[State, bool, list[Matches]]]:
    """Tables by the state that they were exported from, and by whether their author saw it."""
    named = {
        id_: export_states.find(store.database, id_) for id_ in {m.table.export_id for m in found}
    }
    unknown = [each for each in found if named[each.table.export_id] is None]
    guessed = likeliest_bases(store, unknown, _earlier_states(store, source))
    bases, groups = {}, defaultdict(list)
    for each in found:
        base = named[each.table.export_id]
        informed = (
            base is not None or source.in_place or source.is_copy or "checked" in each.table.keys
        )
        if base is None:
            base, is_latest = guessed[each]
            if not is_latest:
                _tell_of_age(store, source, each.table.path)
        bases[id(base)] = base
        groups[id(base), informed].append(each)
    return [(bases[key], informed, each) for (key, informed), each in groups.items()]


def _earlier_states(store: Store, source: Source) -> Iterator[State]:
    """What a table with no id may have begun as, the likeliest first."""
    exported = export_states.newest_first(store.database)
    states = exported if source.in_place else chain([store.state], exported)
    return iter([next(states)]) if source.overrule else states


def _tell_of_age(store: Store, source: Source, table: Path) -> None:
    log.warning(
        "%s is most like an earlier export, so only its changes from that count, and later edits "
        "stay. To make every row count, import it%s with --overrule.",
        *(table, f"s copy in {store.folder / _COPIES}" * source.in_place),
    )


def _unlisted(
    store: Store, matcher: Matcher, source: Source, found: Sequence[Matches], base: State
) -> list[int]:
    """The clips whose rows have been deleted."""
    if not (source.in_place or (source.is_copy and found[0].table.export_id)):
        return []
    listed = [place for each in found for _, place in each.listed]
    gone = base.numbers != DELETED
    gone[listed] = False
    if source.path.is_dir():  # a table that is gone altogether says nothing of its recording
        files = {store.recording_numbers[n] for m in found for _, n in (*m.listed, *m.new)}
        emptied = (Clip(path=each.table.path) for each in found if not each.table.rows)
        files.update(file for file in map(matcher.file_of, emptied) if file is not None)
        gone &= np.isin(store.recording_numbers, [*files])
    return list(np.flatnonzero(gone).tolist())


def _recorded(store: Store, source: Source, state: State, outcome: Outcome) -> Edit | None:
    counts = (words.replace("{}", counted(n, "clip")) for words, n in outcome.counts.items())
    summary = f"Imported {source.path.name}: {', '.join([*outcome.said, *counts])}"
    return record(store, "import", summary, state)


def _keep_copy(store: Store, path: Path, digest: str) -> Path:
    """The export may then be written anew, and is due even if it made no edit."""
    copy = store.folder / _COPIES / f"{digest[:8]}-{path.name}"
    copy.parent.mkdir(exist_ok=True)
    with atomic_path(copy) as scratch:
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, scratch)
    with store.writing():
        store.put_meta(exported={"revision": 0})
    store.has_written = True
    exports_of(store.folder).release(path.name, digest)
    return copy


def _times_and_file(row: Clip) -> tuple[object, ...]:
    """What a clip's rows in a table and in the label track of its recording have in common."""
    return row.onset_s, row.offset_s, row.path.parent.name, row.path.stem
