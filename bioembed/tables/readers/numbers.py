"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections.abc import Iterable

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_UNIT = re.compile(r"(?<=\d) ?(s|secs?|seconds?)$")
_GROUPING = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


class Numbers:
    """Reads the numbers of one table. Those that are clear decide what `1,234` means."""

    def __init__(self, cells: Iterable[str], delimiter: str = "") -> None:
        marked = {cell for cell in map(_bare, cells) if "." in cell or "," in cell}
        clear = {
            "." if cell.rfind(".") > cell.rfind(",") else ","
            for cell in marked
            if not any(pattern.fullmatch(cell) for pattern in _GROUPED.values())
        }
        seen = {mark for mark in ".," if any(mark in cell for cell in marked)}
        # With no clear number, the only mark in use is decimal, unless it also parts the cells.
        decimal = clear or (seen - {delimiter} if len(seen) == 1 else set())
        self._doubtful = set(".,") - decimal if len(decimal) == 1 else set(".,")

    def seconds(self, text: str) -> float:
        """As `read`, or from `MM:SS` or `H:MM:SS`."""
        if clock := _CLOCK.fullmatch(_bare(text)):
            hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
            return round(3600 * hours + 60 * minutes + seconds, 9)
        return self.read(text)

    def read(self, text: str) -> float:
        """The ValueError says what is wrong."""
        bare = _bare(text)
        if "." in bare and "," in bare:
            decimal, grouping = ".," if bare.rfind(".") > bare.rfind(",") else ",."
            whole, _, fraction = bare.rpartition(decimal)
            if _GROUPED[grouping].fullmatch(whole):
                bare = f"{whole.replace(grouping, '')}.{fraction}"
        for mark in self._doubtful:
            if _GROUPED[mark].fullmatch(bare):
                raise ValueError(
                    f"and its '{mark}' could mark decimals or thousands. "
                    "Use one decimal mark throughout, and none for thousands"
                )
        bare = bare.replace(",", ".")
        if not _PLAIN.fullmatch(bare) or not math.isfinite(number := float(bare)):
            raise ValueError("which is not a number. Write one such as 1.25")
        return number


def _bare(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("\u2212", "-").removeprefix("'")
    return _GROUPING.sub("", _UNIT.sub("", plain))
