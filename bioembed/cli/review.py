"""`bioembed review`"""

import logging
import signal
import threading
import webbrowser
from pathlib import Path

import click

import bioembed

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
def review(project: Path, port: int, no_browser: bool) -> None:
    """Check and correct a project's types by eye and ear, in a browser.

    PROJECT is the folder that `cluster` wrote. Each edit is saved at once. Ctrl-C stops the
    server, and brings clusters.csv and the other exports up to date.
    """
    from bioembed.review.server import serve

    def announce(address: str) -> None:
        click.echo(address)
        log.info("Open that address in a browser. Each edit is saved at once; Ctrl-C stops.")
        if not no_browser:  # a browser in the terminal would hold up the server
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    with bioembed.open_project(project) as opened:
        first = opened.revision
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            serve(opened, port, announce)
        finally:
            signal.signal(signal.SIGTERM, before)
        if opened.revision != first:
            log.info("Every edit is saved. Bringing the exported files up to date.")
            # A download exports without the report, which `close` would then not write.
            if opened.exported and opened.about["report"]:
                opened.export()
