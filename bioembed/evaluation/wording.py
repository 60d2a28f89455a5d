"""Words for what is held apart, which may be any column of the user's."""

_NOUNS = ("individual", "site", "recording", "event", "clip", "date", "set")


def plural_of(column: str) -> str:
    return f"{column}s" if column in _NOUNS else f"values of '{column}'"


def count_of(count: int, column: str, adjective: str = "") -> str:
    """As in `3 more individuals`."""
    one = column if column in _NOUNS else f"value of '{column}'"
    return " ".join(
        filter(None, [f"{count:,}", adjective, one if count == 1 else plural_of(column)])
    )
