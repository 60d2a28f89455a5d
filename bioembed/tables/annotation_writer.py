"""Write clips as Raven selection tables and as Audacity label tracks."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bioembed.audio.excerpt import Audio
from bioembed.core.species import Species
from bioembed.tables.clip_table import own_columns, values_of
from bioembed.tables.manifest_frame import Columns, interval_of, unclashing
from bioembed.tables.readers.raven import RAVEN_HEADINGS
from bioembed.tables.schema import COLUMNS, key
from bioembed.tables.writer import open_for_text, seconds_text, tab_lines


def is_annotation(file: Path) -> bool:
    """Not so an editor's workspace, or notes in prose. A track with no labels is empty."""
    if file.suffix != ".txt":
        return False
    with file.open("rb") as stream:
        start = stream.read(2000).replace(b"\0", b"")  # as in UTF-16
    return not start.strip() or bool(re.search(rb"\d\t-?\d|Begin Time", start))


ANNOTATION_FOLDERS = {"raven": is_annotation, "audacity": is_annotation}


def write_annotations(
    folder: Path, table: pd.DataFrame, texts: Sequence[str], measures: Columns, species: Species
) -> None:
    """Fill `raven/` and `audacity/` in a scratch folder with a file for each recording.

    Below them, folders are named as the recordings' own are.
    """
    audios: list[Audio] = table["audio"].tolist()
    files = [Path(os.path.abspath(audio.path), audio.member or "") for audio in audios]
    times = np.array([[*map(seconds_text, interval_of(a))] for a in audios], object).reshape(-1, 2)
    drawn = zip(values_of(table["low_hz"]), values_of(table["high_hz"]), strict=True)
    boxes = [
        exported_box(audio, *edges, species) for audio, edges in zip(audios, drawn, strict=True)
    ]
    columns = {
        "View": ["Spectrogram 1"] * len(audios),
        "Channel": [audio.channel or 1 for audio in audios],
        "Begin Time (s)": times[:, 0],
        "End Time (s)": times[:, 1],
        "Low Freq (Hz)": [f"{low:.1f}" for low, _ in boxes],
        "High Freq (Hz)": [f"{high:.1f}" for _, high in boxes],
        "Begin Path": list(map(str, files)),
        "File Offset (s)": times[:, 0],
        "Annotation": texts,
        **measures,
    }
    raven = pd.DataFrame({name: pd.Series([*c], dtype=object) for name, c in columns.items()})
    # All at once, since a table for each of many recordings would take far longer.
    headings, *selections = tab_lines(raven, header=True)
    labels = tab_lines(raven[["Begin Time (s)", "End Time (s)", "Annotation"]], header=False)
    boxed = [
        a.band_hz is not None or b for a, b in zip(audios, table["low_hz"].notna(), strict=True)
    ]
    of_file: dict[Path, list[int]] = {file: [] for file in files}
    for row in sorted(range(len(audios)), key=lambda row: audios[row].start):
        of_file[files[row]].append(row)
    for kind in ANNOTATION_FOLDERS:
        (folder / kind).mkdir()
    for file, stem in _stems(list(of_file)).items():
        rows = of_file[file]
        numbered = (f"{number}\t{selections[row]}" for number, row in enumerate(rows, 1))
        _write(folder / "raven" / f"{stem}.selections.txt", [f"Selection\t{headings}", *numbered])
        track = []
        for row in rows:
            track.append(labels[row])
            # Audacity's own form. Only this tells two labels at one time apart.
            track += ["\\\t{:.1f}\t{:.1f}".format(*boxes[row])] * bool(boxed[row])
        _write(folder / "audacity" / f"{stem}.txt", track)


def own_in_raven(table: pd.DataFrame, ours: Iterable[str]) -> Columns:
    """The user's columns but those of the box. One that would be read as ours gets `given_`."""
    of_box = {*COLUMNS["low_hz"].headings, *COLUMNS["high_hz"].headings}
    own = {name: column for name, column in own_columns(table).items() if key(name) not in of_box}
    read = (name for names in RAVEN_HEADINGS.values() for name in names)
    return unclashing(own, {*map(key, ours), *read, "path", "cluster", "selecfile", "selec"})


def exported_box(
    audio: Audio, low: float | None, high: float | None, species: Species
) -> tuple[float, float]:
    """What is heard, else what was drawn, else the species' band, as the file plays.

    Raven refuses a box that reaches above half the sample rate.
    """
    if audio.band_hz or low is None or high is None:
        band = audio.band_hz or (species.fmin_hz, species.fmax_hz)
        low, high = (edge / audio.expansion for edge in band)
    ceiling = audio.sample_rate / audio.expansion / 2
    return min(low, ceiling), min(high, ceiling)


def _write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_for_text(path) as stream:
        stream.writelines(f"{line}\n" for line in lines)


def _stems(recordings: Sequence[Path]) -> dict[Path, str]:
    """Each path below the folder that they share. A suffix stays where only it tells two apart."""
    try:
        root = os.path.commonpath([path.parent for path in recordings]) if recordings else ""
        paths = [path.relative_to(root) for path in recordings]
    except ValueError:  # on several drives
        paths = [Path(path.drive.strip(":\\"), *path.parts[1:]) for path in recordings]
    stems = [str(path.with_suffix("")) for path in paths]
    if len({stem.casefold() for stem in stems}) < len(stems):
        stems = list(map(str, paths))
    return dict(zip(recordings, stems, strict=True))
