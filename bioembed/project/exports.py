"""The files that show a project: which revision they show, and whether a person has edited them."""

import csv
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from bioembed._util.output import Output
from bioembed._util.text import spreadsheet_text
from bioembed.errors import BioembedError
from bioembed.project import export_states, schema
from bioembed.project.as_data import is_project
from bioembed.project.log import standing_changes
from bioembed.project.store import Store
from bioembed.project.summary import present_clusters
from bioembed.repertoire.clusters import Clusters
from bioembed.tables.annotation_writer import ANNOTATION_FOLDERS

TABLE, TYPES, REPORT = "clusters.csv", "types.csv", "report.html"
OF_CLIPS = (TABLE, *ANNOTATION_FOLDERS)
EDITABLE = (*OF_CLIPS, TYPES)
_OTHERS = (
    *("typical", "typical.csv", "repertoire.csv", "accumulation.csv", "accumulation.png"),
    *("methods.txt", "methods.bib", "skipped.csv", REPORT),
)


@dataclass(frozen=True)
class Exporter:
    """Each writes into the folder that it is given.

    tables: all files but the report. Those that can be imported carry the id of the export.
    """

    tables: Callable[[Clusters, str, Path], None]
    report: Callable[[Clusters, Path], None]


class _Overtaken(Exception):
    """Another writer has exported a later revision, which must stay."""


def exports_of(folder: Path, *, anew: bool = False) -> Output:
    """A new run stops at any file that is someone's. An export spares what cannot be imported."""
    remedy = "Choose another --out, or move it away."
    if is_project(folder) and not anew:
        remedy = "`bioembed project import` takes its changes into the project. Or move it away."
    guarded, others = ((*EDITABLE, *_OTHERS), ()) if anew else (EDITABLE, _OTHERS)
    record = schema.EXPORTS_RECORD, schema.EXPORTS_FORMAT
    return Output(folder, *record, guarded, remedy, others, kinds=ANNOTATION_FOLDERS)


def edited_exports(folder: Path) -> list[Path]:
    return exports_of(folder).edited()


def is_exported(store: Store) -> bool:
    with store.reading():
        return bool(store.meta("exported")["revision"] == store.revision)


def is_due(store: Store) -> bool:
    """Whether the exports are behind, or the last export was cut short."""
    with store.reading():
        return not is_exported(store) or bool(store.meta("exporting"))


def is_behind(folder: Path) -> bool:
    with closing(Store(folder)) as store:
        return is_due(store)


def has_corrections(folder: Path) -> bool:
    with closing(Store(folder)) as store:
        adopt_types_table(store)
    return bool(edited_exports(folder))


def export(store: Store, exporter: Exporter, report: bool | None, *, last: bool = True) -> None:
    """Without `last`, the export counts as unfinished, and so the report follows later."""
    output = exports_of(store.folder)
    output.check()
    found, state, revision = present_clusters(store)
    with store.writing():  # first, so that whatever a kill leaves is known
        export_states.save(store.database, state)
        store.put_meta(exporting=True)

    def commit() -> None:
        with store.writing():
            if store.meta("exported")["revision"] > revision:
                raise _Overtaken
            store.put_meta(exported={"revision": revision})

    with suppress(_Overtaken):
        with output.writing(found.about, commit) as scratch:
            exporter.tables(found, export_states.export_id(state), scratch)
        if found.about["report"] if report is None else report:
            with output.writing(commit=commit) as scratch:
                exporter.report(found, scratch)
    if last:
        mark_finished(store)


def mark_finished(store: Store) -> None:
    with store.writing():
        store.put_meta(exporting=False)


def adopt_types_table(store: Store) -> None:
    """Release 0.1.0 kept no digest of types.csv. It is edited if it has unheard-of text."""
    output, path = exports_of(store.folder), store.folder / TYPES
    with suppress(BioembedError, OSError):  # a read-only folder is left as it is
        if not path.exists() or not (written := output.written()) or TYPES in written:
            return
        with store.reading() as state:
            known = {text for each in state.types.values() for text in (each.name, each.note)}
            for _, change in standing_changes(store):
                earlier = filter(None, (before for before, _ in change.types.values()))
                known |= {each[field] for each in earlier for field in ("name", "note")}
        with path.open(encoding="utf-8", errors="replace", newline="") as stream:
            rows = list(csv.reader(stream))[1:]
        known = {"", *known, *map(spreadsheet_text, known)}
        untouched = all(len(row) == 5 and {row[0], row[4]} <= known for row in rows)
        output.release(TYPES, output.digest(path) if untouched else "")
