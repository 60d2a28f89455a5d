"""`bioembed review`"""

import logging
import signal
import threading
import webbrowser
from pathlib import Path

import click

log = logging.getLogger("bioembed")


@click.command()
@click.argument("project", type=click.Path(path_type=Path))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port to listen on, at 127.0.0.1 only.  [default: any free one]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address, as for an SSH tunnel.")
@click.option(
    "--reviewer", metavar="NAME", help="Whose name goes into each edit.  [default: the login name]"
)
@click.option(
    "--blind",
    type=click.IntRange(2),
    metavar="N",
    help="Begin with a blind check: name N clips by the catalogue, not seeing their types.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Draws the blind sample."
)
def review(
    project: Path, port: int, no_browser: bool, reviewer: str | None, blind: int | None, seed: int
) -> None:
    """Check and correct a project's types by eye and ear, in a browser.

    PROJECT is the folder that `cluster` wrote. Each edit is saved at once. Ctrl-C stops the
    server, and brings clusters.csv and the other exports up to date.
    """
    from bioembed.review.server import serve
    from bioembed.workflows.open_project import opened

    def announce(address: str) -> None:
        click.echo(address)
        log.info("Open that address in a browser. Each edit is saved at once; Ctrl-C stops.")
        if not no_browser:  # a browser in the terminal would hold up the server
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    with opened(project) as own:
        if reviewer is not None:
            own.reviewer = reviewer
        own.catch_up()
        if blind is not None:
            own.blind.start(own.reviewer, blind, seed)
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            serve(own, port, announce)
        finally:
            signal.signal(signal.SIGTERM, before)
        if not own.exported:
            log.info("Every edit is saved. Bringing the exported files up to date.")
