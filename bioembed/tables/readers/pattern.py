"""Facts about a clip from its path, by a pattern such as `{individual}_*-{label}-*`."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from bioembed.errors import InputError, unknown_name
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.schema import TEXT_FIELDS

_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*?", "?": "[^/]"}


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """It matches the end of a path, from the start of some folder's or file's name."""
    fields: list[str] = []
    expression = "(?:.*/)?"
    for piece in re.split(r"(\{[^{}]*\}|\*\*/|[*?])", pattern.replace("\\", "/")):
        if piece.startswith("{") and piece.endswith("}"):
            if (field := piece[1:-1]) not in TEXT_FIELDS:
                raise unknown_name("field in --pattern", field, TEXT_FIELDS)
            expression += f"(?P={field})" if field in fields else f"(?P<{field}>[^/]+?)"
            fields.append(field)
        else:
            expression += _WILDCARDS.get(piece) or re.escape(piece)
    if not fields:
        raise InputError(
            f"The pattern '{pattern}' names no field. Write one like '{{individual}}_{{label}}_*'."
        )
    return re.compile(expression, re.IGNORECASE | re.DOTALL)


def apply_pattern(pattern: re.Pattern[str], clip: Clip) -> Clip | Skipped:
    """What a table says of the clip stays. The pattern may leave out the file's extension."""
    path = (clip.path.absolute() / (clip.member or "")).as_posix()
    match = pattern.fullmatch(path.removesuffix(PurePosixPath(path).suffix))
    if not (match := match or pattern.fullmatch(path)):
        return Skipped(clip.id, "its path does not match the pattern")
    facts: dict[str, Any] = {
        field: getattr(clip, field) or value for field, value in match.groupdict().items()
    }
    return replace(clip, **facts)
