"""`open_project`: the project that `cluster` made, to read, edit and export."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from bioembed.core.embedder import EmbedderLike
from bioembed.core.resources import Resources
from bioembed.embedding.request import Settings
from bioembed.errors import InputError
from bioembed.project.as_data import is_project, project_about
from bioembed.project.embedder import Overrides
from bioembed.project.exports import Exporter, has_corrections, is_behind
from bioembed.project.project import Project as Project
from bioembed.project.schema import project_folder
from bioembed.report.cluster_files import write_clusters
from bioembed.report.cluster_page import write_cluster_report
from bioembed.tables.readers.exports import output_of
from bioembed.workflows.migration import project_from_tables

log = logging.getLogger("bioembed")

EXPORTER = Exporter(write_clusters, write_cluster_report)

ProjectSource = Project | str | os.PathLike[str]


def open_project(
    folder: str | os.PathLike[str],
    *,
    audio: str | os.PathLike[str] | None = None,
    embedder: EmbedderLike | None = None,
    options: Settings | None = None,
    device: str = "auto",
    jobs: int | None = None,
    reviewer: str | None = None,
) -> Project:
    """Open the folder that `cluster` wrote. Use it in a `with` block, or `close()` it.

    Exports that a killed program left behind are brought up to date.
    A folder from an earlier release becomes a project now, with any edits of its tables.

    audio: where the recordings are, if they have not moved along with the project.
    embedder: needed only to embed clips in a project whose embedder is not installed.
    options: replace those that the project recorded, as when a weights file has moved.
    reviewer: whose name goes into each edit. By default it is the login name.
    """
    project = open_as_it_is(folder, audio, embedder, options, device, jobs, reviewer)
    project.catch_up()
    return project


def open_as_it_is(
    folder: str | os.PathLike[str],
    audio: str | os.PathLike[str] | None = None,
    embedder: EmbedderLike | None = None,
    options: Settings | None = None,
    device: str = "auto",
    jobs: int | None = None,
    reviewer: str | None = None,
) -> Project:
    """For a short use, after which `close()` brings the exports up to date."""
    path, new = _folder_of(folder), None
    overrides, resources = Overrides(spec=embedder, options=options), Resources(device, jobs)
    if project_folder(path) is None:
        root = None if audio is None else Path(audio)
        new = project_from_tables(path, root, overrides, resources)
    project = Project(path, EXPORTER, overrides, resources, new)
    try:
        if reviewer is not None:
            project.reviewer = reviewer
        if audio is not None:
            project.relocate(audio)
    except BaseException:
        project.release()
        raise
    return project


@contextmanager
def opened(project: ProjectSource) -> Iterator[Project]:
    """With the corrections that wait in its tables. It is closed only if it was opened here."""
    with nullcontext(project) if isinstance(project, Project) else open_as_it_is(project) as own:
        for edit in own.import_table():
            log.warning("%s. `bioembed project undo` takes that back.", edit.summary)
        yield own


def bring_up_to_date(data: Path) -> None:
    """Before a project or one of its exports is read as data."""
    if (folder := project_folder(data) or project_folder(output_of(data) or data)) is None:
        return
    if project_folder(data) and has_corrections(folder):
        with opened(folder):
            return
    if is_behind(folder):
        open_as_it_is(folder).close()


def embedder_of(folder: Path) -> str:
    return str(project_about(_folder_of(folder))["embedder"])


def _folder_of(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if not is_project(path):
        raise InputError(
            f"{path} is not a project. Give the folder that `bioembed cluster --out` wrote."
        )
    return project_folder(path) or path
