"""Tables on stdout."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bioembed._util.text import terminal_text


def print_lines(lines: Iterable[str], style: str = "") -> None:
    console = _console()
    for line in lines:
        console.print(Text(terminal_text(line), style=style), soft_wrap=True)


def print_table(
    title: str, header: Sequence[str], lines: Iterable[Sequence[str]], *, numbers: bool = False
) -> None:
    """With `numbers`, every column but the first is set flush right."""
    table = Table(
        title=Text(title, style="bold"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if numbers and index else "left", overflow="fold")
    for line in lines:
        table.add_row(*(Text(terminal_text(cell)) for cell in line))
    console = _console()
    console.print(table)
    console.print()


def _console() -> Console:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 200  # a pipe has no edge to wrap at
    return console
