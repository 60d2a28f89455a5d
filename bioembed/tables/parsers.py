"""A column of text cells as values. Each parser takes the distinct cells that are filled in."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

from dateutil import parser as dates

from bioembed.tables.readers.numbers import Numbers

_TIME_OF_DAY = re.compile(r"(T|[, ]+)\d{1,2}:\d\d.*|(?<=^\d{8})[T_ ]\d{4,6}.*")
_YEAR_LAST = re.compile(r"\d\d?([-/. ]) ?\d\d?\1 ?\d{4}")
_NUMBER = r"([-+\u2212]?[\d.,]+)"
_MOST_KILOHERTZ = 200
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}(\.\d+)?")
_ANGLE = re.compile(
    rf"([NSEW]?) *{_NUMBER} *(?:[°º˚d: ] *(?:{_NUMBER} *['\u2032\u2019:m ]? *"
    rf"""(?:{_NUMBER} *(?:["\u2033\u201d]|(?-i:s(?= *[NSEW]))|''|\u2019\u2019)?)?)?)? *([NSEW]?)""",
    re.IGNORECASE,
)


class BadCell(ValueError):
    """The cell that cannot be read, and the words that follow it in a message."""

    def __init__(self, cell: str, problem: object) -> None:
        super().__init__(str(problem))
        self.cell = cell


def texts(cells: Sequence[str], heading: str) -> list[str]:
    return list(cells)


def numbers(cells: Sequence[str], heading: str) -> list[float]:
    reader = Numbers(cells)
    return [_read(reader, cell, cell) for cell in cells]


def shares(cells: Sequence[str], heading: str) -> list[float]:
    """Numbers, of which those with a per cent sign are hundredths."""
    bare = [cell.removesuffix("%").strip() for cell in cells]
    reader = Numbers(bare)
    return [
        _read(reader, text, cell) / (100 if cell.endswith("%") else 1)
        for text, cell in zip(bare, cells, strict=True)
    ]


def hertz(cells: Sequence[str], heading: str) -> list[float]:
    """warbleR's `bottom.freq` and `top.freq` are in kHz, as is any heading that says so.

    A cell with no digit, such as `?`, says only that its clip has no box.
    """
    unit = 1000 if "khz" in heading or heading in ("bottomfreq", "topfreq") else 1
    bare = [re.sub(r"(?i) *hz$", "", cell) if unit == 1 else cell for cell in cells]
    # In hertz, the comma of 1,500 sets thousands apart unless another cell shows it to be decimal.
    if unit == 1 and all(_THOUSANDS.fullmatch(text) for text in bare if "," in text):
        bare = [text.replace(",", "") for text in bare]
    reader = Numbers(bare)
    return [
        round(_read(reader, text, cell) * unit, 3) if re.search(r"\d", text) else math.nan
        for text, cell in zip(bare, cells, strict=True)
    ]


def upper_hertz(cells: Sequence[str], heading: str) -> list[float]:
    """The same for the tops of boxes, which are not all so low unless the unit is kHz."""
    values = hertz(cells, heading)
    given = {cell: value for cell, value in zip(cells, values, strict=True) if value > 0}
    said = "hz" in heading or heading == "topfreq" or any("hz" in c.casefold() for c in cells)
    if given and not said and max(given.values()) < _MOST_KILOHERTZ:
        raise BadCell(next(iter(given)), "in Hz or in kHz. End both headings in (Hz) or (kHz)")
    return values


def degrees(cells: Sequence[str], heading: str) -> list[float]:
    """Decimal degrees, or degrees with minutes and seconds, with a sign or a hemisphere."""
    angles = [_ANGLE.fullmatch(cell) for cell in cells]
    reader = Numbers(part for angle in angles if angle for part in angle.groups("")[1:4])
    found = []
    for cell, angle in zip(cells, angles, strict=True):
        if angle is None:
            found.append(_read(reader, cell, cell))
            continue
        before, *written, after = angle.groups("")
        whole, minutes, seconds = (_read(reader, part or "0", cell) for part in written)
        if not (0 <= minutes < 60 and 0 <= seconds < 60) or (written[1] and whole % 1):
            raise BadCell(cell, "which is no angle. Write decimal degrees, such as -1.335")
        negative = math.copysign(1, whole) < 0 or (before or after).upper() in ("S", "W")
        found.append((abs(whole) + minutes / 60 + seconds / 3600) * (-1 if negative else 1))
    return found


def days(cells: Sequence[str], heading: str) -> list[str]:
    """ISO dates where every one is certain. Otherwise one spelling still tells the days apart."""
    written = [_TIME_OF_DAY.sub("", cell).casefold() for cell in cells]
    spellings = defaultdict(list)
    for text in dict.fromkeys(text for text in written if re.search(r"\d", text)):
        shape = re.sub(r"[^\W\d]+", "a", re.sub(r"(?<!\d)\d\d?(?!\d)", "0", text))
        spellings[re.sub(r"\d", "0", shape)].append(text)
    certain = {text: day for alike in spellings.values() for text, day in _dates(alike).items()}
    if len(certain) == sum(map(len, spellings.values())):
        return [certain[text].isoformat() if text in certain else text for text in written]
    if len(spellings) > 1:
        doubtful = next(alike[0] for alike in spellings.values() if alike[0] not in certain)
        other = next(alike[0] for alike in spellings.values() if doubtful not in alike)
        raise BadCell(
            cells[written.index(doubtful)],
            f"and the dates are written in more than one way, such as '{other}', so one day could "
            "pass for two. Write them all alike, as in 2024-05-31",
        )
    return [re.sub(r"(?<!\d)0(?=\d)", "", text) for text in written]


def _dates(alike: Sequence[str]) -> dict[str, date]:
    """Dates of one spelling. There are none unless all of them leave no doubt."""
    if _YEAR_LAST.fullmatch(alike[0]):
        readings = set()
        for layout in ("%d %m %Y", "%m %d %Y"):
            with suppress(ValueError):
                parts = (" ".join(re.findall(r"\d+", text)) for text in alike)
                readings.add(tuple(datetime.strptime(each, layout).date() for each in parts))
        return dict(zip(alike, readings.pop(), strict=True)) if len(readings) == 1 else {}
    if not re.search(r"\d{4}", alike[0]):  # 03-04-05 could begin with the year
        return {}
    with suppress(ValueError, OverflowError):
        # What a text leaves out is taken from the default, so two defaults show any gap.
        first, second = (
            [dates.parse(text, default=default, ignoretz=True).date() for text in alike]
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        if first == second:
            return dict(zip(alike, first, strict=True))
    return {}


def _read(reader: Numbers, text: str, cell: str) -> float:
    try:
        return reader.read(text)
    except ValueError as problem:
        raise BadCell(cell, problem) from None
