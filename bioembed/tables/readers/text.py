"""A file's bytes as text."""

import logging
import re
from pathlib import Path

from charset_normalizer import from_bytes

from bioembed.errors import InputError

log = logging.getLogger("bioembed")

# In order of preference. A table has too few accented letters to tell one code page from another.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]
# Almost any bytes are valid UTF-16, but only the right reading shows where a cell ends.
_CELL_END = re.compile(r"[ -~][\t\r\n,;]|^[ -~]*$")
_ASK = "give its --encoding, such as cp1250 or shift_jis"


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"'{encoding}' is not a text encoding. Give one such as utf-8, cp1250 or shift_jis."
        ) from None


def text_of(content: bytes, path: Path, encoding: str | None) -> str:
    """With every kind of line end as a newline."""
    try:
        text = _detected(content, path) if encoding is None else content.decode(encoding)
    except UnicodeError:
        raise InputError(f"{path} is not written in {encoding}. Check --encoding.") from None
    if text is None or "\0" in text or content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} cannot be read as text. Save it as CSV or xlsx, or {_ASK}.")
    return re.sub(r"\r+\n|\r", "\n", text.removeprefix("\ufeff"))


def _detected(content: bytes, path: Path) -> str | None:
    # No threshold: a table is mostly punctuation, which would count against every encoding.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
    for match in sorted(matches, key=lambda match: _ENCODINGS.index(match.encoding)):
        text = str(match)
        if "\0" not in text and (match.encoding == "utf_8" or _CELL_END.search(text)):
            if match.encoding == "cp1252" and (word := re.search(r"\w{0,12}[^\0-\x7f]\w*", text)):
                log.warning(
                    "%s is not UTF-8, so it is read as Windows-1252. If '%s' is garbled, %s.",
                    *(path, word[0][:30], _ASK),
                )
            return text
    return None
