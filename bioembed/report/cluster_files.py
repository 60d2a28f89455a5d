"""The files that `cluster` writes, but for the report."""

import io
import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import soundfile

from bioembed._util.files import write_csv
from bioembed._util.output import Output
from bioembed._util.text import counted, spreadsheet_text
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode
from bioembed.clustering.labels import NOISE
from bioembed.core.species import Species
from bioembed.project.as_data import is_project
from bioembed.project.schema import EXPORTS_FORMAT, EXPORTS_RECORD
from bioembed.repertoire.clusters import Clusters
from bioembed.report.bench_files import remove_report
from bioembed.report.cluster_methods import cluster_methods, write_methods
from bioembed.report.cluster_tables import sorted_together
from bioembed.report.figures import accumulation_figure, save_figure
from bioembed.report.measure_tables import repertoire_tables, write_table
from bioembed.tables.clips import Item
from bioembed.tables.writers import write_annotations, write_manifest, write_skipped

log = logging.getLogger("bioembed")

TABLE = "clusters.csv"
_FOLDERS = ("raven", "audacity", "typical")
_MOST_TYPICAL_FILES = 1000
_LONGEST_STEM = 40


def exports_of(folder: Path) -> Output:
    remedy = "Choose another --out, or move it away."
    if is_project(folder):
        remedy = "`bioembed project import` takes its changes into the project. Or move it away."
    return Output(folder, EXPORTS_RECORD, EXPORTS_FORMAT, (TABLE, *_FOLDERS), remedy)


def check_folder(folder: Path) -> None:
    exports_of(folder).check()


def write_clusters(
    found: Clusters,
    items: Sequence[Item],
    species: Species,
    folder: Path,
    commit: Callable[[], object],
) -> None:
    """`commit` stores what the files show. They are replaced only if it succeeds."""
    names = [NOISE if each == NOISE else found.names[each] for each in found.clusters]
    confidence = found.confidence.astype(float).round(3).tolist()
    checked = np.select([found.rejected, found.confirmed], ["rejected", "confirmed"], "").tolist()
    # The manifest reader takes `cluster` as the label, so any label of the data's steps aside.
    columns: dict[str, Sequence[object]] = {"cluster": names, "confidence": confidence}
    given = [item.clip.label for item in items]
    given_before = any("given_label" in item.clip.extra for item in items)
    if any(given) and not (found.about["kept_labels"] or given_before):
        columns["given_label"] = given
    unlabelled = [replace(item, clip=replace(item.clip, label=None)) for item in items]
    texts = [
        "rejected" if state == "rejected" else "noise" if name == NOISE else str(name)
        for name, state in zip(names, checked, strict=True)
    ]
    measures: dict[str, Sequence[object]] = {"Confidence": confidence}
    for field in ("individual", "event", "site"):
        if any(values := [getattr(item.clip, field) or "" for item in items]):
            measures[field.title()] = list(map(spreadsheet_text, values))
    measures |= {"Checked": checked, "Clip ID": found.ids}
    record = {**found.about, "skipped": [asdict(entry) for entry in found.skipped]}
    with exports_of(folder).writing(record, commit) as scratch:
        write_manifest(
            scratch / TABLE, unlabelled, columns, {"checked": checked, "clip_id": found.ids}
        )
        write_annotations(scratch, items, texts, measures, species)
        _write_types(found, scratch)
        _write_typical(found, items, scratch)
        _write_repertoires(found, scratch)
        write_methods(cluster_methods(found), scratch)
        write_skipped(scratch, found.skipped)
    remove_report(folder, "cluster")


def _write_types(found: Clusters, folder: Path) -> None:
    sizes, confirmed = (
        np.bincount(clusters + 1, minlength=len(found.names) + 1)[1:]
        for clusters in (found.clusters, found.clusters[found.confirmed])
    )
    stability = [None if each is None else round(each, 3) for each in found.stability]
    write_csv(
        folder / "types.csv",
        ["cluster", "clips", "confirmed", "stability", "note"],
        zip(found.names, sizes, confirmed, stability, found.notes, strict=True),
    )


def _write_typical(found: Clusters, items: Sequence[Item], folder: Path) -> None:
    """Every cluster's first clip is cut out before any cluster's second."""
    sizes = np.bincount(found.clusters + 1)[1:]
    entries = [
        (cluster, rank, index)
        for cluster, typical in enumerate(found.typical)
        for rank, index in enumerate(typical, 1)
    ]
    files, unreadable, stems = {}, [], _file_stems(found.names)
    (folder / "typical").mkdir()
    wanted = sorted(entries, key=lambda entry: (entry[1], -sizes[entry[0]]))
    for cluster, rank, index in wanted[:_MOST_TYPICAL_FILES]:
        name, audio = f"typical/{stems[cluster]}-{rank}.wav", items[index].audio
        try:
            (folder / name).write_bytes(_wav(audio))
            files[index] = name
        except UnusableAudio as problem:
            unreadable.append(f"{audio.path}: {problem}")
    if unreadable:
        log.warning(
            "typical/ lacks %s whose audio has moved or changed, the first being %s. "
            "`bioembed project relocate` finds recordings again.",
            *(counted(len(unreadable), "clip"), unreadable[0]),
        )
    rows = (
        (found.names[cluster], sizes[cluster], rank, items[n].clip.id, files.get(n), found.ids[n])
        for cluster, rank, n in entries
    )
    write_csv(folder / "typical.csv", ["cluster", "clips", "rank", "id", "file", "clip_id"], rows)


def _wav(audio: Audio) -> bytes:
    """Made in memory, because libsndfile does not say why a write has failed."""
    waveform, stream = decode(audio), io.BytesIO()
    scaled = waveform * (0.9 / np.abs(waveform).max())
    soundfile.write(stream, scaled, audio.sample_rate, "PCM_16", format="WAV")
    return stream.getvalue()


def _file_stems(names: Sequence[str]) -> list[str]:
    """As much of each name as any file system takes. Numbers are padded, so that they sort."""
    width = max((len(name) for name in names if name.isdecimal()), default=0)
    plain = (re.sub(r"\W", "_", name)[:_LONGEST_STEM] for name in names)
    stems = [stem.zfill(width) if stem.isdecimal() else stem for stem in plain]
    uses = Counter(stem.casefold() for stem in stems)
    return [stem + f" ({n})" * (uses[stem.casefold()] > 1) for n, stem in enumerate(stems)]


def _write_repertoires(found: Clusters, folder: Path) -> None:
    for table in repertoire_tables(found.repertoires):
        write_table(table, folder)
    figure = accumulation_figure(found.repertoires)
    reading = (
        "Sorted together, so misplaced songs add types: use --per-individual."
        if sorted_together(found)
        else "A rising end needs more songs."
    )
    title = f"Repertoires{' of SIMULATED birds' * found.about['simulated']}\n{reading}"
    figure.axes[0].set_title(title, size="medium")
    save_figure(figure, folder / "accumulation.png")
