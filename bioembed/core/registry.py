"""Entry points to light descriptions. No model is loaded here."""

import json
import logging
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar

from bioembed.core.embedder import EmbedderSpec
from bioembed.core.species import Species
from bioembed.errors import UnavailableError, describe_error, unknown_name

log = logging.getLogger("bioembed")
T = TypeVar("T")

EMBEDDERS = "bioembed.embedders"
SPECIES = "bioembed.species"
DATASETS = "bioembed.datasets"
TASKS = "bioembed.tasks"
COMMANDS = "bioembed.commands"
NOUNS = {
    EMBEDDERS: "embedder",
    SPECIES: "species",
    DATASETS: "data set",
    TASKS: "task",
    COMMANDS: "command",
}


def list_embedders() -> dict[str, EmbedderSpec]:
    """Every installed embedder by name."""
    return load_all(EMBEDDERS, EmbedderSpec)


def list_species() -> dict[str, Species]:
    """Every installed species profile by name."""
    return load_all(SPECIES, Species)


def find_embedder(name: str) -> EmbedderSpec:
    return load_one(EMBEDDERS, EmbedderSpec, name)


def find_species(name: str) -> Species:
    return load_one(SPECIES, Species, name)


@cache
def registered(group: str) -> dict[str, EntryPoint]:
    """A group's entry points. Of two with one name, ours wins, else the first by package."""
    rivals: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=group):
        rivals.setdefault(point.name, []).append(point)
    return {name: _winner(rivals[name]) for name in sorted(rivals)}


def load_one(group: str, kind: type[T], name: str) -> T:
    points = registered(group)
    if name not in points:
        raise unknown_name(NOUNS[group], name, points)
    point = points[name]
    try:
        # Whatever a plugin prints on import must stay out of tables and JSON.
        with redirect_stdout(sys.stderr):
            loaded = point.load()
        if not isinstance(loaded, kind):
            raise TypeError(
                f"{point.value} is of type {type(loaded).__name__}, not {kind.__name__}"
            )
        _try_defaults(loaded)
    except (Exception, SystemExit) as error:
        log.debug("The traceback:", exc_info=True)
        raise UnavailableError(
            f"The {NOUNS[group]} '{name}' of {package_of(point)} failed to load "
            f"({describe_error(error)}). Repair, reinstall or uninstall that package."
        ) from error
    return loaded


def load_all(group: str, kind: type[T]) -> dict[str, T]:
    loaded = {}
    for name in registered(group):
        try:
            loaded[name] = load_one(group, kind, name)
        except UnavailableError as error:
            log.warning("%s", error)
    return loaded


def package_of(point: EntryPoint) -> str:
    return point.dist.name if point.dist else point.module


def _try_defaults(loaded: object) -> None:
    """Options that cannot be built or recorded would stop a whole listing or benchmark later."""
    if isinstance(loaded, EmbedderSpec) and loaded.options is not None:
        with suppress(ValueError):  # the plugin's way to ask the user for a value
            json.dumps(asdict(loaded.options()))


def _winner(rivals: list[EntryPoint]) -> EntryPoint:
    if len(rivals) == 1:  # the usual case, in which no package's metadata need be parsed
        return rivals[0]
    kept, *others = sorted(rivals, key=lambda p: (package_of(p) != "bioembed", package_of(p)))
    for other in others:
        log.warning(
            f"{package_of(kept)} and {package_of(other)} both register the {NOUNS[kept.group]} "
            f"'{kept.name}'; using that of {package_of(kept)}. Rename or uninstall the other."
        )
    return kept
