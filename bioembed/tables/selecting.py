"""Which of the rows that were read become clips, and in which band they are heard."""

import logging

import numpy as np
import pandas as pd

from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.tables.clip_table import origin_of, readable, values_of

log = logging.getLogger("bioembed")

Box = tuple[float, float]

# Boxes are two sounds at once if they share this much of the shorter one's time, and less than
# this much of their joint band.
_SHARED_TIME = 0.25
_SHARED_BAND = 0.5


def confident(table: pd.DataFrame, least: float) -> pd.DataFrame:
    """What falls below is the user's choice, so it is counted and not listed as skipped."""
    scores = readable(table, "score")
    if scores.isna().all():
        raise InputError(
            "--min-confidence needs a column such as 'Confidence' or 'Score', and no row has "
            "one. Drop the flag."
        )
    if (low := scores < least).all():
        raise InputError(
            f"No row has a confidence of {least:g}; the highest is {scores.max():g}. "
            "Lower --min-confidence."
        )
    log.info(
        "Leaving out %d of %s, whose confidence is below %g.",
        *(low.sum(), counted(int(scores.count()), "detection"), least),
    )
    return table[~low].reset_index(drop=True)


def boxes_of(table: pd.DataFrame) -> list[Box | None]:
    """The frequencies between which each clip is drawn."""
    edges = zip(values_of(table["low_hz"]), values_of(table["high_hz"]), strict=True)
    return [None if low is None else (low, high) for low, high in edges]


def in_own_bands(table: pd.DataFrame, *, asked: bool) -> pd.DataFrame:
    """Each clip heard within its box: if `asked`, or if boxes mark two sounds at one time.

    Then all are, since a type would be cut in two if only some of its clips were.
    """
    if not asked:
        if (row := _first_of_two_at_once(table)) is None:
            return table
        log.info(
            "Boxes in different bands overlap in time, as at %s, so each clip is heard only "
            "within its box. --no-own-bands cuts them in time alone.",
            origin_of(table, row),
        )
    for edge in ("low_hz", "high_hz"):
        readable(table, edge)
    bands = table["band_hz"].fillna(pd.Series(boxes_of(table), table.index, dtype=object))
    if len(table) and bands.isna().all():
        raise InputError(
            "--own-bands needs columns such as 'Low Freq (Hz)' and 'High Freq (Hz)', and no row "
            "has them. Drop the flag."
        )
    if whole := int(bands.isna().sum()):
        log.warning(
            "No band is given for %s, so all frequencies are heard there. The first is %s.",
            *(counted(whole, "clip"), origin_of(table, int(bands.isna().argmax()))),
        )
    return table.assign(band_hz=bands)


def _first_of_two_at_once(table: pd.DataFrame) -> int | None:
    edges = ["onset_s", "offset_s", "low_hz", "high_hz"]
    boxed = table[table["band_hz"].isna()].dropna(subset=edges).sort_values("onset_s")
    files = [boxed["path"].map(str), boxed["member"], boxed["channel"]]
    for _, boxes in boxed[edges].groupby(files, dropna=False):
        onset, offset, low, high = boxes.to_numpy().T
        ends = np.asarray(np.searchsorted(onset, offset))
        for one in np.flatnonzero(ends > np.arange(len(ends)) + 1).tolist():
            rest = slice(one + 1, ends[one])
            shorter = np.minimum(offset[rest] - onset[rest], offset[one] - onset[one])
            together = np.minimum(offset[rest], offset[one]) - onset[rest] > _SHARED_TIME * shorter
            shared = np.minimum(high[rest], high[one]) - np.maximum(low[rest], low[one])
            joint = np.maximum(high[rest], high[one]) - np.minimum(low[rest], low[one])
            if (together & (shared < _SHARED_BAND * joint)).any():
                return int(boxes.index[one])
    return None
