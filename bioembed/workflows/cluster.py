"""`cluster`: embed clips and sort them into types, with no labels."""

import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal, cast, get_args

import numpy as np

from bioembed._util.arrays import unit_rows
from bioembed._util.version import __version__
from bioembed.audio.waveforms import decoding_once
from bioembed.clustering.clip_hints import hints_of, without_background
from bioembed.clustering.density import PAPER
from bioembed.clustering.labels import NOISE, Labels
from bioembed.clustering.named import as_clusterer, settings_of
from bioembed.clustering.partition import FEWEST_CLIPS
from bioembed.clustering.protocol import Clusterer, Grouping
from bioembed.core.embedder import EmbedderLike
from bioembed.core.resources import Precision, Resources
from bioembed.embedding.given import Vectors, given_spec
from bioembed.embedding.model_folder import files_of
from bioembed.embedding.request import Settings, single_request
from bioembed.embedding.shared_fit import Fit
from bioembed.errors import InputError, unknown_name
from bioembed.project.as_data import is_project
from bioembed.project.creation import (
    NewProject,
    check_replaceable,
    create,
    first_state,
    report_written,
)
from bioembed.project.export_states import export_id
from bioembed.project.exports import REPORT, exports_of
from bioembed.project.fit import fit_record, with_fit
from bioembed.project.regrouping import check_merge
from bioembed.project.schema import project_folder
from bioembed.project.store import clip_ids
from bioembed.project.summary import summary
from bioembed.repertoire.clusters import About, Clusters
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Clip
from bioembed.tables.dataset import Dataset
from bioembed.tables.empty_recordings import empty_recordings
from bioembed.workflows.auto_species import (
    SPECIES_FILE,
    announce_species,
    at_rate,
    measured_unless_named,
    save_measured,
)
from bioembed.workflows.embed import embed_dataset
from bioembed.workflows.load_data import Data, Deferred, as_dataset
from bioembed.workflows.open_project import EXPORTER
from bioembed.workflows.record import run_record
from bioembed.workflows.sorting import (
    check_distinct,
    grouping_of,
    long_enough,
    without_zero_vectors,
)

log = logging.getLogger("bioembed")


def cluster(
    data: Data,
    embedder: EmbedderLike | None = None,
    *,
    options: Settings | None = None,
    vectors: Vectors | None = None,
    fit: Fit | None = None,
    clustering: Literal["default", "paper"] | Clusterer = "default",
    per_individual: bool = False,
    merge: float = 1.0,
    keep_labels: bool = False,
    keep_background: bool = False,
    out: str | os.PathLike[str] | None = None,
    report: bool = True,
    seed: int = 0,
    device: str = "auto",
    jobs: int | None = None,
    precision: Precision = "auto",
    scheduler: str | None = None,
) -> Clusters:
    """Sort clips into types, and make `out` a project with tables and a report if it is given.

    data: if it names no species, one is measured from the clips, as with `species="auto"`.
    embedder: a name or a function. It defaults to the species' own, which is `blend` unless its
        file names another.
    vectors: in place of an embedder, a file, array, DataFrame or `Embeddings` with a row for each
        clip. Rows go by their ids, or without any by the data's order.
    fit: `shared` gives the vectors the label-free fit that `blend` has of its own, and keeps it for
        later clips. That is the default, except with the paper's clustering.
    clustering: ours, UMAP with HDBSCAN as in the paper, or any `Clusterer`.
    per_individual: sort each individual's clips apart from the others'.
    merge: above 1 gives fewer clusters, below 1 more.
    keep_labels: take the data's labels as the clusters, as after correcting `clusters.csv`.
    keep_background: let clips of steady noise form types, as an insect's unbroken buzz should.
    """
    _check_choices(embedder, options, vectors, fit)
    check_merge(merge)
    resources = Resources(device, jobs, precision, scheduler)
    if out is not None:
        _check_not_the_data(data, Path(out))
        exports_of(Path(out), anew=True).check()
        check_replaceable(Path(out), keep_labels=keep_labels)
    with ExitStack() as keeping:
        keeping.enter_context(decoding_once())  # measuring a species decodes every clip
        whole = as_dataset(data)
        dataset = measured_unless_named(whole)
        if dataset.species_choice != "measured":
            keeping.close()
        if callable(embedder):  # it may count on the recordings' own rate, as in `embed`
            dataset = replace(dataset, species=at_rate(dataset.species, whole.species.sample_rate))
        if vectors is not None:
            embedder = given_spec(vectors, dataset)
        dataset = long_enough(dataset)
        _check_enough(dataset.clips, dataset.source, per_individual, keep_labels)
        clusterer = as_clusterer(clustering, merge, dataset.species)
        if clustering == "default" and settings_of(dataset.species) != PAPER:
            log.warning("The species' settings of HDBSCAN count only with --clustering paper.")
        announce_species(dataset)
        items, made, model = embed_dataset(dataset, embedder, options, seed, resources)
    items, made = without_zero_vectors(items, made)
    clips, table = tuple(item.clip for item in items), clip_table(items)
    _check_enough(clips, dataset.source, per_individual, keep_labels)
    if not keep_labels:
        check_distinct(made.vectors, dataset)  # the fit would make much of rounding errors
    fit = fit or ("none" if clustering == "paper" else "shared")
    rows, learnt = made.vectors, None
    if fit == "shared" and not model.request.spec.fits_every_clip:
        rows, learnt = with_fit(rows, True)
    fits_itself = model.request.spec.fits_every_clip and model.request.weights is None
    hints = hints_of(table, per_individual, unwhitened=learnt is None and not fits_itself)
    if keep_labels:
        clusters, names = label_types(clips, dataset)
        grouping = Grouping(clusters)
    else:
        grouping = grouping_of(rows, dataset, clusterer, seed, hints)
        if not keep_background:
            grouping = without_background(grouping, table, rows, dataset.species)
        names = [str(number) for number in range(grouping.clusters.max() + 1)]
    about = {
        "bioembed": __version__,
        **made.about,
        **fit_record(learnt),
        "data_citation": dataset.spec.citation if dataset.spec else "",
        "labels": dataset.labels,
        **run_record(dataset),
        "clustering": clustering if isinstance(clustering, str) else "custom",
        "clusterer": clusterer.describe(),
        "per_individual": per_individual,
        "merge": merge,
        "count_range": grouping.count_range and list(grouping.count_range),
        "kept_labels": keep_labels,
        "kept_background": keep_background,
        "unwhitened": hints.unwhitened,
        "seed": seed,
        "report": report,
        "skipped": [asdict(entry) for entry in made.skipped],
    }
    new = NewProject(
        ids=clip_ids(table["audio"]),
        table=table,
        unit=unit_rows(rows, in_place=True),
        state=first_state(grouping, names, kept_labels=keep_labels),
        hierarchy=grouping.hierarchy,
        about=cast(About, about),
        model={} if out is None else files_of(model),
        empty=empty_recordings(Path(dataset.source)),
        fit=learnt,
    )
    found = summary(new.state, new.ids, table, new.unit, new.about)
    if out is not None:
        _write(found, new, Path(out))
        save_measured(dataset, Path(out, SPECIES_FILE))
    return found


