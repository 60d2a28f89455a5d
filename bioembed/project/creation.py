"""Start a project, or replace one that holds nobody's work."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bioembed._util.arrays import Array
from bioembed._util.files import read_versioned_json
from bioembed._util.text import counted
from bioembed.clustering.hierarchy import Hierarchy
from bioembed.clustering.protocol import Grouping
from bioembed.embedding.shared_fit import SharedFit
from bioembed.errors import InputError
from bioembed.project import export_states, schema
from bioembed.project.exports import mark_finished
from bioembed.project.fit import put_fit
from bioembed.project.log import history
from bioembed.project.recordings import keep_empty
from bioembed.project.state import State, StoredType
from bioembed.project.store import Store
from bioembed.repertoire.clusters import About
from bioembed.tables.empty_recordings import EmptyRecording


@dataclass(frozen=True, kw_only=True, eq=False)
class NewProject:
    """What a project starts from.

    unit: a vector of unit length for each row.
    about: the embedder, the species and the settings. model: the files that a learner fitted.
    empty: the recordings in which no clip was found.
    fit: what made `unit` of the embedder's own vectors, if anything did.
    """

    ids: Sequence[str]
    table: pd.DataFrame
    unit: Array
    state: State
    hierarchy: Hierarchy | None
    about: About
    model: Mapping[str, bytes]
    empty: Sequence[EmptyRecording] = ()
    fit: SharedFit | None = None


def check_replaceable(folder: Path, *, keep_labels: bool) -> None:
    record = folder / schema.EXPORTS_RECORD
    if schema.project_folder(folder):
        with closing(Store(folder)) as store, store.writing(anew=True):
            _check_replaceable(store, keep_labels)
    elif record.exists() and (folder / "clusters.csv").exists() and not keep_labels:
        about = read_versioned_json(record, "a new folder as --out", schema.EXPORTS_FORMAT)
        if about.get("kept_labels"):
            raise _holds_kept_labels(folder)


def create(folder: Path, new: NewProject) -> None:
    """In one transaction, so an earlier project stays whole until the new one is."""
    kept = new.about["kept_labels"]
    with closing(Store(folder)) as store, store.writing(anew=True):
        _check_replaceable(store, kept)
        fill(store, new)


def first_state(grouping: Grouping, names: Sequence[str], *, kept_labels: bool) -> State:
    stability = grouping.stability
    types = {
        number: StoredType(name, stability=None if stability is None else float(stability[number]))
        for number, name in enumerate(names)
    }
    # Labels that the user brought are a person's judgement already.
    return State(grouping.clusters.astype(np.int32), (grouping.clusters >= 0) & kept_labels, types)


def fill(store: Store, new: NewProject) -> None:
    store.clear()
    home = os.path.abspath(store.folder)
    store.put_meta(about=new.about, dimensions=new.unit.shape[1], home=home)
    store.append(new.ids, new.table, new.unit)
    keep_empty(store, new.empty)
    store.put_model(new.model)
    if new.fit is not None:
        put_fit(store, new.fit)
    if new.hierarchy is not None:
        store.put_array("leaves", new.hierarchy.leaves, "<i4")
        store.put_array("linkage", new.hierarchy.linkage, "<f8")
    store.put_state(new.state)
    store.put_meta(edition=store.revision)
    store.put_meta(exported={"revision": store.revision}, exporting=new.about["report"])
    export_states.save(store.database, new.state)
    store.forget()


def _holds_kept_labels(folder: Path) -> InputError:
    return InputError(
        f"{folder} holds labels that were kept with --keep-labels, and new clusters would replace "
        "them. Choose another --out."
    )


def _check_replaceable(store: Store, keep_labels: bool) -> None:
    if not store.holds_project():
        return
    schema.check_version(store.database, store.folder)
    if edits := sum(not edit.undone for edit in history(store)):
        raise InputError(
            f"{store.folder} is a project with {counted(edits, 'edit')}, which would be lost. "
            "Choose another --out, or keep them with `bioembed project recluster`."
        )
    if store.meta("about")["kept_labels"] and not keep_labels:
        raise _holds_kept_labels(store.folder)


def report_written(folder: Path) -> None:
    """Until then, whatever opens a new project writes its report."""
    with closing(Store(folder)) as store:
        mark_finished(store)
