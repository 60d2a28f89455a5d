"""Clips from an Audacity label track: start, end and text, parted by tabs."""

import re
from pathlib import Path

from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.grid import clean, read_text
from bioembed.tables.readers.numbers import Numbers

_TIME = r'"?-?[\d.,:]*\d(?:[eE][+-]?\d+)?"?'
_LABEL = re.compile(rf"\s*{_TIME} *\t *{_TIME} *(\t.*)?")
# Detectors add their confidence as a fourth column.
_SCORED = re.compile(r'([^\t]*)\t"?(-?[\d.,]*\d(?:[eE][+-]?\d+)?)"?')


def is_audacity(start: str) -> bool:
    """Whether a file that begins with this text is a label track. It has no row of headings."""
    for line in map(clean, start.splitlines()[:20]):
        if _LABEL.fullmatch(line):
            return True
        if "\t" in line and not re.match(r"[\d\\#]", line):
            return False
    return False


def read_audacity(path: Path, encoding: str | None = None) -> list[Clip | Skipped]:
    """The clips get the label file's own path, to be matched with audio by name."""
    rows: list[tuple[str, list[str], dict[str, str]]] = []
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        cells = [_unquoted(clean(cell)) for cell in line.strip().split("\t", 2)]
        if cells[0].startswith("\\") and rows:  # the frequencies of the label above
            rows[-1][2].update(zip(("Low Freq (Hz)", "High Freq (Hz)"), cells[1:], strict=False))
        elif any(cells) and not cells[0].startswith(("\\", "#")):
            extra = {}
            if scored := _SCORED.fullmatch(cells[-1] if len(cells) == 3 else ""):
                cells[2], extra["Confidence"] = _unquoted(clean(scored[1])), scored[2]
            rows.append((f"{path}, line {number}", [*cells, "", ""][:3], extra))
    numbers = Numbers(time for _, cells, _ in rows for time in cells[:2])
    return [_clip(path, *row, numbers) for row in rows]


def _clip(
    path: Path, where: str, cells: list[str], extra: dict[str, str], numbers: Numbers
) -> Clip | Skipped:
    if not re.search(r"\d", cells[0]) or not (cells[1] or cells[0][0].isdigit()):
        return Skipped(where, "not a label: it does not begin with a time")
    times = []
    for name, text in zip(("start", "end"), cells, strict=False):
        try:
            times.append(numbers.seconds(text))
        except ValueError as problem:
            raise InputError(
                f"{where}: the {name} is '{text}', {problem}. "
                "A label is its start, end and text, with tabs between."
            ) from None
    onset_s, offset_s = times
    if onset_s == offset_s:
        return Skipped(where, f"a point label at {onset_s:g} s, which has no length")
    label = cells[2] or None
    return Clip(
        path=path, onset_s=onset_s, offset_s=offset_s, label=label, extra=extra, origin=where
    )


def _unquoted(cell: str) -> str:
    """Audacity writes no quotes, but a spreadsheet that saves the file again may."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return quoted[1].replace('""', '"') if quoted else cell
