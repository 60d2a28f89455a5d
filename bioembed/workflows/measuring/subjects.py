"""From a project, the folder of `assign`, or any data, to what `measure` works on."""

import os
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from bioembed._util.files import read_versioned_json
from bioembed.catalogue.names import UNKNOWN_NAME
from bioembed.clustering.partition import FEWEST_CLIPS
from bioembed.core.resources import Resources
from bioembed.errors import InputError
from bioembed.project.as_data import is_project
from bioembed.project.fit import with_fit
from bioembed.project.project import Project
from bioembed.project.store import clip_ids
from bioembed.repertoire.captures import NamingError
from bioembed.repertoire.clusters import Clusters
from bioembed.repertoire.songs import with_songs
from bioembed.repertoire.subject import Subject
from bioembed.report import assignment
from bioembed.tables.clip_table import own_columns, values_of
from bioembed.tables.dataset import Dataset
from bioembed.workflows.auto_species import measured_unless_named
from bioembed.workflows.cluster import cluster, label_types
from bioembed.workflows.embed import embed_dataset
from bioembed.workflows.load_data import Data, Deferred, as_dataset, warn_of_skipped
from bioembed.workflows.open_project import ProjectSource, opened
from bioembed.workflows.record import run_record


def subject_of(
    source: ProjectSource | Data, *, embed: bool, seed: int, jobs: int | None
) -> Subject:
    """`embed` says whether data that is no project needs vectors."""
    given = source.source if isinstance(source, Deferred) else source
    path = Path(given).expanduser() if isinstance(given, str | os.PathLike) else None
    if isinstance(given, Project) or (path and is_project(path)):
        if isinstance(source, Deferred) and any(
            v not in (None, "auto", {}, False) for v in source.reading.values()
        ):
            raise InputError(
                f"{path} is a project, whose clips have been read. Drop the flags that say how."
            )
        with opened(given if isinstance(given, Project) else str(path)) as own:
            sample = own.score_sample()
            return replace(_of_types(own.clusters()), precision=sample.curve if sample else None)
    folder = path and (path.parent if path.name == assignment.TABLE else path)
    if folder and (folder / assignment.RECORD).is_file():
        reading = source.reading if isinstance(source, Deferred) else {}
        dataset, error = _assigned(folder, as_dataset(Deferred(folder / assignment.TABLE, reading)))
        return replace(_of_data(dataset, embed, seed, jobs), assigned=error)
    assert not isinstance(source, Project)
    return _of_data(as_dataset(source), embed, seed, jobs)


def _of_types(found: Clusters) -> Subject:
    about = found.about
    settings = (about.get("segmentation") or {}).get("settings", {})
    return Subject(
        clips=with_songs(found.table, found.clusters, found.rejected).assign(
            clip_id=list(found.ids)
        ),
        names=found.names,
        typed=True,
        unit=settings.get("unit") or about["species"].get("unit", "song"),
        source=about["data"],
        species=about["species"],
        simulated=about["simulated"],
        kept_labels=about["kept_labels"],
        types_apart=about["labels"] == "per-individual"
        if about["kept_labels"]
        else about["per_individual"],
        vectors=found.vectors,
        found=found,
    )


def _of_data(dataset: Dataset, embed: bool, seed: int, jobs: int | None) -> Subject:
    """Its labels, if it has any, are its types."""
    typed = bool(dataset.table["label"].notna().any())
    if typed and embed and len(dataset.table) >= FEWEST_CLIPS:
        return _of_types(cluster(dataset, keep_labels=True, seed=seed, jobs=jobs))
    vectors, embedder = None, None
    if embed:
        dataset = measured_unless_named(dataset)
        items, made, model = embed_dataset(dataset, None, None, seed, Resources(jobs=jobs))
        dataset, embedder = (
            dataset.with_items(items),
            (model.request.name, model.request.spec.citation),
        )
        vectors = with_fit(made.vectors, not model.request.spec.fits_every_clip)[0]
    else:
        warn_of_skipped(dataset.skipped)
    table = dataset.table
    clusters, names = (
        label_types(dataset.clips, dataset) if typed else (np.zeros(len(table), np.intp), [""])
    )
    settings = (run_record(dataset)["segmentation"] or {}).get("settings", {})
    return Subject(
        clips=with_songs(table, clusters).assign(clip_id=clip_ids(table["audio"])),
        names=tuple(names),
        typed=typed,
        unit=settings.get("unit") or dataset.species.unit,
        source=dataset.source,
        species=asdict(dataset.species),
        simulated=dataset.simulated,
        kept_labels=True,
        types_apart=dataset.labels == "per-individual",
        vectors=vectors,
        embedder=embedder,
    )


def _assigned(folder: Path, dataset: Dataset) -> tuple[Dataset, NamingError | None]:
    """An unknown clip takes the name of its group of candidates, if it has one."""
    record = read_versioned_json(
        folder / assignment.RECORD, "a folder of `assign`", assignment.FORMAT
    )
    groups = own_columns(dataset.table).get("candidate")
    candidates = [None] * len(dataset.table) if groups is None else values_of(groups)
    items = []
    for item, candidate in zip(dataset.items, candidates, strict=True):
        name = (candidate or None) if item.clip.label == UNKNOWN_NAME else item.clip.label
        if record["by"] == "individual":
            items.append(replace(item, clip=replace(item.clip, individual=name, label=None)))
        else:
            items.append(replace(item, clip=replace(item.clip, label=name)))
    error = NamingError()
    if rates := record.get("expected"):
        wrong, missed = rates["wrong"]["value"], rates["missed"]["value"]
        error = NamingError(record.get("held_out"), wrong, missed)
    return replace(dataset.with_items(items), labels="shared"), error if record[
        "by"
    ] == "individual" else None
