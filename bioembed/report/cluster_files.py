"""The files that `cluster` writes, but for the report."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import soundfile

from bioembed._util.files import write_csv
from bioembed._util.output import Output
from bioembed.clustering.labels import NOISE
from bioembed.core.species import Species
from bioembed.data.audio import UnusableAudio, decode
from bioembed.data.clips import Item
from bioembed.data.writers import write_annotations, write_manifest, write_skipped
from bioembed.repertoire.clusters import Clusters
from bioembed.report.bench_files import remove_report
from bioembed.report.cluster_tables import sorted_together
from bioembed.report.figures import accumulation_figure, save_figure

log = logging.getLogger("bioembed")

_FORMAT = 1
_TABLE = "clusters.csv"
_RECORD = "clusters.json"
_FOLDERS = ("raven", "audacity", "typical")
_MOST_TYPICAL_FILES = 1000


def _output(folder: Path) -> Output:
    return Output(folder, _RECORD, _FORMAT, guarded=(_TABLE, *_FOLDERS))


def check_folder(folder: Path) -> None:
    _output(folder).check()


def write_clusters(found: Clusters, items: Sequence[Item], species: Species, folder: Path) -> None:
    names = [NOISE if each == NOISE else found.names[each] for each in found.clusters]
    confidence = found.confidence.astype(float).round(3).tolist()
    # The manifest reader takes `cluster` as the label, so any label of the data's steps aside.
    columns: dict[str, Sequence[object]] = {"cluster": names, "confidence": confidence}
    given = [item.clip.label for item in items]
    given_before = any("given_label" in item.clip.extra for item in items)
    if any(given) and not (found.about["kept_labels"] or given_before):
        columns["given_label"] = given
    unlabelled = [replace(item, clip=replace(item.clip, label=None)) for item in items]
    texts = ["noise" if name == NOISE else str(name) for name in names]
    record = {**found.about, "skipped": [asdict(entry) for entry in found.skipped]}
    with _output(folder).writing(record) as scratch:
        write_manifest(scratch / _TABLE, unlabelled, columns)
        write_annotations(scratch, items, texts, {"Confidence": confidence}, species)
        _write_typical(found, items, scratch)
        _write_repertoires(found, scratch)
        write_skipped(scratch, found.skipped)
    remove_report(folder, "cluster")


def _write_typical(found: Clusters, items: Sequence[Item], folder: Path) -> None:
    """Every cluster's first clip is cut out before any cluster's second."""
    sizes = np.bincount(found.clusters + 1)[1:]
    entries = [
        (cluster, rank, index)
        for cluster, typical in enumerate(found.typical)
        for rank, index in enumerate(typical, 1)
    ]
    files = {}
    (folder / "typical").mkdir()
    wanted = sorted(entries, key=lambda entry: (entry[1], -sizes[entry[0]]))
    for cluster, rank, index in wanted[:_MOST_TYPICAL_FILES]:
        name, audio = f"typical/{_file_stem(found, cluster)}-{rank}.wav", items[index].audio
        try:
            waveform = decode(audio)
        except UnusableAudio as problem:
            log.warning("%s has changed since it was embedded: %s.", audio.path, problem)
            continue
        with (folder / name).open("wb") as stream:
            scaled = waveform * (0.9 / np.abs(waveform).max())
            soundfile.write(stream, scaled, audio.sample_rate, "PCM_16", format="WAV")
        files[index] = name
    write_csv(
        folder / "typical.csv",
        ["cluster", "clips", "rank", "id", "file"],
        (
            (found.names[cluster], sizes[cluster], rank, items[index].clip.id, files.get(index))
            for cluster, rank, index in entries
        ),
    )


def _file_stem(found: Clusters, cluster: int) -> str:
    """Labels can hold anything, so files go by number."""
    return f"{cluster:0{len(str(len(found.names) - 1))}d}"


def _write_repertoires(found: Clusters, folder: Path) -> None:
    header = ["individual", "clips", "songs", "noise", "types", "types_heard_once"]
    write_csv(
        folder / "repertoire.csv",
        [*header, "coverage"],
        (
            [*(getattr(each, name) for name in header), round(each.coverage, 3)]
            for each in found.repertoires
        ),
    )
    write_csv(
        folder / "accumulation.csv",
        ["individual", "songs", "types"],
        (
            (each.individual, songs, round(types, 3))
            for each in found.repertoires
            for songs, types in each.curve
        ),
    )
    figure = accumulation_figure(
        found.repertoires, simulated=found.about["simulated"], together=sorted_together(found)
    )
    save_figure(figure, folder / "accumulation.png")
