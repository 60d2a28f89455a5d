"""The one page that shows what `measure` found."""

import base64
import csv
import math
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from bioembed.inference.between import Between
from bioembed.report.methods import Methods
from bioembed.report.paths import without_full_paths
from bioembed.report.tables import TextTable
from bioembed.report.templates import render

_ROWS_SHOWN = 30
_COLUMNS_SHOWN = 40
_MOST_BYTES_INSIDE = 12_000_000  # further pictures are linked, so that the page can be mailed


def first_lines(table: Path, rows: int) -> list[list[str]]:
    """The header and some rows."""
    with table.open(newline="", encoding="utf-8-sig") as stream:
        return [line[:_COLUMNS_SHOWN] for line in islice(csv.reader(stream), rows + 1)]


def tests_table(tests: pd.DataFrame, by: str) -> TextTable:
    def cell(value: float, form: str) -> str:
        return "" if math.isnan(value) else format(value, form)

    lines = []
    for row in tests.to_dict("records"):
        interval = f" ({row['effect_low']:.2f} to {row['effect_high']:.2f})"
        effect = cell(row["effect"], ".2f") + interval * pd.notna(row["effect_low"])
        ps = [cell(row[name], ".2g") for name in ("p", "p_adjusted", "dispersion_p")]
        right = cell(row["pdfa_correct"], ".0%")
        right += f" ({row['pdfa_chance']:.0%}), p {row['pdfa_p']:.2g}" if right else ""
        if pd.notna(row["withheld"]):
            ps[0] = "none"
        lines.append([row["measure"], cell(row["statistic"], ".3g"), effect, *ps, right])
    header = ["measure", "F", "effect (95%)", "p", "adjusted", "dispersion p", "pDFA (chance)"]
    title = f"By {by}, with {tests['units'].max()} {tests['unit'].iloc[0]}s as the units"
    return TextTable(title, header, lines)


def measure_page(
    folder: Path,
    tables: Sequence[tuple[str, str, int]],
    figures: Mapping[str, str],
    notes: Sequence[str],
    methods: Methods,
    between: Between | None,
) -> str:
    """`tables` and `figures` lie in `folder`."""
    pictures, room = [], _MOST_BYTES_INSIDE
    for stem, title in figures.items():
        content = (folder / f"{stem}.png").read_bytes()
        room -= len(content)
        inside = f"data:image/png;base64,{base64.b64encode(content).decode()}" if room > 0 else None
        width = int.from_bytes(content[16:20]) * 140 // 300
        pictures.append({"stem": stem, "title": title, "source": inside, "width": width})
    shown = [
        (
            name,
            title,
            rows,
            [[*map(without_full_paths, line)] for line in first_lines(folder / name, _ROWS_SHOWN)],
        )
        for name, title, rows in tables
    ]
    tests = between and tests_table(between.tests, between.grouping.by)
    return render(
        "measures.html", tests=tests, notes=notes, figures=pictures, tables=shown, methods=methods
    )
