"""A project as data for other commands, read without opening it for edits."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from bioembed._util.files import read_versioned_json
from bioembed.audio.recordings import Recording, followed
from bioembed.core.species import Species
from bioembed.project import schema
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.exports import CLUSTERS_RECORD, located, mention_rejected, output_of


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


def rejected_in(path: Path) -> list[Clip]:
    """The clips that reviewers rejected in a project, or in the one that `path` is an export of."""
    folder = schema.project_folder(output_of(path) or path)
    if folder is None:
        return []
    with closing(schema.connect(folder)) as database, schema.explained(folder):
        database.execute("BEGIN")
        recordings = followed(schema.read_recordings(database), folder)
        numbers = schema.read_array(database, "types", "<i4")
        rows = database.execute("SELECT recording, clip, audio FROM clips ORDER BY place")
        return [
            schema.stored_item(row, recordings).clip
            for row, number in zip(rows, () if numbers is None else numbers, strict=True)
            if number == schema.REJECTED
        ]


def read_project(folder: Path, audio: Path | None) -> list[Clip | Skipped]:
    """Each clip with its type's name as its label. Rejected clips are no vocalizations."""
    with closing(schema.connect(folder)) as database, schema.explained(folder):
        database.execute("BEGIN")
        schema.check_version(database, folder)
        recordings = located(schema.read_recordings(database), folder, audio)
        types = schema.read_types(database)
        numbers = schema.read_array(database, "types", "<i4")
        kept = schema.read_meta(database, "about")["kept_labels"]
        rows = database.execute(
            "SELECT recording, clip, audio FROM clips ORDER BY place"
        ).fetchall()
    clips: list[Clip | Skipped] = []
    rejected = 0
    for row, number in zip(rows, () if numbers is None else numbers.tolist(), strict=True):
        rejected += number == schema.REJECTED
        if number >= schema.UNSORTED:
            clip = schema.stored_item(row, recordings).clip
            given = {"given_label": clip.label} if clip.label and not kept else {}
            label = types[number]["name"] if number >= 0 else None
            clips.append(replace(clip, label=label, extra={**given, **clip.extra}))
    mention_rejected(rejected)
    return clips


def project_recordings(folder: Path) -> list[Recording]:
    """None if the folder holds no project."""
    if not schema.project_folder(folder):
        return []
    with closing(schema.connect(folder)) as database, schema.explained(folder):
        schema.check_version(database, folder)
        return schema.read_recordings(database)
