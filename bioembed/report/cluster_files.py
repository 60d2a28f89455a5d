"""The files that `cluster` writes, but for the report."""

import io
import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from bioembed._util.text import counted
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode
from bioembed.clustering.labels import NOISE
from bioembed.core.species import Species
from bioembed.project.exports import TABLE, TYPES
from bioembed.project.state import NOISE_NAME, REJECTED_NAME
from bioembed.repertoire.accumulation import repertoire_frames
from bioembed.repertoire.clusters import Clusters
from bioembed.report.cluster_methods import cluster_methods, write_methods
from bioembed.report.cluster_tables import sorted_together
from bioembed.report.figures import accumulation_figure, save_figure
from bioembed.tables.annotation_writer import own_in_raven, write_annotations
from bioembed.tables.manifest_frame import manifest_frame
from bioembed.tables.writer import write_csv, write_skipped, write_table

log = logging.getLogger("bioembed")

_MOST_TYPICAL_FILES = 1000
_LONGEST_STEM = 40


def write_clusters(found: Clusters, export_id: str, folder: Path) -> None:
    marks = [export_id] * len(found.ids)
    write_table(folder / TABLE, found.manifest(noise=NOISE, export_id=marks))
    names = np.array([*found.names, NOISE_NAME], dtype=object)[found.clusters]
    texts = np.where(found.rejected, REJECTED_NAME, names).tolist()
    facts = {name: found.table[name] for name in ("individual", "event", "site")}
    measures = {
        "Confidence": found.confidence.astype(float).round(3),
        **{name.title(): column for name, column in facts.items() if column.notna().any()},
    }
    last = {"Export ID": marks, "Checked": found.checked, "Clip ID": found.ids}
    measures |= {**own_in_raven(found.table, [*measures, *last, "reviewer"]), **last}
    write_annotations(folder, found.table, texts, measures, Species(**found.about["species"]))
    _write_types(found, export_id, folder)
    _write_typical(found, folder)
    _write_repertoires(found, folder)
    write_methods(cluster_methods(found), folder)
    write_skipped(folder, found.skipped)


def _write_types(found: Clusters, export_id: str, folder: Path) -> None:
    sizes, confirmed = (
        np.bincount(clusters + 1, minlength=len(found.names) + 1)[1:]
        for clusters in (found.clusters, found.clusters[found.confirmed])
    )
    stability = [None if each is None else round(each, 3) for each in found.stability]
    write_csv(
        folder / TYPES,
        ["cluster", "clips", "confirmed", "stability", "note", "export_id"],
        zip(
            found.names,
            sizes,
            confirmed,
            stability,
            found.notes,
            [export_id] * len(sizes),
            strict=True,
        ),
    )


def _write_typical(found: Clusters, folder: Path) -> None:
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
        name, audio = f"typical/{stems[cluster]}-{rank}.wav", found.items[index].audio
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
    places = [place for *_, place in entries]
    first = {
        "cluster": [found.names[cluster] for cluster, *_ in entries],
        "clips": [sizes[cluster] for cluster, *_ in entries],
        "rank": [rank for _, rank, _ in entries],
        "id": [found.clips[place].id for place in places],
        "file": [files.get(place) for place in places],
    }
    last = {"clip_id": [found.ids[place] for place in places]}
    frame = manifest_frame(found.table.iloc[places], first, last, label=found.label_heading)
    write_table(folder / "typical.csv", frame)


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
    for name, table in repertoire_frames(found.repertoires).items():
        write_table(folder / name, table)
    write_accumulation(found, folder)


def write_accumulation(found: Clusters, folder: Path) -> Path:
    figure = accumulation_figure(found.repertoires)
    reading = (
        "Sorted together, so misplaced songs add types: use --per-individual."
        if sorted_together(found)
        else "A rising end needs more songs."
    )
    title = f"Repertoires{' of SIMULATED birds' * found.about['simulated']}\n{reading}"
    figure.axes[0].set_title(title, size="medium")
    save_figure(figure, path := folder / "accumulation.png")
    return path
