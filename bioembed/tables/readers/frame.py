"""Clips from a pandas DataFrame, which is read as the same table in a file would be."""

from pathlib import Path

import pandas as pd

from bioembed.errors import InputError
from bioembed.tables.cells import texts_of, type_of
from bioembed.tables.readers.table import InputTable
from bioembed.tables.schema import HEADINGS, key

NAME = "the DataFrame"


def frame_as_table(frame: pd.DataFrame) -> InputTable:
    """Relative paths start from the working folder. An index counts if it has a name."""
    places = [f"{NAME}, row {label}" for label in frame.index]
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(level=named)
    header = list(map(str, frame.columns))
    for heading in (heading for heading in header if header.count(heading) > 1):
        raise InputError(f"The DataFrame has two columns called '{heading}'. Rename one.")
    columns = dict(zip(header, (column for _, column in frame.items()), strict=True))
    texts = [_texts(heading, column) for heading, column in columns.items()]
    rows = [(place, [cells[row] for cells in texts]) for row, place in enumerate(places)]
    types = {heading: type_of(column) for heading, column in columns.items()}
    return InputTable(Path(NAME), header, rows, "", types)


def _texts(heading: str, column: pd.Series) -> list[str]:
    """Beside a missing one, pandas makes the bird 7 a 7.0."""
    texts = texts_of(column)
    if pd.api.types.infer_dtype(column) in ("floating", "mixed-integer-float"):
        return [text.removesuffix(".0") for text in texts]
    is_field = any(key(heading) in names for names in HEADINGS.values())
    return [text.strip() for text in texts] if is_field else texts
