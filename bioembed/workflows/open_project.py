"""`open_project`: the project that `cluster` made, to read, edit and export."""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from bioembed.core.embedder import EmbedderSpec
from bioembed.core.resources import Resources
from bioembed.embedding.request import Settings
from bioembed.errors import InputError
from bioembed.project.as_data import is_project, project_about
from bioembed.project.embedder import Overrides
from bioembed.project.exports import Exporter
from bioembed.project.project import Project as Project
from bioembed.project.schema import project_folder
from bioembed.report.cluster_files import write_clusters
from bioembed.report.cluster_page import write_cluster_report
from bioembed.workflows.migration import project_from_tables

EXPORTER = Exporter(write_clusters, write_cluster_report)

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
    if project_folder(path) is None:
        new = project_from_tables(
            path, None if audio is None else Path(audio), overrides, resources
        )
    project = Project(path, EXPORTER, overrides, resources, new)
    try:
        if audio is not None:
            project.relocate(audio)
    except BaseException:
        project.release()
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
    return project_folder(path) or path
