"""Progress on stderr: a bar in a terminal or notebook, occasional log lines elsewhere."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from bioembed._util.text import duration_text, terminal_text

log = logging.getLogger("bioembed")

SECONDS_BETWEEN_LINES = 20


class Advance(Protocol):
    def __call__(self, amount: int = 1, note: str = "") -> None: ...


@contextmanager
def progress(title: str, total: int, done: int = 0) -> Iterator[Advance]:
    """Yield `advance(amount, note)` for a job of `total` units, of which `done` are behind."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield _log_lines(title, total, done)
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=16),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
    )
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(terminal_text(title), total=total, completed=done, note="")

        def advance(amount: int = 1, note: str = "") -> None:
            bar.update(task, advance=amount, note=note)

        yield advance


def _log_lines(title: str, total: int, done_before: int) -> Advance:
    started = last_line = time.monotonic()
    done = done_before

    def advance(amount: int = 1, note: str = "") -> None:
        nonlocal done, last_line
        done += amount
        now = time.monotonic()
        if now - last_line >= SECONDS_BETWEEN_LINES and done_before < done < total:
            last_line = now
            left = duration_text((now - started) / (done - done_before) * (total - done))
            log.info("%s", f"{title}: {done:,}/{total:,}, {left} left. {note}".rstrip())

    return advance
