"""A table of text, which the terminal, Markdown and the reports share."""

from dataclasses import dataclass

from bioembed._util.text import markdown_text


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    lines: list[list[str]]


def markdown_table(table: TextTable) -> str:
    header, *lines = ([markdown_text(c) for c in line] for line in [table.header, *table.lines])
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *lines))


def data_line(source: str, simulated: bool, species: str) -> str:
    return f"{'SIMULATED data' if simulated else 'Data'}: {source} (species {species})"
