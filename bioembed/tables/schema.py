"""The columns of the clip table: each one's name, type, other tools' headings and parser."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Literal

from bioembed.tables import parsers

Headings = Mapping[str, Sequence[str]]

# The user's own columns stand in the table under this prefix, so that none can meet one of ours.
OWN = "own:"


@dataclass(frozen=True)
class Column:
    """`headings` are as `key` writes them, the likeliest first.

    A column with no `parse` is a field of `Clip`, which a reader takes out of the user's table.
    One with `parse` is read from the user's own columns, and those stay as they were written.
    """

    type: Literal["text", "number", "whole", "object"]
    headings: tuple[str, ...] = ()
    parse: Callable[[Sequence[str], str], Sequence[object]] | None = None


@lru_cache(maxsize=4096)
def key(heading: str) -> str:
    """A heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def _spelt(*parts: str) -> tuple[str, ...]:
    """Every heading that joins one choice from each part. Bars divide the choices."""
    return tuple(map("".join, product(*(part.split("|") for part in parts))))


def _times(words: str) -> tuple[str, ...]:
    return _spelt(words, "|time", "s||sec|secs|seconds|ms")


def _edge(words: str, limit: str) -> Column:
    """A bare `fmin` is left out: Kaleidoscope has one in kHz, which is a measure and no box."""
    named = (*_spelt(words, "freq|frequency|f"), *_spelt("freq|frequency|f", words))
    headings = (
        *_spelt("|".join(named), "hz||khz"),
        *_spelt(f"{words}|f{limit}|freq{limit}", "hz|khz"),
        *_spelt(f"{limit}|{limit}imum", "freq|frequency", "hz|khz"),
    )
    return Column("number", headings, parsers.upper_hertz if limit == "max" else parsers.hertz)


def _angle(words: str) -> Column:
    headings = _spelt("|decimal|gps", words, "|dd|deg|degrees|wgs84")
    return Column("number", headings, parsers.degrees)


def _axis(words: str) -> Column:
    return Column("number", _spelt("|utm", words, "|coord|coordinate", "|m"), parsers.numbers)


_FILES = "path|file|filename|filepath|relpath|audio|audiofile|audiopath|wav|wavfile|soundfile"
_WHO = "birdname|maleid|ring|ringnumber|singer"
_LABELS = "label|labels|type|songtype|calltype|syllabletype|syllable|class|classid|annotation"

COLUMNS: Mapping[str, Column] = {
    "path": Column("object", _spelt(f"{_FILES}|soundfiles|recording|clip")),
    "member": Column("text"),
    "name": Column("text"),
    "onset_s": Column("number", _times("onset|start|begin")),
    "offset_s": Column("number", _times("offset|end|stop")),
    "channel": Column("whole", ("channel",)),
    "band_hz": Column("object"),
    "individual": Column(
        "text", (*_spelt("individual|bird|animal|subject|caller", "|id"), *_spelt(_WHO))
    ),
    "label": Column("text", _spelt(_LABELS)),
    "split": Column("text", ("split", "datasplit")),
    "event": Column("text", ("event", "eventid")),
    "site": Column("text", ("site", "siteid")),
    "origin": Column("text"),
    # Where its samples are, once its file has been opened.
    "audio": Column("object"),
    # The box that was drawn, at the speed at which the file plays. `band_hz` is what is heard.
    "low_hz": _edge("low|lower|bottom", "min"),
    "high_hz": _edge("high|upper|top", "max"),
    # Without such a column, it is the file of a clip that is an interval.
    "recording": Column("text", ("recording", "givenrecording"), parsers.texts),
    "date": Column("text", ("date", "datetime", "timestamp", "day"), parsers.days),
    "latitude": _angle("lat|latitude"),
    "longitude": _angle("lon|long|lng|longitude"),
    "x": _axis("x|easting"),
    "y": _axis("y|northing"),
    "bout": Column("text", ("bout", "boutid"), parsers.texts),
    # The `clip_id` of what `segment --unit note` found the note in.
    "parent": Column("text", ("parent", "parentid"), parsers.texts),
    "recorder": Column(
        "text", _spelt("recorder|device|aru|microphone|serial", "|id|name|number"), parsers.texts
    ),
    # A detector's.
    "score": Column(
        "number", _spelt("confidence|conf|score|probability|prob|matchratio"), parsers.shares
    ),
}
FIELDS = tuple(name for name, column in COLUMNS.items() if not column.parse and name != "audio")
TEXT_FIELDS = ("individual", "label", "split", "event", "site")

# What a reader seeks in a header. A duration stands in for one end of an interval.
HEADINGS: Headings = {
    **{name: COLUMNS[name].headings for name in ("path", "individual", "label")},
    **{name: COLUMNS[name].headings for name in ("onset_s", "offset_s")},
    "duration_s": _times("duration"),
    **{name: COLUMNS[name].headings for name in ("channel", "split", "event", "site")},
}
# These count only where no heading above does. Praat's tables have them.
LESSER_HEADINGS: Headings = {
    "onset_s": ("tmin", "xmin", "tstart"),
    "offset_s": ("tmax", "xmax", "tend"),
    "duration_s": ("dur", "durs", "lengths"),
}
