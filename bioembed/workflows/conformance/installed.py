"""Find what an installed plugin registers, and check each part."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name

import click
import numpy as np

from bioembed.audio.spectrogram import log_mel
from bioembed.core import registry
from bioembed.core.embedder import EmbedderSpec
from bioembed.core.options import build_options
from bioembed.core.species import Species
from bioembed.errors import unknown_name
from bioembed.evaluation.task import Task
from bioembed.tables.dataset_spec import DatasetSpec
from bioembed.tables.registry import find_dataset
from bioembed.workflows.conformance.checks import CHECKS, Fault, NotApplicable
from bioembed.workflows.conformance.runner import Checker, CheckResult, attempt
from bioembed.workflows.conformance.subject import Subject

_KINDS = {
    registry.SPECIES: Species,
    registry.DATASETS: DatasetSpec,
    registry.TASKS: Task,
    registry.COMMANDS: click.Command,
    registry.EMBEDDERS: EmbedderSpec,
}


def parts_named(name: str) -> list[EntryPoint]:
    """Whatever has this name, and all of the package `name` or `bioembed-name`."""
    points = [point for group in _KINDS for point in entry_points(group=group)]
    packages = {_normalised(name), _normalised(f"bioembed-{name}")}
    parts = [
        point
        for point in points
        if _normalised(registry.package_of(point)) in packages
        or (point.name == name and _rival(point) is None)
    ]
    if not parts:
        names = {point.name for point in points if point.group != registry.COMMANDS}
        error = unknown_name("plugin", name, names)
        raise type(error)(f"{error} A new plugin must be installed first: pip install -e FOLDER.")
    return parts


def check_part(
    point: EntryPoint, species: str, options: Mapping[str, object], device: str
) -> Iterator[CheckResult]:
    """Results as they come, since a large model takes a while."""
    registration = attempt("registration", partial(_registration, point))
    yield registration
    if registration.status == "failed":
        return
    if point.group == registry.SPECIES:
        yield attempt("names", partial(_species_names, point.name))
        yield attempt("bands", partial(_species_bands, point.name))
    elif point.group == registry.DATASETS:
        yield attempt("loader", partial(_dataset_loader, point.name))
        yield attempt("references", partial(_dataset_references, point.name))
    elif point.group == registry.EMBEDDERS:
        yield from map(Checker(Subject(point.name, species, options, device)).result, CHECKS)


def _registration(point: EntryPoint) -> None:
    if rival := _rival(point):
        raise Fault(f"{rival} has taken the name '{point.name}'. Choose another.")
    registry.load_one(point.group, _KINDS[point.group], point.name)


def _rival(point: EntryPoint) -> str | None:
    winner = registry.package_of(registry.registered(point.group)[point.name])
    return None if winner == registry.package_of(point) else winner


def _species_names(name: str) -> None:
    species = registry.find_species(name)
    if species.name != name:
        raise Fault(
            f"It is registered as '{name}' and calls itself '{species.name}'. Use one name."
        )
    registry.find_embedder(species.embedder)


def _species_bands(name: str) -> None:
    species = registry.find_species(name)
    if not species.sample_rate:
        raise NotApplicable("its band follows the recordings")
    noise = np.random.RandomState(0).uniform(-1, 1, 8 * species.n_fft).astype(np.float32)
    if deaf := int((np.ptp(log_mel(noise, species), axis=1) == 0).sum()):
        raise Fault(
            f"{deaf} of its {species.n_mels} mel bands hear nothing, because they fall between "
            "the window's frequencies. Raise n_fft or lower n_mels."
        )


def _dataset_loader(name: str) -> None:
    """The loader is not called, as that could start a long download."""
    spec = find_dataset(name)
    for function in (spec.load, spec.files) if spec.files else (spec.load,):
        if not callable(resolve_name(function) if isinstance(function, str) else function):
            raise Fault(f"{function} is not a function. Name one as 'module:attribute'.")


def _dataset_references(name: str) -> None:
    spec = find_dataset(name)
    registry.find_species(spec.species)
    # It may hold suggestions for embedders that this user does not have.
    for embedder in spec.options.keys() & registry.registered(registry.EMBEDDERS).keys():
        build_options(embedder, registry.find_embedder(embedder), spec.options[embedder])


def _normalised(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
