"""The argument PROJECT, and the flags that say how to open it."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from bioembed.cli.flags import Decorator, jobs_flag, set_flag, settings_of

_REPORT = click.option(
    "--report/--no-report",
    default=None,
    help="Whether to write report.html anew, which takes longest.  [default: as cluster did]",
)
_DEVICE = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda[:N] or mps."
)


def with_project(*, edits: bool = False, embeds: bool = False) -> Decorator:
    """The command gets the open `project`, whose exports follow its edits when it ends."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def run(project: Path, report: bool | None = None, **arguments: Any) -> Any:
            from bioembed.workflows.open_project import embedder_of, open_as_it_is

            opening = {name: arguments.pop(name) for name in ("device", "jobs") if embeds}
            if settings := arguments.pop("options", None):
                opening["options"] = settings_of(embedder_of(project), settings)
            if arguments.get("audio") and "data" not in arguments:
                opening["audio"] = arguments["audio"]
            opened = open_as_it_is(project, **opening)
            try:
                return command(project=opened, **arguments)
            finally:
                opened.close(report=report)

        flags = [*[_REPORT] * edits, *[set_flag, _DEVICE, jobs_flag] * embeds]
        for flag in reversed(flags):
            flag(run)
        return click.argument("project", type=click.Path(path_type=Path))(run)

    return decorate