def _check_choices(
    embedder: EmbedderLike | None,
    options: Settings | None,
    vectors: Vectors | None,
    fit: Fit | None,
) -> None:
    """A misspelt name should not wait for the files to open."""
    if vectors is not None and (embedder is not None or options):
        raise InputError("--vectors takes the place of --embedder and --set. Drop those, or it.")
    if embedder is not None:
        single_request(embedder, options)
    if fit is not None and fit not in get_args(Fit):
        raise unknown_name("fit", fit, get_args(Fit))


def _write(found: Clusters, new: NewProject, folder: Path) -> None:
    output, report = exports_of(folder, anew=True), found.about["report"]
    outdated = () if report else (REPORT,)  # it would show another clustering
    with output.writing(found.about, lambda: create(folder, new), outdated=outdated) as scratch:
        EXPORTER.tables(found, export_id(new.state), scratch)
    if report:
        with output.writing() as scratch:
            EXPORTER.report(found, scratch)
        report_written(folder)


def _check_not_the_data(data: Data, out: Path) -> None:
    source = data.source if isinstance(data, Dataset | Deferred) else data
    if not isinstance(source, str | os.PathLike):
        return
    path = Path(source).expanduser()
    if (project_folder(path) or path).resolve() != out.resolve():
        return
    if is_project(out):
        raise InputError(
            f"{out} is both the data and --out. Choose another --out, or cluster its unconfirmed "
            "clips again with `bioembed project recluster`."
        )
    raise InputError(
        f"{out} is both the data and --out, so the next run would take this one's clips for "
        f"recordings. Choose a folder of its own, such as {out / 'project'}."
    )


def _check_enough(
    clips: Sequence[Clip], source: str, per_individual: bool, keep_labels: bool
) -> None:
    if len(clips) < FEWEST_CLIPS:
        raise InputError(
            f"Clustering needs at least {FEWEST_CLIPS} usable clips, and {source} has "
            f"{len(clips)}. If these are long recordings, run `bioembed segment` on them first."
        )
    if per_individual and (unnamed := [clip for clip in clips if not clip.individual]):
        raise InputError(
            f"{unnamed[0].origin or unnamed[0].id} names no individual. Fill in an 'individual' "
            "column, lay the folder out as individual/clip.wav, or drop --per-individual."
        )
    if keep_labels and not any(clip.label for clip in clips):
        raise InputError(f"{source} has no labels to keep. Add some, or drop --keep-labels.")


def label_types(clips: Sequence[Clip], data: Dataset) -> tuple[Labels, list[str]]:
    """A type's name is one line, as every table and label track needs it."""
    own = [(owner, " ".join(label.split())) for owner, label in map(data.type_of, clips)]
    types = list(dict.fromkeys(each for each in own if each[1]))
    number = {type_: index for index, type_ in enumerate(types)}
    clusters = np.array([number.get(each, NOISE) for each in own], dtype=np.intp)
    return clusters, [" ".join(name.split()) for name in data.type_names(types)]
