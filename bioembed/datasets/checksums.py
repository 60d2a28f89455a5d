"""Hashes as publishers state them: a SHA-256, or the id that git gives a file."""

import hashlib
import io
import re
from pathlib import Path

from bioembed.errors import InputError

_HEX_DIGITS = {"sha256": 64, "git-blob": 40}


def split_checksum(checksum: str) -> tuple[str, str]:
    """The kind and the digits. Bare digits are a SHA-256."""
    kind, _, digits = checksum.strip().lower().rpartition(":")
    kind = kind or "sha256"
    if len(digits) != _HEX_DIGITS.get(kind) or not re.fullmatch("[0-9a-f]+", digits):
        raise InputError(
            f"Unknown hash '{checksum}'. Write sha256: and 64 hex digits, or git-blob: and 40."
        )
    return kind, digits


def matches(path: Path | bytes, checksum: str | None) -> bool:
    """Whether a file, or content that was read already, has the hash."""
    if not checksum:
        return True
    kind, expected = split_checksum(checksum)
    size = len(path) if isinstance(path, bytes) else path.stat().st_size
    begun = hashlib.sha1(b"blob %d\0" % size) if kind == "git-blob" else hashlib.sha256()
    with io.BytesIO(path) if isinstance(path, bytes) else path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: begun).hexdigest() == expected
