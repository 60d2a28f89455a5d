"""`open_project`: the project that `cluster` made, to read, edit and export."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from bioembed._util.arrays import Array
from bioembed.core.embedder import EmbedderSpec
from bioembed.core.resources import Resources
from bioembed.data import project_file
from bioembed.data.clips import Dataset, DatasetSpec, Item
from bioembed.errors import BioembedError, InputError
from bioembed.models.request import Settings
from bioembed.project.embedder import Overrides
from bioembed.project.sounds import ProjectSounds
from bioembed.project.state import State
from bioembed.project.summary import summary
from bioembed.repertoire.clusters import Clusters
from bioembed.report.cluster_files import check_folder, write_clusters
from bioembed.report.cluster_page import write_cluster_report

log = logging.getLogger("bioembed")


class Project(ProjectSounds):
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
                self._store.put_exported(revision, state)

        write_clusters(found, items, self.species, self.folder, commit)
        if found.about["report"] if report is None else report:
            write_cluster_report(found, items, unit, self._dataset_of(items), self.folder)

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
            items=tuple(items),
            skipped=(),
            species=self.species,
            labels=about["labels"],
            spec=spec,
        )


def open_project(
    folder: str | os.PathLike[str],
    *,
    embedder: EmbedderSpec | None = None,
    options: Settings | None = None,
    device: str = "auto",
    jobs: int | None = None,
) -> Project:
    """Open the folder that `cluster` wrote. Use it in a `with` block, or `close()` it.

    embedder: needed only to embed clips in a project whose embedder is not installed.
    options: replace those that the project recorded, as when a weights file has moved.
    """
    path = Path(folder).expanduser()
    overrides, resources = Overrides(spec=embedder, options=options), Resources(device, jobs)
    if (home := project_file.project_folder(path)) is None:
        raise InputError(
            f"{path} is not a project. Give the folder that `bioembed cluster --out` wrote."
        )
    project = Project(home, overrides, resources)
    try:
        project._follow_moves()
    except BaseException:
        project.close()
        raise
    return project
