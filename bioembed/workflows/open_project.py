"""`open_project`: the project that `cluster` made, to read, edit and export."""

import logging
import os
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Self

from bioembed._util.arrays import Array
from bioembed._util.files import atomic_path
from bioembed._util.output import content_digest
from bioembed.core.embedder import EmbedderSpec
from bioembed.core.resources import Resources
from bioembed.embedding.request import Settings
from bioembed.errors import BioembedError, InputError
from bioembed.project import schema
from bioembed.project.as_data import is_project, project_about
from bioembed.project.assignment import ProjectAssignment
from bioembed.project.creation import NewProject, fill
from bioembed.project.embedder import Overrides
from bioembed.project.importing import ProjectImports, read_rows
from bioembed.project.log import Edit
from bioembed.project.questions import ProjectQuestions
from bioembed.project.search import ProjectSearch
from bioembed.project.state import State
from bioembed.project.summary import summary
from bioembed.repertoire.clusters import Clusters
from bioembed.report.cluster_files import TABLE, check_folder, exports_of, write_clusters
from bioembed.report.cluster_page import write_cluster_report
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Clip, Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.dataset_spec import DatasetSpec
from bioembed.workflows.migration import project_from_tables

log = logging.getLogger("bioembed")

_EDITABLE = (TABLE, "raven", "audacity")


class _Overtaken(Exception):
    """Another writer has exported a later revision, which must stay."""


