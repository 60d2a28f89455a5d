"""`measure`: a project's types as the tables and figures of a paper."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path

import numpy as np

from bioembed._util.progress import progress
from bioembed._util.text import counted
from bioembed._util.threads import ahead
from bioembed.audio.files import UnusableAudio
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.errors import InputError
from bioembed.repertoire.acoustics import Acoustics, measure_clip
from bioembed.repertoire.clusters import Clusters
from bioembed.repertoire.survey import survey
from bioembed.report.cluster_tables import sorted_together, withheld_notes
from bioembed.report.measure_files import Measurements, check_folder, write_measurements
from bioembed.report.measure_tables import Measured
from bioembed.report.plates import plan_plates
from bioembed.tables.clips import Item
from bioembed.tables.opening import headers_of
from bioembed.tables.readers.project import is_project
from bioembed.workflows.open_project import Project, open_project

_NOT_ASKED = "not asked for"


def measure(
    project: Project | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    bout_gap_s: float | None = None,
    min_songs: int = 1,
    coordinates: str | os.PathLike[str] | None = None,
    acoustics: bool = True,
    seed: int = 0,
    jobs: int | None = None,
) -> Measurements:
    """Write repertoires, sharing, similarity, sequences, acoustic measures and plates to `out`.

    bout_gap_s: a longer silence ends a bout. By default the clips' `bout` column says where bouts
        end, or else the limit is measured from the gaps.
    min_songs: for sharing, the fewest songs by which an individual or a site has a type.
    coordinates: a table of individuals or sites and their places, to use before the clips' own.
    acoustics: whether to measure each clip's sound, which takes longest.
    """
    folder, threads = Path(out).expanduser(), Resources(jobs=jobs).threads
    _check_settings(bout_gap_s, min_songs, seed)
    if is_project(folder):
        raise InputError(
            f"{folder} is a project, and has tables of the same names. Choose another --out, "
            f"such as {folder / 'measures'}."
        )
    given = nullcontext(project) if isinstance(project, Project) else open_project(project)
    with given as opened:
        check_folder(folder)
        found, items, unit, *_ = opened._snapshot()
    result = survey(
        found,
        items,
        unit,
        bout_gap_s=bout_gap_s,
        min_songs=min_songs,
        coordinates=None if coordinates is None else Path(coordinates).expanduser(),
        seed=seed,
    )
    typical = [index for each in found.typical for index in each]
    lost = _lost(items, np.flatnonzero(~found.rejected).tolist() if acoustics else typical)
    measured = _measured(found, items, lost, threads) if acoustics else [_NOT_ASKED] * len(items)
    plates = plan_plates(found, items, lost)
    notes = [*_repertoire_notes(found), *result.notes, *_audio_notes(found, measured, lost)]
    return write_measurements(result, measured, plates, notes, folder)


def _check_settings(bout_gap_s: float | None, min_songs: int, seed: int) -> None:
    if bout_gap_s is not None and not 0 < bout_gap_s < math.inf:
        raise InputError(f"The bout gap is {bout_gap_s} s. Give a number above 0.")
    if min_songs < 1:
        raise InputError(f"--min-songs is {min_songs}. Give 1 or more.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give 0 or more.")


def _lost(items: Sequence[Item], wanted: Sequence[int]) -> dict[int, str]:
    """Why each wanted clip's file is not the one that was embedded, if it is not."""
    files = {index: (items[index].audio.path, items[index].audio.member) for index in wanted}
    headers = headers_of(files.values())
    lost = {}
    for index, file in files.items():
        if isinstance(header := headers[file], str):
            lost[index] = header
        elif items[index].audio.sha256 not in ("", header.sha256):
            lost[index] = "its file has changed"
    return lost


def _measured(
    found: Clusters, items: Sequence[Item], lost: Mapping[int, str], threads: int
) -> Measured:
    species = Species(**found.about["species"])

    def one(index: int) -> Acoustics | str:
        if found.rejected[index] or index in lost:
            return lost.get(index, _NOT_ASKED)
        try:
            return measure_clip(items[index], species)
        except UnusableAudio as problem:
            return str(problem)

    measured = []
    with (
        closing(ahead(one, range(len(items)), threads)) as results,
        progress("Measuring clips", len(items)) as advance,
    ):
        for result in results:
            measured.append(result)
            advance()
    return measured


def _repertoire_notes(found: Clusters) -> Iterator[str]:
    if found.about["simulated"]:
        yield "The data are SIMULATED."
    yield from withheld_notes(found)
    if sorted_together(found) and not found.confirmed[found.clusters >= 0].all():
        yield (
            "All individuals were sorted together, so each misplaced song adds a type to its "
            "singer. Check the types that an individual sang once or twice (usage.csv)."
        )


def _audio_notes(found: Clusters, measured: Measured, lost: Mapping[int, str]) -> Iterator[str]:
    failed = np.flatnonzero([isinstance(each, str) and each != _NOT_ASKED for each in measured])
    if len(failed):
        yield (
            f"Only the duration is given for {counted(len(failed), 'clip')}, the first being "
            f"{found.clips[failed[0]].id}: {measured[failed[0]]}."
        )
    if unshown := sum(all(index in lost for index in each) for each in found.typical):
        yield f"The plates lack {counted(unshown, 'type')} whose typical clips have no audio."
    if lost:
        yield "Some audio has moved or changed. `bioembed project relocate` finds it again."
