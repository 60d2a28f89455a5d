"""Write clips as a manifest, as Raven selection tables and as Audacity label tracks."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from bioembed._util.files import write_csv
from bioembed._util.text import spreadsheet_text
from bioembed.core.species import Species
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.schema import HEADINGS, TEXT_FIELDS, key

Columns = Mapping[str, Sequence[object]]

_RAVEN = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Begin Path", "File Offset (s)", "Annotation"),
)
# With these, a manifest would be taken for a Raven table.
_SUPERSEDED = frozenset({"selection", "view", "beginpath", "beginfile", "begintimes", "endtimes"})


def interval(item: Item) -> tuple[float, float]:
    """Seconds as the file plays, fine enough to find the same samples again."""
    audio = item.audio
    rate = audio.sample_rate // audio.expansion
    return round(audio.start / rate, 7), round(audio.stop / rate, 7)


def write_manifest(
    path: Path, items: Sequence[Item], added: Columns, last: Columns | None = None
) -> None:
    """Paths are absolute, so that a corrected copy may be saved anywhere."""
    clips = [item.clip for item in items]
    columns: dict[str, Sequence[object]] = {
        "path": [os.path.abspath(clip.path) for clip in clips],
        "onset_s": [_seconds(interval(item)[0]) for item in items],
        "offset_s": [_seconds(interval(item)[1]) for item in items],
        **added,
    }
    for field, heading in (*((f, f) for f in (*TEXT_FIELDS, "channel")), ("member", "zip_member")):
        if any(getattr(clip, field) for clip in clips):
            columns[heading] = [getattr(clip, field) for clip in clips]
    if any(clip.band_hz for clip in clips):
        columns["band_hz"] = [c.band_hz and "{:.10g} to {:.10g}".format(*c.band_hz) for c in clips]
    # A column that would be read as one of ours is renamed.
    reserved = {*map(key, [*columns, *(last or ())]), *chain(*HEADINGS.values())}
    for name in dict.fromkeys(name for clip in clips for name in clip.extra):
        if key(name) not in _SUPERSEDED:
            heading = name
            while key(heading) in reserved or heading in columns:
                heading = f"given_{heading}"
            columns[heading] = [clip.extra.get(name) for clip in clips]
    columns |= last or {}
    write_csv(path, list(columns), zip(*columns.values(), strict=True))


def with_given_labels(items: Sequence[Item]) -> list[Item]:
    """With the data's labels in a column that no reader takes for the table's own types."""
    clips = (
        replace(clip, label=None, extra={"given_label": clip.label, **clip.extra})
        if (clip := item.clip).label
        else clip
        for item in items
    )
    return [Item(clip, item.audio) for clip, item in zip(clips, items, strict=True)]


def write_skipped(folder: Path, skipped: Sequence[Skipped]) -> None:
    write_csv(folder / "skipped.csv", ["id", "reason"], ((s.id, s.reason) for s in skipped))


def write_annotations(
    folder: Path, items: Sequence[Item], texts: Sequence[str], measures: Columns, species: Species
) -> None:
    """Fill `raven/` and `audacity/` in a scratch folder with a file for each recording.

    Below them, folders are named as the recordings' own are.
    """
    of_recording = defaultdict(list)
    for index, item in enumerate(items):
        of_recording[Path(os.path.abspath(item.clip.path), item.clip.member or "")].append(index)
    for kind in ("raven", "audacity"):
        (folder / kind).mkdir()
    for recording, stem in _stems(list(of_recording)).items():
        table, labels = [[*_RAVEN, *measures]], []
        indices = sorted(of_recording[recording], key=lambda index: items[index].audio.start)
        for number, index in enumerate(indices, 1):
            audio, text = items[index].audio, texts[index]
            begin, end = map(_seconds, interval(items[index]))
            high_hz = min(species.fmax_hz, audio.sample_rate / 2)
            edges = audio.band_hz or (min(species.fmin_hz, high_hz), high_hz)
            band = [f"{hertz / audio.expansion:.1f}" for hertz in edges]
            view = str(number), "Spectrogram 1", str(audio.channel or 1)
            values = [str(column[index]) for column in measures.values()]
            annotation = spreadsheet_text(text)
            table.append([*view, begin, end, *band, str(recording), begin, annotation, *values])
            labels.append([begin, end, text])
        _write_tabs(folder / "raven" / f"{stem}.selections.txt", table)
        _write_tabs(folder / "audacity" / f"{stem}.txt", labels)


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


def _seconds(value: float) -> str:
    """Never with three decimals, which a reader could take for thousands."""
    text = f"{value:.7f}"
    return text[:-3] + text[-3:].rstrip("0")


def _write_tabs(path: Path, rows: Sequence[Sequence[str]]) -> None:
    flat = str.maketrans("\t\r\n", "   ")
    path.parent.mkdir(parents=True, exist_ok=True)
    text = "".join("\t".join(cell.translate(flat) for cell in row) + "\n" for row in rows)
    path.write_text(text, encoding="utf-8", errors="surrogateescape", newline="")
