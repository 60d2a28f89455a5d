"""A clip table as users get it, in a CSV file or from `to_frame()`."""

import os
from collections.abc import Mapping, Set
from contextlib import suppress
from typing import Any

import pandas as pd

from bioembed.audio.excerpt import Audio
from bioembed.tables.cells import TEXT, inferred, is_as_read
from bioembed.tables.clip_table import own_columns, values_of
from bioembed.tables.schema import HEADINGS, TEXT_FIELDS, key

Columns = Mapping[str, Any]


def interval_of(audio: Audio) -> tuple[float, float]:
    """Seconds as the file plays, fine enough to find the same samples again."""
    rate = audio.sample_rate // audio.expansion
    return round(audio.start / rate, 7), round(audio.stop / rate, 7)


def manifest_frame(
    table: pd.DataFrame,
    first: Columns | None = None,
    last: Columns | None = None,
    *,
    label: str | None = "label",
) -> pd.DataFrame:
    """Each clip's place, a stage's `first` columns, the data's columns, and the stage's `last`.

    It can be read as a manifest. Paths are absolute, so that a copy may be saved anywhere.

    label: the heading of the data's labels, such as `given_label`, or None to leave them out.
    """
    table = table.reset_index(drop=True)
    times = pd.DataFrame(map(interval_of, table["audio"]), columns=["onset_s", "offset_s"])
    columns: dict[str, Any] = {
        "path": pd.Series(map(os.path.abspath, table["path"]), dtype=TEXT),
        **{name: times[name].astype(float) for name in ("onset_s", "offset_s")},
        **_plain(first),
    }
    own = own_columns(table)
    bands = [band and "{:.10g} to {:.10g}".format(*band) for band in values_of(table["band_hz"])]
    fields = {
        **({label: table["label"]} if label and label != "label" else {}),
        **{name: table[name] for name in TEXT_FIELDS if name != "label" or label == name},
        "channel": table["channel"],
        "zip_member": table["member"],
        "band_hz": pd.Series(bands, dtype=TEXT),
    }
    if label in own:  # the labels that the data had before it was first sorted
        del fields[label]
    columns |= {name: column for name, column in fields.items() if column.notna().any()}
    ours = set(map(key, [*columns, *(last or ())]))
    # A heading of the user's gives way only if it is one of ours, or would be read as one.
    absent = (names for field, names in HEADINGS.items() if field not in (*columns, "duration_s"))
    return pd.DataFrame(columns | unclashing(own, ours.union(*absent)) | _plain(last))


def unclashing(own: Columns, reserved: Set[str]) -> dict[str, Any]:
    """The user's columns, with `given_` before each heading whose `key` is reserved."""
    columns: dict[str, Any] = {}
    for name, column in own.items():
        heading = name
        while (
            key(heading) in reserved or heading in columns or (heading != name and heading in own)
        ):
            heading = f"given_{heading}"
        columns[heading] = column
    return columns


def typed(frame: pd.DataFrame) -> pd.DataFrame:
    """For `to_frame()`: the own columns that were read from a file get the type of their cells."""
    frame = frame.copy(deep=False)
    for name in frame:
        if is_as_read(frame[name]):
            frame[name] = inferred(frame[name])
        if frame[name].dtype == TEXT:
            with suppress(UnicodeError):  # pandas' usual type of text holds Unicode alone
                frame[name] = frame[name].astype("str")
    return frame


def _plain(columns: Columns | None) -> dict[str, pd.Series]:
    """By position, whatever their index. A stage's text is never taken for numbers."""
    plain = {}
    for name, values in (columns or {}).items():
        is_text = pd.api.types.infer_dtype(values) == "string"
        plain[name] = pd.Series(values, dtype=TEXT if is_text else None).reset_index(drop=True)
    return plain
