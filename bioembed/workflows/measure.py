"""`measure`: a project's types as the tables and figures of a paper."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

import pandas as pd

from bioembed._util.progress import progress
from bioembed._util.text import counted
from bioembed._util.threads import ahead
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.errors import InputError
from bioembed.project.as_data import is_project
from bioembed.repertoire.accumulation import withheld_notes
from bioembed.repertoire.acoustics import Acoustics, chosen_species, measure_clip
from bioembed.repertoire.analyses import Analyses
from bioembed.repertoire.clusters import Clusters
from bioembed.repertoire.comparisons import compare_groups
from bioembed.repertoire.sequences import sequences_of
from bioembed.repertoire.songs import with_songs
from bioembed.report.cluster_tables import sorted_together
from bioembed.report.measure_files import Measurements, check_folder, write_measurements
from bioembed.report.plates import plan_plates
from bioembed.tables.boxes import boxed_audio
from bioembed.tables.opening import headers_of
from bioembed.workflows.open_project import ProjectSource, opened

_NOT_ASKED = "not asked for"


def measure(
    project: ProjectSource,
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
    check_folder(folder)
    with opened(project) as own:
        found = own.clusters()
    clips = with_songs(found.table, found.clusters, found.rejected)
    clips = clips.assign(clip_id=list(found.ids))
    places = None if coordinates is None else Path(coordinates).expanduser()
    pairs = compare_groups(found, clips, min_songs=min_songs, coordinates=places, seed=seed)
    least_gap_s = found.about["species"]["song_gap_s"]
    kept, typical = clips[~found.rejected], [index for each in found.typical for index in each]
    lost = _lost(kept if acoustics else clips.loc[typical])
    unheard = lost if acoustics else dict.fromkeys(kept.index, _NOT_ASKED)
    analyses = Analyses(
        found=found,
        clips=clips,
        comparisons=pairs,
        sequences=sequences_of(clips, found.names, gap_s=bout_gap_s, least_gap_s=least_gap_s),
        acoustics=_acoustics(kept, chosen_species(found.about["species"]), unheard, threads),
    )
    notes = [*_repertoire_notes(found), *analyses.notes, *_audio_notes(analyses, lost)]
    return write_measurements(analyses, plan_plates(found, clips, lost), notes, folder)


def _check_settings(bout_gap_s: float | None, min_songs: int, seed: int) -> None:
    if bout_gap_s is not None and not 0 < bout_gap_s < math.inf:
        raise InputError(f"The bout gap is {bout_gap_s} s. Give a number above 0.")
    if min_songs < 1:
        raise InputError(f"--min-songs is {min_songs}. Give 1 or more.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give 0 or more.")


def _lost(clips: pd.DataFrame) -> dict[int, str]:
    """Why each clip's file is not the one that was embedded, if it is not."""
    headers = headers_of((audio.path, audio.member) for audio in clips["audio"])
    lost = {}
    for index, audio in zip(clips.index, clips["audio"], strict=True):
        if isinstance(header := headers[audio.path, audio.member], str):
            lost[index] = header
        elif audio.sha256 not in ("", header.sha256):
            lost[index] = "its file has changed"
    return lost


def _acoustics(
    clips: pd.DataFrame, species: Species | None, unheard: Mapping[int, str], threads: int
) -> pd.DataFrame:
    """A row for each clip: its measures, or the `problem` that it has."""

    def row(clip: tuple[int, Audio]) -> dict[str, object]:
        index, audio = clip
        try:
            if index in unheard:
                raise UnusableAudio(unheard[index])
            return {"duration_s": audio.duration_s, **measure_clip(audio, species)._asdict()}
        except UnusableAudio as problem:
            return {"duration_s": audio.duration_s, "problem": str(problem)}

    rows = []
    with (
        closing(ahead(row, zip(clips.index, boxed_audio(clips), strict=True), threads)) as results,
        progress("Measuring clips", len(clips)) as advance,
    ):
        for result in results:
            rows.append(result)
            advance()
    columns = {**dict.fromkeys(["duration_s", *Acoustics._fields], float), "problem": object}
    return pd.DataFrame(rows, clips.index, list(columns)).astype(columns)


def _repertoire_notes(found: Clusters) -> Iterator[str]:
    if found.about["simulated"]:
        yield "The data are SIMULATED."
    yield from withheld_notes(found.repertoires)
    if sorted_together(found) and not found.confirmed[found.clusters >= 0].all():
        yield (
            "All individuals were sorted together, so each misplaced song adds a type to its "
            "singer. Check the types that an individual sang once or twice (usage.csv)."
        )


def _audio_notes(analyses: Analyses, lost: Mapping[int, str]) -> Iterator[str]:
    """A clip is named by its id, since its path would show the user's disk."""
    found, problems = analyses.found, analyses.acoustics["problem"].dropna()
    if len(failed := problems[problems != _NOT_ASKED]):
        yield (
            f"Only the duration is given for {counted(len(failed), 'clip')}, the first being "
            f"{found.ids[failed.index[0]]}: {failed.iloc[0]}."
        )
    if unshown := sum(all(index in lost for index in each) for each in found.typical):
        yield f"The plates lack {counted(unshown, 'type')} whose typical clips have no audio."
    if lost:
        yield "Some audio has moved or changed. `bioembed project relocate` finds it again."
