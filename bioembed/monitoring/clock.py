"""The clock time at which each recording starts. No time zone is ever guessed."""

import logging
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import pandas as pd
from dateutil import parser

from bioembed._util.text import counted
from bioembed.audio.metadata import metadata_of
from bioembed.errors import InputError
from bioembed.tables import parsers
from bioembed.tables.cells import texts_of
from bioembed.tables.clip_table import origin_of, own_columns
from bioembed.tables.readers.numbers import is_missing
from bioembed.tables.schema import key

log = logging.getLogger("bioembed")

CLOCK_TIME = "clock_time"
# The likeliest first. One that holds only a time of day goes with the column of dates.
_SURELY_TIMES = "clocktime", "recordingstart", "startdatetime", "datetime", "timestamp"
_HEADINGS = *_SURELY_TIMES, "recordedat", "start", "starttime", "time", "timeofday", "date"
_TIME = re.compile(
    r"(?P<day>.*?)[T, _]*(?<![\d:+-])"
    r"(?P<time>\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?|(?<=\d{8}[T_ ])\d{6})"
    r" ?(?P<zone>Z|(?:UTC|GMT)?[+-]\d\d?(:?\d\d)?|[A-Z]{3,4})?",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT|Z)?(?:([+-])(\d\d?):?(\d\d)?)?", re.IGNORECASE)


def zone_named(name: str) -> tzinfo:
    with suppress(ValueError, ZoneInfoNotFoundError, OSError):
        return _offset(name) or ZoneInfo(name)
    raise InputError(f"The time zone '{name}' is unknown. Write one as Europe/London or UTC-5.")


def recording_facts(searched: pd.DataFrame, zone: tzinfo | None) -> pd.DataFrame:
    """For each row: its `start`, or None, and its `recorder`, `latitude` and `longitude`.

    The user's columns come before what the file says.

    zone: times that state none are taken to be in it, and the others are converted to it.
    """
    files = {(audio.path, audio.member): audio for audio in searched["audio"]}
    said = {file: metadata_of(audio) for file, audio in files.items()}
    rows = []
    for audio, (given, of_row) in zip(searched["audio"], _given(searched), strict=True):
        own = said[audio.path, audio.member]
        if (start := given or own.start) and zone:
            start = start.astimezone(zone) if start.tzinfo else start.replace(tzinfo=zone)
        if start and not (given and of_row):
            start = later(start, audio.start / audio.sample_rate)
        rows.append((start, own.recorder, *(own.place or (None, None))))
    facts = pd.DataFrame(
        rows, searched.index, ["start", "recorder", "latitude", "longitude"], object
    )
    _warn_of_doubts(facts["start"])
    known = {
        name: searched[name].astype(object).combine_first(facts[name]) for name in facts.columns[1:]
    }
    return facts.assign(**known).astype({"latitude": float, "longitude": float})


def later(moment: datetime, seconds: float) -> datetime:
    """Also across a change to summer time."""
    if moment.tzinfo is None:
        return moment + timedelta(seconds=seconds)
    return (moment.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(moment.tzinfo)


def _given(table: pd.DataFrame) -> list[tuple[datetime | None, bool]]:
    """Each row's moment, and whether it is of the row's own onset and not of its file's start."""
    own = {key(heading): (heading, column) for heading, column in own_columns(table).items()}
    for name in filter(own.__contains__, _HEADINGS):
        heading, cells = own[name][0], [cell.strip() for cell in texts_of(own[name][1])]
        if not any(map(_TIME.fullmatch, cells)):
            if name in _SURELY_TIMES and (
                cell := next((c for c in cells if not is_missing(c)), "")
            ):
                log.warning(
                    "%s is '%s', with no time of day, so that column gives no clock times. Write "
                    "them as 2024-05-31 05:30.",
                    *(heading, cell),
                )
            continue
        try:
            moments = pd.Series(_moments(cells, table["date"].tolist()), table.index, object)
        except parsers.BadCell as problem:
            where = origin_of(table, cells.index(problem.cell) if problem.cell in cells else 0)
            log.warning(
                "%s: %s is '%s', %s, so that column gives no clock times.",
                *(where, heading, problem.cell, problem),
            )
            continue
        files = [table["path"], table["member"]]
        differs = moments.groupby(files, dropna=False, sort=False).transform("nunique") > 1
        return list(zip(moments, differs | (name == key(CLOCK_TIME)), strict=True))
    return [(None, False)] * len(table)


def _moments(cells: list[str], dates: list[object]) -> list[datetime | None]:
    parts = {cell: _TIME.fullmatch(cell) for cell in cells if not is_missing(cell)}
    written = [*{each["day"] for each in parts.values() if each and each["day"]}]
    days = dict(zip(written, parsers.days(written, ""), strict=True))
    moments: list[datetime | None] = []
    for cell, date in zip(cells, dates, strict=True):
        found = parts.get(cell)
        day = days.get(found["day"], date) if found else None
        if not found or not isinstance(day, str):
            moments.append(None)
            continue
        if not re.fullmatch(r"\d{4}-\d\d-\d\d", day):
            raise parsers.BadCell(
                cell, "on a day that could be read in two ways (write 2024-05-31)"
            )
        try:
            moment = parser.parse(f"{day}T{found['time']}")
            moments.append(moment.replace(tzinfo=_offset(found["zone"] or "")))
        except ValueError:
            raise parsers.BadCell(cell, "which is no time of day") from None
    return moments


def _offset(text: str) -> tzinfo | None:
    """None for a name such as BST, which several zones have."""
    if not text or not (found := _OFFSET.fullmatch(text.replace(" ", ""))):
        return None
    sign, hours, minutes = found.groups("0")
    return timezone((-1 if sign == "-" else 1) * timedelta(hours=int(hours), minutes=int(minutes)))


def _warn_of_doubts(starts: pd.Series) -> None:
    known = starts.dropna()
    if 0 < len(known) < len(starts):
        log.warning(
            "The start of %s is unknown, so the tables of effort leave those out. A column "
            "'datetime' can give it.",
            counted(len(starts) - len(known), "recording"),
        )
    if len({start.tzinfo is None for start in known}) > 1:
        log.warning(
            "Only some recordings state their time zone, so hours are as each clock read. "
            "--timezone names that of the others, and converts the rest to it."
        )
