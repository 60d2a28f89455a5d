"""`bioembed plugin`"""

from collections import Counter
from pathlib import Path

import click

from bioembed._util.text import shell_text, terminal_text
from bioembed.cli.flags import set_flag
from bioembed.core import registry
from bioembed.errors import BioembedError, InputError, UnavailableError

_COLOURS = {"passed": "green", "failed": "red", "unavailable": "yellow"}


@click.group()
def plugin() -> None:
    """Write and check plugins."""


@plugin.command()
@click.argument("name")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new or empty folder for the package.  [default: NAME]",
)
def new(name: str, out: Path | None) -> None:
    """Write a package that adds a species and an embedder called NAME, and a data set."""
    from bioembed.cli.scaffold import write_plugin

    folder = out or Path(name)
    write_plugin(name, folder)
    # Without the dot, pip would look for a package of that name on the index.
    path = shell_text(str(folder) if folder.is_absolute() else f"./{folder.as_posix()}")
    steps = (
        f"python -m pip install -e {path} pytest",
        f"python -m pytest {path}",
        f"bioembed plugin check {name}",
        f"bioembed bench --data simulated-{name} --embedders {name},mel-stats",
    )
    click.echo(terminal_text("\n  ".join([f"Wrote the plugin to {folder}. Next:", *steps])))


@plugin.command()
@click.argument("name")
@click.option(
    "--species",
    metavar="NAME|FILE",
    help="The profile to build embedders with.  [default: the plugin's own, or generic]",
)
@set_flag
@click.option("--device", default="cpu", show_default=True, help="auto, cpu, cuda[:N] or mps.")
def check(name: str, species: str | None, options: dict[str, dict[str, str]], device: str) -> None:
    """Run the conformance checks on an embedder, a species, a data set or a whole package."""
    from bioembed.workflows.conformance.installed import check_part, parts_named

    parts = parts_named(name)
    embedders = [part.name for part in parts if part.group == registry.EMBEDDERS]
    settings = _settings_by_embedder(embedders, options)
    own_species: list[str] = []
    counts: Counter[str] = Counter()
    for part in parts:
        title = f"The {registry.NOUNS[part.group]} '{part.name}' of {registry.package_of(part)}"
        click.secho(terminal_text(title), bold=True)
        profile = species or (own_species[0] if len(own_species) == 1 else "generic")
        failed_before = counts["failed"]
        try:
            for result in check_part(part, profile, settings.get(part.name, {}), device):
                counts[result.status] += 1
                _show(result.status, result.name, result.message)
        except UnavailableError as error:
            counts["unavailable"] += 1
            _show("unavailable", "loading", str(error))
        if part.group == registry.SPECIES and counts["failed"] == failed_before:
            own_species.append(part.name)
    click.echo(", ".join(f"{count} {status}" for status, count in counts.items()))
    if counts["failed"]:
        raise SystemExit(BioembedError.exit_status)
    if counts["unavailable"]:
        raise SystemExit(UnavailableError.exit_status)


def _settings_by_embedder(
    embedders: list[str], options: dict[str, dict[str, str]]
) -> dict[str, dict[str, str]]:
    settings, unused = {}, set(options)
    for name in embedders if options else ():
        shared = registry.find_embedder(name).model_of or ""
        settings[name] = {**options.get(shared, {}), **options.get(name, {})}
        unused -= {name, shared}
    for name in sorted(unused):
        raise InputError(
            f"--set names '{name}', which is not among the embedders to check "
            f"({', '.join(embedders) or 'none'}). Correct or drop it."
        )
    return settings


def _show(status: str, name: str, message: str) -> None:
    label = click.style(f"{status:<8}", fg=_COLOURS.get(status))
    click.echo(f"  {label} {name}{': ' if message else ''}{terminal_text(message)}")
