"""Keep users' text inert in terminals, spreadsheets and Markdown."""

import re
import shlex
import sys
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NEGATIVE = re.compile(r"-(\d+[.,]?|\d*[.,]\d+)([eE][+-]?\d+)?", re.ASCII)


def terminal_text(text: str) -> str:
    """Show control characters instead of obeying them."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)


def short_text(text: str, most: int = 32) -> str:
    """One line of at most `most` characters. The middle goes, since a path's end matters."""
    line = terminal_text(text).replace("\n", " ").replace("\t", " ")
    return line if len(line) <= most else f"{line[: most // 3]}…{line[most // 3 - most + 1 :]}"


def spreadsheet_text(text: str) -> str:
    """Stop a spreadsheet from running a CSV cell as a formula. A negative number is none."""
    if _NEGATIVE.fullmatch(text):
        return text
    return f"'{text}" if text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else text


def shell_text(text: str) -> str:
    """One word of a command that the user may paste. Windows' cmd knows no single quotes."""
    if sys.platform == "win32":
        return f'"{text}"' if re.search(r"[^\w./:=\\-]", text) else text
    return shlex.quote(text)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", " ".join(terminal_text(text).split()))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[object], most: int = 10) -> str:
    """The first few, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def duration_text(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.0f} seconds"


def size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
