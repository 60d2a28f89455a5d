"""Which of the rows that were read become clips, and in which band they are heard."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.numbers import Numbers, is_missing
from bioembed.tables.readers.table import key

log = logging.getLogger("bioembed")

Rows = Sequence[Clip | Skipped]

_CONFIDENCE = ("confidence", "conf", "score", "probability", "prob", "matchratio")
# The headings of a box's edges, and the hertz in their unit.
_BOXES = (
    *((f"lowfreq{unit}", f"highfreq{unit}", 1) for unit in ("hz", "", "uencyhz")),
    *((f"lowfreq{unit}", f"highfreq{unit}", 1000) for unit in ("khz", "uencykhz")),
    ("lowhz", "highhz", 1),
    ("fminhz", "fmaxhz", 1),
    ("bottomfreq", "topfreq", 1000),
)


def is_detection(clip: Clip) -> bool:
    """Whether a program scored it. Such programs write windows of one length, the last one too."""
    return any(key(name) in (*_CONFIDENCE, "top1dist") for name in clip.extra)


def confident(rows: Rows, least: float) -> Rows:
    """What falls below is the user's choice, so it is counted and not listed as skipped."""
    scores = [_confidence(row) if isinstance(row, Clip) else None for row in rows]
    known = [score for score in scores if score is not None]
    if not known:
        raise InputError(
            "--min-confidence needs a column such as 'Confidence' or 'Score', and no row has "
            "one. Drop the flag."
        )
    kept = [row for row, score in zip(rows, scores, strict=True) if score is None or score >= least]
    if not any(isinstance(row, Clip) for row in kept):
        raise InputError(
            f"No row has a confidence of {least:g}; the highest is {max(known):g}. "
            "Lower --min-confidence."
        )
    log.info(
        "Leaving out %d of %s, whose confidence is below %g.",
        *(len(rows) - len(kept), counted(len(known), "detection"), least),
    )
    return kept


def _confidence(clip: Clip) -> float | None:
    cells = {key(name): cell for name, cell in clip.extra.items()}
    text = next((cells[name] for name in _CONFIDENCE if name in cells), "")
    if is_missing(text):
        return None
    try:
        return _number(text.removesuffix("%").strip()) / (100 if text.endswith("%") else 1)
    except ValueError as problem:
        raise InputError(f"{clip.origin}: the confidence is '{text}', {problem}.") from None


def _number(text: str) -> float:
    return Numbers([text]).read(text)


def box_of(clip: Clip) -> tuple[float, float] | None:
    """The frequencies between which a table draws the clip."""
    cells = {key(name): cell for name, cell in clip.extra.items()}
    for low, high, hertz in _BOXES:
        if low in cells and high in cells:
            with suppress(ValueError):
                box = round(_number(cells[low]) * hertz, 3), round(_number(cells[high]) * hertz, 3)
                return box if 0 <= box[0] < box[1] else None
    return None


def in_own_bands(rows: Rows) -> Rows:
    banded = [
        replace(row, band_hz=row.band_hz or box_of(row)) if isinstance(row, Clip) else row
        for row in rows
    ]
    clips = [row for row in banded if isinstance(row, Clip)]
    whole = [clip for clip in clips if clip.band_hz is None]
    if clips and len(whole) == len(clips):
        raise InputError(
            "--own-bands needs columns such as 'Low Freq (Hz)' and 'High Freq (Hz)', and no row "
            "has them. Drop the flag."
        )
    if whole:
        log.warning(
            "No band is given for %s, so all frequencies are heard there. The first is %s.",
            *(counted(len(whole), "clip"), whole[0].origin or whole[0].id),
        )
    return banded
