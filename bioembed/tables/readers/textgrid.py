"""Clips from a Praat TextGrid: each interval that has a text."""

import logging
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.grid import clean, read_text
from bioembed.tables.schema import TEXT_FIELDS

log = logging.getLogger("bioembed")

_ROUNDING_S = 1e-4
_SAVE = "In Praat, use 'Save as text file'."
# praatio checks little, and passes on whatever its slicing and converting raise.
_MALFORMED = (ValueError, LookupError, AttributeError, TypeError, ArithmeticError)
# Praat writes a very small time with an exponent, which praatio does not expect.
_EXPONENT = re.compile(r"^(\s*(?:xmin|xmax|number) *= *)-?(\d[\d.]*e[-+]?\d+) *$", re.MULTILINE)
# praatio drops a minus sign, so negative times are sought in the text, of either form.
_NEGATIVE = re.compile(r"^\s*(?:(?:xmin|xmax|number) *= *)?(-\d[\d.]*(?:e[-+]?\d+)?) *$", re.M)
_DECLARED = re.compile(r"^\s*(?:intervals|points): size *= *(\d{1,9}) *$", re.MULTILINE)


def is_textgrid(path: Path) -> bool:
    return path.suffix.lower() == ".textgrid"


def read_textgrid(
    path: Path, chosen: Mapping[str, str], encoding: str | None
) -> list[Clip | Skipped]:
    """`chosen` may name the tier of labels, and say `tier` for a field that tiers' names give."""
    tiers = _tiers(path, encoding)
    names = ", ".join(f"'{tier['name']}'" for tier in tiers)
    from_name = [field for field, heading in chosen.items() if heading.lower() == "tier"]
    if wanted := "label" not in from_name and chosen.get("label"):
        tiers = [tier for tier in tiers if clean(tier["name"]).casefold() == wanted.casefold()]
        if not tiers:
            raise InputError(f"{path} has no tier '{wanted}' for --column label. It has: {names}.")
    filled = [tier for tier in tiers if any(len(e) == 3 and e[2].strip() for e in tier["entries"])]
    if len(filled) > 1 and not from_name:
        log.warning(
            "The intervals of all tiers are clips: %s. Choose one with --column label=TIER, or "
            "pass --column individual=tier if each tier is an animal.",
            ", ".join(f"'{tier['name']}'" for tier in filled),
        )
    rows: list[Clip | Skipped] = []
    for tier in tiers:
        name = clean(tier["name"])
        for number, (*times, text) in enumerate(tier["entries"], 1):
            where = f"{path}, tier '{name}', entry {number}"
            if len(times) == 1:
                rows.append(Skipped(where, f"a point at {times[0]:g} s, which has no length"))
            elif label := clean(text):
                facts: dict[str, Any] = {"label": label, "extra": {"tier": name}, "origin": where}
                facts |= {field: name for field in from_name if field in TEXT_FIELDS}
                rows.append(Clip(path=path, onset_s=times[0], offset_s=times[1], **facts))
    return rows


def _tiers(path: Path, encoding: str | None) -> list[dict[str, Any]]:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    try:
        text = read_text(path, encoding)
    except InputError as error:
        raise InputError(f"{error} If it is a binary TextGrid: {_SAVE}") from error
    try:
        if "TextGrid" not in text[:200] or "chronological" in text[:200]:
            raise ValueError
        earliest = min(map(float, _NEGATIVE.findall(text)), default=0)
        plain = _EXPONENT.sub(lambda found: f"{found[1]}{float(found[2]):.12f}", text)
        tiers: list[dict[str, Any]] = parseTextgridStr(plain + "\n", True)["tiers"]
        for tier in tiers:
            tier["entries"] = [(*map(_time, entry[:-1]), entry[-1]) for entry in tier["entries"]]
    except (PraatioException, *_MALFORMED) as error:
        raise InputError(f"{path} is not a whole TextGrid in text form. {_SAVE}") from error
    if earliest < -_ROUNDING_S:
        raise InputError(
            f"{path} has the time {earliest:g} s, and an audio file begins at 0. In Praat, shift "
            "the TextGrid's times so that it starts where its sound does."
        )
    if sum(map(int, _DECLARED.findall(text))) > sum(len(tier["entries"]) for tier in tiers):
        raise InputError(f"{path} holds fewer intervals than it declares. Restore it from a copy.")
    return tiers


def _time(text: str) -> float:
    if not math.isfinite(seconds := float(text)):
        raise ValueError(text)
    return max(seconds, 0.0)
