"""Make a project of a folder that an earlier release's `cluster` wrote, which holds only tables."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from bioembed._util.files import cache_root, digest, read_versioned_json, require_writable
from bioembed._util.text import counted
from bioembed.clustering.labels import NOISE
from bioembed.clustering.protocol import Grouping
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.embedding.model_folder import DESCRIPTION, files_of, read_description
from bioembed.errors import InputError
from bioembed.project.creation import NewProject, first_state
from bioembed.project.embedder import Overrides, project_request
from bioembed.project.exports import TABLE
from bioembed.project.fit import fit_record, with_fit
from bioembed.project.schema import EXPORTS_FORMAT, EXPORTS_RECORD
from bioembed.project.store import clip_ids
from bioembed.repertoire.clusters import About
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset
from bioembed.workflows.embed import embed_dataset
from bioembed.workflows.load_data import load_data

log = logging.getLogger("bioembed")


def project_from_tables(
    folder: Path, audio: Path | None, overrides: Overrides, resources: Resources
) -> NewProject:
    """The clips of `clusters.csv` with the types that it gives them now, embedded as they were."""
    record = read_versioned_json(folder / EXPORTS_RECORD, "a project", EXPORTS_FORMAT)
    require_writable(folder)
    log.info("%s holds only tables. Embedding its clips to make it a project.", folder)
    try:
        old = _about(record, folder)
        species, options = Species(**old["species"]), _options(old, overrides)
    except (KeyError, TypeError) as error:
        raise InputError(
            f"{folder / EXPORTS_RECORD} is incomplete ({error}). Make a new project with "
            f"`bioembed cluster --data {folder / TABLE} --keep-labels`."
        ) from error
    dataset = _whole_table(folder, species, audio)
    embedder = overrides.spec or old["embedder"]
    items, made, model = embed_dataset(dataset, embedder, options, old["seed"], resources)
    for first in made.skipped:
        raise _lost(folder, f"{first.id} ({first.reason})", len(made.skipped))
    labels = [item.clip.label for item in items]
    names = sorted({*filter(None, labels)}, key=lambda name: (not name.isdecimal(), name.zfill(9)))
    numbers = {name: number for number, name in enumerate(names)}
    clusters = np.array([numbers.get(label or "", NOISE) for label in labels], dtype=np.intp)
    items = [_as_given(item) for item in items]
    unit, fit = with_fit(made.vectors, bool(old.get("fit")))
    return NewProject(
        ids=clip_ids(item.audio for item in items),
        table=clip_table(items),
        unit=unit,
        state=first_state(Grouping(clusters), names, kept_labels=old["kept_labels"]),
        hierarchy=None,
        about=cast(About, {**old, **model.describe(), **fit_record(fit)}),
        model=files_of(model),
        fit=fit,
    )


def _about(record: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    about = {name: value for name, value in record.items() if name not in ("format", "digests")}
    return {
        "data_citation": "",
        "labels": record["species"]["labels"],
        "clustering": "default",
        "clusterer": {"name": "default", "version": 1, "merge": record["merge"]},
        "report": (folder / "report.html").exists(),
        **about,
    }


def _options(about: Mapping[str, Any], overrides: Overrides) -> dict[str, object]:
    """A learner's model was left in the cache. If it has gone from there, it is trained again."""
    request = project_request(about, overrides)
    weights = request.weights
    if request.spec.learns and weights is None:
        for description in (cache_root() / "models").glob(f"*/{DESCRIPTION}"):
            with suppress(InputError):
                if digest(read_description(description.parent).files) == about["weights"].get(
                    "model"
                ):
                    weights = description.parent
    return {**request.given, **({request.spec.roles.weights: weights} if weights else {})}


def _whole_table(folder: Path, species: Species, audio: Path | None) -> Dataset:
    try:
        dataset = load_data(folder / TABLE, species=species, audio=audio)
    except InputError as error:
        if str(error).startswith("No usable clip"):
            raise _lost(folder, "the first", 0) from error
        raise
    for first in dataset.skipped:
        raise _lost(folder, f"{first.id} ({first.reason})", len(dataset.skipped))
    return dataset


def _lost(folder: Path, first: str, count: int) -> InputError:
    which = f"{counted(count, 'clip')}, the first being {first}" if count else "its clips"
    return InputError(
        f"To become a project, {folder} needs the audio of {which}. Say where it is with "
        f"`bioembed project relocate {folder} --audio DIR`, or delete rows from {TABLE}."
    )


def _as_given(item: Item) -> Item:
    """Without the columns that `cluster` added."""
    extra = dict(item.clip.extra)
    extra.pop("confidence", None)
    label = extra.pop("given_label", None) or None
    return Item(replace(item.clip, label=label, extra=extra, origin=""), item.audio)
