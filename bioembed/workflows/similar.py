"""`similar`: the clips of a project that are nearest to a sound."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from bioembed._util.output import Output, begins_with, output_files
from bioembed._util.text import short_text
from bioembed.catalogue.search import LeaveOut
from bioembed.errors import InputError
from bioembed.project.as_data import is_project
from bioembed.project.search import Match, Query
from bioembed.report.figures import is_figure
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Item
from bioembed.tables.manifest_frame import manifest_frame
from bioembed.tables.writer import write_table
from bioembed.workflows.open_project import Project, ProjectSource, opened


def similar(
    project: ProjectSource,
    query: Query,
    *,
    top: int = 20,
    leave_out: Collection[LeaveOut] = (),
    out: str | os.PathLike[str] | None = None,
    sheet: str | os.PathLike[str] | None = None,
) -> list[Match]:
    """`Project.similar`, with the matches also written to the CSV file `out` if it is given.

    sheet: a PNG, SVG or PDF file for the spectrograms of the query and the best matches.
    """
    for path, suffixes in ((out, (".csv",)), (sheet, (".png", ".svg", ".pdf"))):
        if path is not None:
            _check_destination(Path(path), suffixes)
    with opened(project) as own:
        sound, matches = own.search(query, top, leave_out)
        if out is not None:
            with _output(Path(out)).writing() as scratch:
                _write_table(matches, scratch / Path(out).name)
        if sheet is not None and matches:
            with _output(Path(sheet)).writing() as scratch:
                _write_sheet(own, sound, matches, scratch / Path(sheet).name)
    return matches


def _check_destination(path: Path, suffixes: Sequence[str]) -> None:
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"Cannot write {path}. Name a file that ends in {' or '.join(suffixes)}.")
    if path.name.lower() == "clusters.csv" and is_project(path.parent):
        raise InputError(f"{path} is the project's own table. Choose another name.")
    _output(path).check()


def _output(path: Path) -> Output:
    """Release 0.1.0 kept no record of these files, so they are known by their look."""
    is_table = begins_with(b"path,onset_s,offset_s,similarity,type")
    looks_ours = is_table if path.suffix.lower() == ".csv" else is_figure
    return output_files("similar", path.parent, path.name, looks_ours=looks_ours)


def _write_table(matches: Sequence[Match], path: Path) -> None:
    columns: dict[str, Sequence[object]] = {
        "similarity": [round(each.similarity, 4) for each in matches],
        "type": [each.clip.type or "noise" for each in matches],
    }
    table = clip_table([Item(each.clip.clip, each.clip.audio) for each in matches])
    ids = {"clip_id": [each.clip.id for each in matches]}
    write_table(path, manifest_frame(table, columns, ids, label="given_label"))


def _write_sheet(
    project: Project, query: Item | None, matches: Sequence[Match], path: Path
) -> None:
    from bioembed.report.match_sheet import write_sheet

    panels = [] if query is None else [(f"query\n{short_text(query.clip.path.name)}", query.audio)]
    for rank, each in enumerate(matches, 1):
        clip = each.clip
        head = f"{rank}. type {short_text(clip.type or 'none', 16)} ({each.similarity:.2f})"
        where = f"{short_text(clip.clip.member or clip.clip.path.name, 24)} at {clip.onset_s:.1f} s"
        panels.append((f"{head}\n{where}", clip.audio))
    write_sheet(panels, project.species, path)
