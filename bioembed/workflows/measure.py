"""`measure`: a project's types, or any clips, as the tables and figures of a paper."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from bioembed._util.files import digest
from bioembed._util.text import counted
from bioembed.clustering.labels import NOISE
from bioembed.core.resources import Resources
from bioembed.errors import InputError, unknown_name
from bioembed.project.as_data import is_project
from bioembed.repertoire.accumulation import withheld_notes
from bioembed.repertoire.songs import songs_in
from bioembed.repertoire.subject import Subject
from bioembed.report.cluster_tables import sorted_together
from bioembed.report.measure_files import Findings, Measurements, check_folder, write_measurements
from bioembed.report.measure_methods import measure_methods
from bioembed.workflows.load_data import Data
from bioembed.workflows.measuring.figures import drawings
from bioembed.workflows.measuring.study import Choices, Study
from bioembed.workflows.measuring.subjects import subject_of
from bioembed.workflows.measuring.tables import GROUPS, TABLES, TYPES, VECTORS, Table, tables_named
from bioembed.workflows.open_project import ProjectSource

ClipUnit = Literal["song", "call", "note"]
Identity = Literal["individual", "type"]


def measure(
    project: ProjectSource | Data,
    out: str | os.PathLike[str],
    *,
    only: str | Iterable[str] | None = None,
    by: str | None = None,
    within: str | None = None,
    unit: ClipUnit | None = None,
    bout_gap_s: float | None = None,
    min_songs: int = 1,
    coordinates: str | os.PathLike[str] | None = None,
    identity: Identity = "individual",
    occasion: str | None = None,
    acoustics: bool = True,
    seed: int = 0,
    jobs: int | None = None,
) -> Measurements:
    """Write repertoires, sharing, sequences, notes, contours, tests and plates to `out`.

    project: or the folder of `assign`, or any data, whose labels then serve as its types.
    only: the tables wanted, such as `"song_notes,contours"`. No others are computed.
    by, within: a column whose groups are compared, and one within whose values they are.
    unit: what a clip is. By default it is what `segment` or the species says, or else a song.
    bout_gap_s: a longer silence ends a bout. By default the clips' `bout` column says where bouts
        end, or else the limit is measured from the gaps.
    min_songs: the fewest songs by which an individual or a site has a type, or is heard on an
        occasion.
    coordinates: a table of individuals or sites and their places, to use before the clips' own.
    identity: `type` takes each type for one individual, for capture histories.
    occasion: the column of their occasions, by default `date`.
    acoustics: whether to measure each clip's sound, which takes longest.
    """
    folder = Path(out).expanduser()
    choices = Choices(
        bout_gap_s=bout_gap_s,
        min_songs=min_songs,
        coordinates=None if coordinates is None else Path(coordinates).expanduser(),
        acoustics=acoustics,
        by=by,
        within=within,
        identity=identity,
        occasion=occasion,
        seed=seed,
        threads=Resources(jobs=jobs).threads,
    )
    _check_choices(choices, unit)
    wanted = _wanted(only, by)
    if is_project(folder):
        raise InputError(
            f"{folder} is a project, and has tables of the same names. Choose another --out, "
            f"such as {folder / 'measures'}."
        )
    check_folder(folder, [f"{table.name}.csv" for table in wanted if only is not None])
    embed = any(VECTORS in table.needs for table in wanted)
    subject = subject_of(project, embed=embed, seed=seed, jobs=jobs)
    study = Study(replace(subject, unit=unit or subject.unit), choices)
    if not subject.typed:
        wanted = _without_types(wanted, study, named=only is not None)
    # A bad column is refused before the long work.
    _ = by and study.grouping, (occasion or identity == "type") and study.captures
    study.notes[:0] = _opening_notes(study.subject, {table.name for table in wanted})
    made = [(table, rows) for table in wanted if (rows := table.rows(study)) is not None]
    names = {table.name for table, _ in made}
    if only is not None and (
        lacking := [table.name for table in wanted if table.name not in names]
    ):
        study.notes.append(f"These clips hold nothing for: {', '.join(lacking)}.")
    # These two are written in blocks, and what they rest on must be in the notes by then.
    _ = "contours" in names and study.insides, "song_notes" in names and study.song_notes
    figures = list(drawings(study, names))
    findings = Findings(
        tables=[(f"{t.name}.csv", t.title.format(study.subject.unit), rows) for t, rows in made],
        texts={"captures.inp": study.captures.mark_text()}
        if "captures" in names and study.captures
        else {},
        drawings=figures,
        notes=study.closing_notes(),
        methods=measure_methods(study.subject, study.steps, repertoires="repertoire" in names),
        tests=study.between if "groups" in names else None,
        simulated=subject.simulated,
        bout_gap_s=study.sequences.gap_s if study.has("sequences") else None,
        min_songs=min_songs,
        state=_state(study),
    )
    return write_measurements(findings, folder, beside_earlier=only is not None)


def _check_choices(choices: Choices, unit: str | None) -> None:
    if choices.bout_gap_s is not None and not 0 < choices.bout_gap_s < math.inf:
        raise InputError(f"The bout gap is {choices.bout_gap_s} s. Give a number above 0.")
    if choices.min_songs < 1:
        raise InputError(f"--min-songs is {choices.min_songs}. Give 1 or more.")
    if choices.seed < 0:
        raise InputError(f"The seed is {choices.seed}. Give 0 or more.")
    if choices.within and not choices.by:
        raise InputError("--within restricts the comparison of --by. Give that too.")
    if unit is not None and unit not in get_args(ClipUnit):
        raise unknown_name("unit", unit, get_args(ClipUnit))
    if choices.identity not in get_args(Identity):
        raise unknown_name("identity", choices.identity, get_args(Identity))


def _wanted(only: str | Iterable[str] | None, by: str | None) -> list[Table]:
    if only is None:
        return [table for table in TABLES if by or GROUPS not in table.needs]
    wanted = tables_named(only)
    compared = [table.name for table in wanted if GROUPS in table.needs]
    if compared and not by:
        raise InputError(f"{compared[0]}.csv compares groups. Name their column with --by.")
    if by and not compared:
        raise InputError("--only names no table that --by makes. Add groups to it, or drop --by.")
    return wanted


def _without_types(wanted: list[Table], study: Study, *, named: bool) -> list[Table]:
    remedy = "Give a project that `bioembed cluster` made, or a column 'label'."
    if lacking := [table.name for table in wanted if TYPES in table.needs]:
        if named:
            raise InputError(f"{lacking[0]}.csv needs types, and these clips have none. {remedy}")
        study.notes.append(
            f"The clips have no types, which these tables need: {', '.join(lacking)}. {remedy}"
        )
    return [table for table in wanted if TYPES not in table.needs]


def _opening_notes(subject: Subject, tables: set[str]) -> Iterator[str]:
    found, noun = subject.found, subject.unit
    if subject.simulated:
        yield "The data are SIMULATED."
    if found and "repertoire" in tables:
        yield from withheld_notes(found.repertoires, noun)
        if sorted_together(found) and not found.confirmed[found.clusters >= 0].all():
            yield (
                f"All individuals were sorted together, so each misplaced {noun} adds a type to "
                "its singer. Check the types that an individual sang once or twice (usage.csv)."
            )
    if rejected := len(subject.clips) - len(subject.kept):
        yield f"Left out {counted(rejected, 'rejected clip')}. No transition is counted across one."
    noise = int((songs_in(subject.clips)["cluster"] == NOISE).sum())
    if noise and any(TYPES in table.needs for table in TABLES if table.name in tables):
        yield (
            f"Left {counted(noise, noun)} of no type (noise) out of sharing, similarity and "
            "transitions. Each counts as a type heard once in coverage and the estimated size."
        )


def _state(study: Study) -> str:
    """Tables of two runs may lie together only if this is the same."""
    subject = study.subject
    clips = subject.clips[["clip_id", "song_cluster", "song", "individual", "site"]].astype(str)
    return digest(clips.to_numpy().tolist(), subject.names, subject.unit)
