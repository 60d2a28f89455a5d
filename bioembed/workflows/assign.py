"""`assign`: give new clips the names of a project's types or individuals."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import get_args

from bioembed._util.version import __version__
from bioembed.catalogue.assigning import Assignment, By, with_individuals
from bioembed.catalogue.calibration import THRESHOLD
from bioembed.core.species import Species
from bioembed.errors import InputError, unknown_name
from bioembed.report.assignment import output_in, write_assignment
from bioembed.tables.dataset import Dataset
from bioembed.tables.readers.exports import output_of
from bioembed.workflows.band_warning import warn_of_band
from bioembed.workflows.load_data import Data, Deferred, as_dataset, nothing_usable, warn_of_skipped
from bioembed.workflows.open_project import ProjectSource, opened

log = logging.getLogger("bioembed")


def assign(
    project: ProjectSource,
    data: Data,
    *,
    by: By = "type",
    threshold: float = THRESHOLD,
    add: bool = False,
    out: str | os.PathLike[str] | None = None,
) -> Assignment:
    """Name each clip of `data` or call it `unknown`, and write `out/assigned.csv` if asked.

    The clips are embedded with the project's own embedder and species. Their labels are not read.

    by: whether the catalogue is of the project's types or of its individuals.
    threshold: the least score that earns a name. Scores are calibrated on the catalogue, so that
        at 0.5 a known and a new sound are equally likely.
    add: take the clips into the project too, unconfirmed, as one edit.
    """
    if by not in get_args(By):
        raise unknown_name("thing to assign by", by, get_args(By))
    if not 0 < threshold < 1:
        raise InputError(f"The threshold is {threshold}. Give a number between 0 and 1.")
    with opened(project) as own:
        if out is not None:
            _check_destination(Path(out))
        dataset = replace(as_dataset(_with_species(data, own.species)), species=own.species)
        warn_of_band(dataset)
        new, unusable = own.new_clips(dataset)
        skipped = (*dataset.skipped, *unusable)
        if not new.ids:
            raise nothing_usable(dataset.source, skipped)
        warn_of_skipped(skipped)
        found = replace(own.assigned(new, by, threshold), skipped=skipped)
        if out is not None:
            about = {
                "bioembed": __version__,
                "project": os.path.abspath(own.folder),
                "revision": own.revision,
                "data": dataset.source,
            }
            write_assignment(found, about, Path(out))
        if not add:
            return found
        types = found
        if by == "individual":
            new = with_individuals(new, found)
            types = own.assigned(new, "type", THRESHOLD)
        return replace(found, added=own.add_assigned(new, types, dataset.source))


def _with_species(data: Data, species: Species) -> Data:
    """So that no species is measured or looked up for the new clips."""
    if isinstance(data, Dataset):
        return data
    if not isinstance(data, Deferred):
        return Deferred(data, {"species": species})
    if data.reading.get("species"):
        log.warning("Ignoring --species: new clips are heard as the project's own were.")
    return Deferred(data.source, {**data.reading, "species": species})


def _check_destination(out: Path) -> None:
    if output_of(out) == Path(os.path.abspath(out)):
        raise InputError(
            f"{out} is the folder of a project or of segments, whose files would be replaced. "
            f"Choose a folder of its own, such as {out / 'assigned'}."
        )
    output_in(out).check()
