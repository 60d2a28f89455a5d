"""The names that the machine gives. This module is light, since every project's state needs it."""

from collections.abc import Iterable

UNKNOWN_NAME = "unknown"


def unused_names(taken: Iterable[str], wanted: int, prefix: str) -> list[str]:
    """Numbers after `prefix`, above those in use."""
    tails = (name.removeprefix(prefix) for name in taken if name.startswith(prefix))
    first = max((int(tail) for tail in tails if tail.isdecimal()), default=0) + 1
    return [f"{prefix}{number}" for number in range(first, first + wanted)]