class Project(ProjectAssignment, ProjectImports, ProjectSearch, ProjectQuestions):
    """An open project. Threads may share one, and several programs may have it open at once.

    Edits are saved as they are made. The exported files follow at `export()` and at `close()`.
    """

    @property
    def exported(self) -> bool:
        """Whether `clusters.csv` and the other exports show the latest edit."""
        with self._store.reading():
            return bool(self._store.meta("exported")["revision"] == self._store.revision)

    def clusters(self) -> Clusters:
        """The present state in the form that `cluster` returns, with the repertoires."""
        return self._snapshot()[0]

    def dataset(self) -> Dataset:
        """The clips that are not rejected, each labelled with its type. No file is opened."""
        kept = (each for each in self.clips() if not each.rejected)
        items = [Item(replace(each.clip, label=each.type), each.audio) for each in kept]
        return replace(self._dataset_of(items), labels="shared")

    def export(self, *, report: bool | None = None) -> None:
        """Write `clusters.csv` and the other files anew. Edits can go on meanwhile.

        report: whether to write `report.html`, which takes longest. The default is as `cluster`
            was told. An outdated report is removed.
        """
        check_folder(self.folder)
        found, items, unit, revision, state = self._snapshot()

        def commit() -> None:
            with self._store.writing():
                if self._store.meta("exported")["revision"] > revision:
                    raise _Overtaken
                self._store.put_exported(revision, state)

        try:
            write_clusters(found, items, self.species, self.folder, commit)
        except _Overtaken:
            return
        if found.about["report"] if report is None else report:
            write_cluster_report(found, items, unit, self._dataset_of(items), self.folder)

    def import_table(self, table: str | os.PathLike[str] | None = None) -> list[Edit]:
        """Take in a corrected `clusters.csv`, Raven table, Audacity track or folder of those.

        By default, each export in the project's folder that has been edited becomes one edit. A
        copy of it is kept in `imported/`.
        """
        edited = self._edited_exports()
        if table is not None:
            path = Path(table).expanduser()
            place, home = path.resolve(), self.folder.resolve()
            if not any(place.is_relative_to(home / name) for name in _EDITABLE):
                edit = self._import(read_rows(path), path, is_export=False)
                return [edit] if edit else []
            edited = [each for each in edited if place.is_relative_to(each.resolve())]
        edits = (self._import_export(path) for path in edited)
        return [edit for edit in edits if edit]

    def close(self, *, report: bool | None = None) -> None:
        """Bring the exports up to date, if anything was changed through this object."""
        try:
            if self._store.has_written and not self.exported:
                self.export(report=report)
        except (BioembedError, OSError) as error:
            log.warning(
                "The edits are saved, but the exported files do not show them yet. %s "
                "Then run `bioembed project export`.",
                error if isinstance(error, BioembedError) else f"{error.strerror}: put that right.",
            )
        finally:
            self._store.has_written = False
            self._store.close()
            if self._loaded is not None:
                self._loaded[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _edited_exports(self) -> list[Path]:
        return [path for path in exports_of(self.folder).edited() if path.name in _EDITABLE]

    def _import_export(self, path: Path, dropped: Sequence[Clip] = ()) -> Edit | None:
        """`dropped` are rows that the user has deleted from another export."""
        digest = content_digest(path)
        times = {(row.onset_s, row.offset_s, _stem(row)) for row in dropped}
        rows = [r for r in read_rows(path) if (r.onset_s, r.offset_s, _stem(r)) not in times]
        edit = self._import(rows, path, is_export=True)
        _keep_copy(path, self.folder / "imported" / f"{digest[:8]}-{path.name}")
        exports_of(self.folder).release(path.name, digest)
        with self._store.writing():  # even with no edit, the file is to be written anew
            self._store.put_meta(exported={**self._store.meta("exported"), "revision": 0})
        self._store.has_written = True
        return edit

    def _migrate(self, new: NewProject) -> None:
        """Hand edits become the project's edits, if an untouched export shows what they were."""
        edited = {path.name for path in exports_of(self.folder).edited()}
        untouched = [self.folder / name for name in _EDITABLE if name not in edited]
        original = next(filter(Path.exists, untouched), None)
        if TABLE in edited and original is None:
            new = replace(new, about={**new.about, "kept_labels": True})
        with self._store.writing(anew=True):
            if self._store.holds_project():  # another program was quicker
                return
            fill(self._store, new)
            changed = TABLE in edited and original is not None
            dropped = self._begin_from(read_rows(original)) if original and changed else []
            with self._store.reading() as state:
                self._store.put_exported(0, state)
            if TABLE in edited:
                self._import(read_rows(self.folder / TABLE), self.folder / TABLE, is_export=True)
        try:
            for path in self._edited_exports():
                self._import_export(path, dropped * (path.name != TABLE))
        except InputError as error:
            log.warning("%s Then run `bioembed project import`.", error)

    def _snapshot(self) -> tuple[Clusters, list[Item], Array, int, State]:
        store = self._store
        with store.reading() as state:
            places = self._places(None).tolist()
            ids, items, unit = [store.ids[n] for n in places], store.items(places), self.vectors()
            edits = [edit.kind for edit in self.history() if not edit.undone]
            about = {**store.about, "edits": {kind: edits.count(kind) for kind in set(edits)}}
            revision = store.revision
        return summary(state, ids, items, unit, about), items, unit, revision, state

    def _dataset_of(self, items: Sequence[Item]) -> Dataset:
        about = self.about
        spec = DatasetSpec(load="", citation=about["data_citation"], simulated=about["simulated"])
        return Dataset(
            source=about["data"],
            table=clip_table(items),
            skipped=(),
            species=self.species,
            labels=about["labels"],
            spec=spec,
        )


ProjectSource = Project | str | os.PathLike[str]


def open_project(
    folder: str | os.PathLike[str],
    *,
    audio: str | os.PathLike[str] | None = None,
    embedder: EmbedderSpec | None = None,
    options: Settings | None = None,
    device: str = "auto",
    jobs: int | None = None,
) -> Project:
    """Open the folder that `cluster` wrote. Use it in a `with` block, or `close()` it.

    A folder from an earlier release becomes a project now, with any edits of its tables.

    audio: where the recordings are, if they have not moved along with the project.
    embedder: needed only to embed clips in a project whose embedder is not installed.
    options: replace those that the project recorded, as when a weights file has moved.
    """
    path = _folder_of(folder)
    overrides, resources = Overrides(spec=embedder, options=options), Resources(device, jobs)
    new = None
    if schema.project_folder(path) is None:
        new = project_from_tables(
            path, None if audio is None else Path(audio), overrides, resources
        )
    project = Project(path, overrides, resources)
    try:
        if new is not None:
            project._migrate(new)
        project._follow_moves()
        if audio is not None:
            project.relocate(audio)
        with project._store.reading():  # so that the first search is as quick as the next
            project._store.vectors()
            project._store.recordings()
    except BaseException:
        project._store.close()
        raise
    return project


def opened(project: ProjectSource) -> AbstractContextManager[Project]:
    """For a `with` block that closes the project only if it opened it."""
    return nullcontext(project) if isinstance(project, Project) else open_project(project)


def embedder_of(folder: Path) -> str:
    return str(project_about(_folder_of(folder))["embedder"])


def _folder_of(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if not is_project(path):
        raise InputError(
            f"{path} is not a project. Give the folder that `bioembed cluster --out` wrote."
        )
    return schema.project_folder(path) or path


def _stem(row: Clip) -> tuple[str, str]:
    """What a recording and the label track that is named after it have in common."""
    return row.path.parent.name, row.path.stem


def _keep_copy(path: Path, copy: Path) -> None:
    copy.parent.mkdir(exist_ok=True)
    with atomic_path(copy) as scratch:
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, scratch)
