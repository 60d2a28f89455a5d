"""The `bioembed` command: it finds subcommands, and turns errors into messages and statuses."""

import io
import logging
import os
import sys
from typing import Any

import click

from bioembed._util.text import terminal_text
from bioembed._util.version import __version__
from bioembed.core import registry
from bioembed.errors import BioembedError, UnavailableError, describe_error, unknown_name

log = logging.getLogger("bioembed")

_INTERRUPTED = 130


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        # sys.stderr is looked up each time, because a progress bar takes it over while it runs.
        print(prefix + terminal_text(self.format(record)), file=sys.stderr, flush=True)


class _Commands(click.Group):
    """Our own commands are entry points too."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(registry.registered(registry.COMMANDS))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        try:
            return registry.load_one(registry.COMMANDS, click.Command, cmd_name)
        except UnavailableError as error:
            log.warning("%s", error)
            return None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            raise unknown_name("command", args[0], names)
        return super().resolve_command(ctx, args)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # labels outside the locale
        handler = _Stderr()
        log.addHandler(handler)
        log.setLevel(logging.DEBUG if os.environ.get("BIOEMBED_DEBUG") else logging.INFO)
        try:
            return super().main(*args, **kwargs)
        finally:
            log.removeHandler(handler)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            log.info("Interrupted. Finished work is cached: the same command goes on from here.")
            ctx.exit(_INTERRUPTED)
        except Exception as error:
            log.debug("The traceback:", exc_info=True)
            log.error("%s", _message(error))
            ctx.exit(getattr(error, "exit_status", 1))


def _message(error: Exception) -> str:
    if isinstance(error, BioembedError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror}{place}. Put that right and run the command again."
    return f"{describe_error(error)}. Set BIOEMBED_DEBUG=1 to see where this happened."


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="bioembed")
def main() -> None:
    """Embeddings of animal vocalizations, and an honest benchmark of embedders.

    Exit status: 0 done; 1 a failed run; 2 bad usage or input; 3 an embedder was unavailable.
    """
