"""The files that show a project, and which of its revisions they show."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bioembed._util.output import Output
from bioembed.project import schema
from bioembed.project.as_data import is_project
from bioembed.project.store import Store
from bioembed.project.summary import present_clusters
from bioembed.repertoire.clusters import Clusters

TABLE = "clusters.csv"
EDITABLE = (TABLE, "raven", "audacity")
REPORT = "report.html"
_OTHERS = (
    *("types.csv", "typical", "typical.csv", "repertoire.csv", "accumulation.csv"),
    *("accumulation.png", "methods.txt", "methods.bib", "skipped.csv", REPORT),
)


@dataclass(frozen=True)
class Exporter:
    """Each writes into the folder that it is given: `tables` all files but the report."""

    tables: Callable[[Clusters, Path], None]
    report: Callable[[Clusters, Path], None]


class _Overtaken(Exception):
    """Another writer has exported a later revision, which must stay."""


def exports_of(folder: Path, *, anew: bool = False) -> Output:
    """A new run stops at any file that is someone's. An export spares what cannot be imported."""
    remedy = "Choose another --out, or move it away."
    if is_project(folder) and not anew:
        remedy = "`bioembed project import` takes its changes into the project. Or move it away."
    guarded, others = ((*EDITABLE, *_OTHERS), ()) if anew else (EDITABLE, _OTHERS)
    return Output(folder, schema.EXPORTS_RECORD, schema.EXPORTS_FORMAT, guarded, remedy, others)


def edited_exports(folder: Path) -> list[Path]:
    return exports_of(folder).edited()


def is_exported(store: Store) -> bool:
    with store.reading():
        return bool(store.meta("exported")["revision"] == store.revision)


def export(store: Store, exporter: Exporter, report: bool | None) -> None:
    output = exports_of(store.folder)
    output.check()
    found, state, revision = present_clusters(store)

    def commit() -> None:
        with store.writing():
            if store.meta("exported")["revision"] > revision:
                raise _Overtaken
            store.put_exported(revision, state)

    with suppress(_Overtaken):
        with output.writing(found.about, commit) as scratch:
            exporter.tables(found, scratch)
        if found.about["report"] if report is None else report:
            with output.writing() as scratch:
                exporter.report(found, scratch)
