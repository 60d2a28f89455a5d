"""`cluster`: embed clips and sort them into types, with no labels."""

import logging
import math
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bioembed._util.arrays import Array, blocks, unit_rows
from bioembed._util.progress import progress
from bioembed._util.text import counted
from bioembed._util.version import __version__
from bioembed.clustering.centres import by_size, margins, typical_first
from bioembed.clustering.default import find_types
from bioembed.clustering.labels import NOISE, Labels, codes
from bioembed.core.embedder import EmbedderSpec
from bioembed.core.resources import Precision, Resources
from bioembed.data.clips import Clip, Dataset
from bioembed.data.load import Data, as_dataset
from bioembed.errors import InputError
from bioembed.models.request import Settings, single_request
from bioembed.repertoire.accumulation import repertoires
from bioembed.repertoire.clusters import Clusters
from bioembed.report.cluster_files import check_folder, write_clusters
from bioembed.report.cluster_page import write_cluster_report
from bioembed.workflows.embed import embed_dataset

log = logging.getLogger("bioembed")

_FEWEST_CLIPS = 6
_FEW_CLIPS = 50
_TYPICAL = 5


def cluster(
    data: Data,
    embedder: str | EmbedderSpec | None = None,
    *,
    options: Settings | None = None,
    per_individual: bool = False,
    merge: float = 1.0,
    keep_labels: bool = False,
    out: str | os.PathLike[str] | None = None,
    report: bool = True,
    seed: int = 0,
    device: str = "auto",
    jobs: int | None = None,
    precision: Precision = "auto",
    scheduler: str | None = None,
) -> Clusters:
    """Sort clips into types, and write the tables, clips and report to `out` if it is given.

    embedder: defaults to the species' own.
    per_individual: sort each individual's clips apart from the others'.
    merge: above 1 gives fewer clusters, below 1 more.
    keep_labels: take the data's labels as the clusters, as after correcting `clusters.csv`.
    """
    if embedder is not None:
        single_request(embedder, options)  # a misspelt name should not wait for the files to open
    if not 0 <= merge < math.inf:
        raise InputError(f"merge is {merge}. Give 0 or more; 1 is the default.")
    resources = Resources(device, jobs, precision, scheduler)
    if out is not None:
        check_folder(Path(out))
    dataset = as_dataset(data)
    _check_enough(dataset.clips, dataset.source, per_individual, keep_labels)
    made = embed_dataset(dataset, embedder, options, seed, resources)
    clips = tuple(item.clip for item in made.items)
    _check_enough(clips, dataset.source, per_individual, keep_labels)
    unit = unit_rows(made.vectors, in_place=True)
    owners = codes([per_individual and clip.individual for clip in clips])
    groups = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners))[:-1])
    if keep_labels:
        clusters, names = _labelled(clips, dataset)
    else:
        clusters = _found(unit, groups, dataset, seed, per_individual, merge)
        names = [str(number) for number in range(clusters.max() + 1)]
    confidence = np.empty(len(clips), dtype=np.float32)
    for group in groups:
        confidence[group] = margins(_rows(unit, group), by_size(clusters[group]))
    found = Clusters(
        clips=clips,
        clusters=clusters,
        confidence=confidence,
        names=tuple(names),
        typical=tuple(tuple(each[:_TYPICAL].tolist()) for each in typical_first(unit, clusters)),
        repertoires=repertoires(clips, clusters),
        skipped=made.skipped,
        about={
            "bioembed": __version__,
            **made.about,
            "per_individual": per_individual,
            "merge": merge,
            "kept_labels": keep_labels,
            "seed": seed,
        },
    )
    if out is not None:
        write_clusters(found, made.items, dataset.species, Path(out))
        if report:
            write_cluster_report(found, made.items, unit, dataset, Path(out))
    return found


def _check_enough(
    clips: Sequence[Clip], source: str, per_individual: bool, keep_labels: bool
) -> None:
    if len(clips) < _FEWEST_CLIPS:
        raise InputError(
            f"Clustering needs at least {_FEWEST_CLIPS} usable clips, and {source} has "
            f"{len(clips)}. If these are long recordings, run `bioembed segment` on them first."
        )
    if per_individual and (unnamed := [clip for clip in clips if not clip.individual]):
        raise InputError(
            f"{unnamed[0].origin or unnamed[0].id} names no individual. Fill in an 'individual' "
            "column, lay the folder out as individual/clip.wav, or drop --per-individual."
        )
    if keep_labels and not any(clip.label for clip in clips):
        raise InputError(f"{source} has no labels to keep. Add some, or drop --keep-labels.")


def _found(
    unit: Array, groups: Sequence[Labels], data: Dataset, seed: int, one_bird: bool, merge: float
) -> Labels:
    """Numbers run on from one individual to the next, so that no two share a cluster."""
    if len(unit) < _FEW_CLIPS:
        log.warning("With only %s, rare types will be missed.", counted(len(unit), "clip"))
    mean = unit.mean(axis=0, dtype=np.float64).astype(np.float32)
    variance = sum(float(np.square(unit[part] - mean).sum()) for part in blocks(*unit.shape))
    variance /= len(unit)
    if variance < 1e-10:
        raise InputError(
            f"Every clip of {data.source} has the same vector. Check that the clips differ, "
            "or try another embedder."
        )
    clusters = np.full(len(unit), NOISE, dtype=np.intp)
    enough = [group for group in groups if len(group) >= _FEWEST_CLIPS]
    if too_few := len(groups) - len(enough):
        who = counted(too_few, "individual")
        log.warning("The clips of %s with fewer than %d are left as noise.", who, _FEWEST_CLIPS)
    with progress("Clustering", sum(map(len, enough))) as advance:
        for group in enough:
            rows = _rows(unit, group)
            own = find_types(
                rows, data.species, seed, variance=variance, one_bird=one_bird, merge=merge
            )
            clusters[group] = np.where(own == NOISE, NOISE, own + clusters.max() + 1)
            advance(len(group))
    return clusters


def _rows(unit: Array, group: Labels) -> Array:
    return unit if len(group) == len(unit) else unit[group]


def _labelled(clips: Sequence[Clip], data: Dataset) -> tuple[Labels, list[str]]:
    types = list(dict.fromkeys(data.type_of(clip) for clip in clips if clip.label))
    number = {type_: index for index, type_ in enumerate(types)}
    clusters = np.array([number.get(data.type_of(clip), NOISE) for clip in clips], dtype=np.intp)
    return clusters, data.type_names(types)
