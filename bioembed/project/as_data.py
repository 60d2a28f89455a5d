"""A project as data for other commands, read without opening it for edits."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bioembed._util.files import read_versioned_json
from bioembed.audio.recordings import Recording, found_below
from bioembed.core.species import Species
from bioembed.project import schema
from bioembed.project.score_check import verdicts
from bioembed.project.store import Store
from bioembed.tables.clip_table import with_cells
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.exports import CLUSTERS_RECORD, mention_rejected, output_of


def is_project(path: Path) -> bool:
    """True also of the folder of an earlier release, which holds only the exports."""
    released = os.path.isfile(path / CLUSTERS_RECORD) and os.path.isfile(path / "clusters.csv")
    return released or schema.project_folder(path) is not None


def project_about(path: Path) -> dict[str, Any]:
    """The embedder, the species and the settings that a project was made with."""
    if (folder := schema.project_folder(path)) is None:
        return read_versioned_json(path / CLUSTERS_RECORD, "a project", schema.EXPORTS_FORMAT)
    with closing(schema.connect(folder)) as database, schema.explained(folder):
        schema.check_version(database, folder)
        return dict(schema.read_meta(database, "about"))


def project_species(path: Path) -> Species:
    return Species(**project_about(path)["species"])


def checked_in(path: Path) -> tuple[set[str], list[Clip]]:
    """The audio keys of the clips that reviewers confirmed or accepted, and the clips that they
    rejected, in a project or in the one that `path` is an export of."""
    if (folder := schema.project_folder(output_of(path) or path)) is None:
        return set(), []
    with closing(Store(folder)) as store, store.reading() as state:
        approved = store.items(np.flatnonzero(verdicts(store) == 1))
        rejected = store.items(state.members(schema.REJECTED))
    return {item.audio.key for item in approved}, [item.clip for item in rejected]


def read_project(folder: Path, audio: Path | None) -> list[Clip | Skipped]:
    """Each clip with its type's name as its label. Rejected clips are no vocalizations."""
    with closing(Store(folder)) as store, store.reading() as state:
        if audio is not None:
            recordings = store.recordings()
            recordings[:] = found_below(recordings, audio, folder)
        places = np.flatnonzero(state.numbers >= schema.UNSORTED)
        items, kept = store.items(places), store.about["kept_labels"]
    clips: list[Clip | Skipped] = []
    for item, number in zip(items, state.numbers[places].tolist(), strict=True):
        given = {"given_label": item.clip.label} if item.clip.label and not kept else {}
        label = state.types[number].name if number >= 0 else None
        clips.append(replace(with_cells(item.clip, {**given, **item.clip.extra}), label=label))
    mention_rejected(len(state.members(schema.REJECTED)))
    return clips


def project_recordings(folder: Path) -> list[Recording]:
    """None if the folder holds no project."""
    if not schema.project_folder(folder):
        return []
    with closing(schema.connect(folder)) as database, schema.explained(folder):
        schema.check_version(database, folder)
        return schema.read_recordings(database)
