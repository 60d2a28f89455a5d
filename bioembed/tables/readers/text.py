"""A file's bytes as text."""

import json
import logging
import re
from pathlib import Path

from charset_normalizer import from_bytes

from bioembed.errors import InputError

log = logging.getLogger("bioembed")

_ACCENTED = re.compile(r"\w{0,12}[^\0-\x7f]\w*")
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
        text = _decoded(content, path) if encoding is None else content.decode(encoding)
    except UnicodeError:
        raise InputError(f"{path} is not written in {encoding}. Check --encoding.") from None
    if text is None or "\0" in text or content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} cannot be read as text. Save it as CSV or xlsx, or {_ASK}.")
    return re.sub(r"\r+\n|\r", "\n", text.removeprefix("\ufeff"))


def _decoded(content: bytes, path: Path) -> str | None:
    """Unicode in the form that its first bytes show, or else Windows-1252.

    A table has too few letters to tell code pages apart, and to judge its text by how much it
    looks like prose garbles valid UTF-8. So the library is given one byte to judge by.
    """
    encodings = [json.detect_encoding(content).removesuffix("-sig"), "cp1252"]
    match = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=9,
        cp_isolation=encodings,
        preemptive_behaviour=False,
    ).best()
    if match and match.encoding == "cp1252" and (word := _ACCENTED.search(str(match))):
        log.warning(
            "%s is not UTF-8, so it is read as Windows-1252. If '%s' is garbled, %s.",
            *(path, word[0][:30], _ASK),
        )
    return None if match is None else str(match)
