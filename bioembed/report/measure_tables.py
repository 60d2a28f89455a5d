"""Until every caller has moved."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from bioembed.repertoire.accumulation import Repertoire, repertoire_frames
from bioembed.tables import writer


def repertoire_tables(found: Sequence[Repertoire]) -> list[tuple[str, pd.DataFrame]]:
    return list(repertoire_frames(found).items())


def write_table(table: tuple[str, pd.DataFrame], folder: Path) -> None:
    writer.write_table(folder / table[0], table[1])
