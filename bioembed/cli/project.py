"""`bioembed project`"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

import click

import bioembed
from bioembed._util.text import counted, short_text
from bioembed.cli.project_flags import with_project

_CLIPS = click.argument("clips", nargs=-1, required=True)
_MOST_MISSING = 5


@click.group()
def project() -> None:
    """Show, correct and export a project.

    PROJECT is the folder that `cluster` wrote. CLIPS are ids from the column clip_id of its
    clusters.csv; a type's name, or `noise`, stands for all of its clips. Every edit can be undone.
    """


@project.command()
@with_project()
def show(project: bioembed.Project) -> None:
    """List the types."""
    from bioembed.report.terminal import print_table

    project.catch_up()
    types = project.types()
    lines = [
        [
            *(each.name, f"{each.clips:,}", f"{each.confirmed / each.clips:.0%}"),
            "" if each.stability is None else f"{each.stability:.2f}",
            short_text(each.note, 60),
        ]
        for each in types
    ]
    print_table("Types", ["type", "clips", "confirmed", "stability", "note"], lines)
    noise, rejected = (len(project.ids(name)) for name in ("noise", "rejected"))
    _say(
        f"{counted(len(project.ids()), 'clip')} in {counted(len(types), 'type')}, with {noise:,} "
        f"noise and {rejected:,} rejected. Species {project.species.name}, embedder "
        f"{project.about['embedder']}."
    )
    if not project.exported:
        _say("The exported files are out of date. Run `bioembed project export`.")
    _say_missing(project, "`bioembed project relocate` finds them by their content.")


@project.command()
@with_project()
def log(project: bioembed.Project) -> None:
    """List the edits."""
    from bioembed.report.terminal import print_table

    lines = [
        [str(edit.number), edit.time, edit.reviewer or "", edit.summary + " (undone)" * edit.undone]
        for edit in project.history()
    ]
    if lines:
        print_table("Edits", ["", "time", "reviewer", "edit"], lines)
    else:
        _say("There are no edits yet.")


@project.command()
@with_project(edits=True)
@click.argument("type_", metavar="TYPE")
@click.argument("name")
def rename(project: bioembed.Project, type_: str, name: str) -> None:
    """Give a type another name."""
    _done(project.rename(type_, name))


@project.command()
@with_project(edits=True)
@click.argument("type_", metavar="TYPE")
@click.argument("text")
def note(project: bioembed.Project, type_: str, text: str) -> None:
    """Set a type's note."""
    _done(project.set_note(type_, text))


@project.command()
@with_project(edits=True)
@click.argument("types", nargs=-1, required=True)
@click.option("--into", metavar="NAME", help="The name of the result.  [default: the first]")
def merge(project: bioembed.Project, types: Sequence[str], into: str | None) -> None:
    """Make one type of several."""
    _done(project.merge(types, into))


@project.command()
@with_project(edits=True)
@click.argument("type_", metavar="TYPE")
@click.option("--parts", type=int, metavar="N", help="[default: as many as the clusterer finds]")
@click.option("--preview", is_flag=True, help="Show the parts, and change nothing.")
def split(project: bioembed.Project, type_: str, parts: int | None, preview: bool) -> None:
    """Cut a type into parts by their sound."""
    groups = project.preview_split(type_, parts)
    for number, ids in enumerate(groups, 1):
        _say(f"Part {number} has {counted(len(ids), 'clip')}, such as {', '.join(ids[:3])}.")
    if not preview:
        _done(project.split(type_, groups))


@project.command()
@with_project(edits=True)
@_CLIPS
@click.option("--to", required=True, metavar="TYPE", help="A type, a new name, or noise.")
def move(project: bioembed.Project, clips: Sequence[str], to: str) -> None:
    """Move clips to a type, which confirms them."""
    _done(project.move(_ids(project, clips), to))


@project.command()
@with_project(edits=True)
@_CLIPS
def reject(project: bioembed.Project, clips: Sequence[str]) -> None:
    """Mark clips as not vocalizations."""
    _done(project.reject(_ids(project, clips)))


@project.command()
@with_project(edits=True)
@_CLIPS
@click.option("--clear", is_flag=True, help="Take their confirmation back.")
def confirm(project: bioembed.Project, clips: Sequence[str], clear: bool) -> None:
    """Say that clips, or whole types, are right."""
    _done(project.confirm(_ids(project, clips), confirmed=not clear))


@project.command()
@with_project(edits=True)
@click.option("--merge", type=float, help="Above 1 gives fewer clusters, below 1 more.")
def recluster(project: bioembed.Project, merge: float | None) -> None:
    """Cluster again what no person has placed, named, merged or split."""
    _done(project.recluster(merge))
    _say(f"The project has {counted(len(project.types()), 'type')}.")


@project.command()
@with_project(edits=True)
@click.argument("merge", type=float)
def cut(project: bioembed.Project, merge: float) -> None:
    """Make the clusters that no person has shaped coarser (MERGE above 1) or finer."""
    _done(project.cut(merge))
    _say(f"The project has {counted(len(project.types()), 'type')}.")


@project.command()
@with_project(edits=True)
def undo(project: bioembed.Project) -> None:
    """Take back the last edit."""
    edit = project.undo()
    _say(f"Undone: {edit.summary}." if edit else "There is nothing to undo.")


@project.command()
@with_project(edits=True)
def redo(project: bioembed.Project) -> None:
    """Make the edit again that was last undone."""
    edit = project.redo()
    _say(f"Redone: {edit.summary}." if edit else "There is nothing to redo.")


@project.command("import")
@with_project(edits=True, embeds=True)
@click.argument("table", required=False, type=click.Path(path_type=Path))
@click.option("--overrule", is_flag=True, help="Let the table win over decisions in the project.")
def import_(project: bioembed.Project, table: Path | None, overrule: bool) -> None:
    """Take in a hand-edited table as an edit.

    TABLE is a clusters.csv, a types.csv, a Raven table, Audacity labels or a folder of those. By
    default it is whatever has been edited in the project's own folder.
    """
    edits = project.import_table(table, overrule=overrule)
    for edit in edits:
        _done(edit)
    if not edits:
        _done(None)


@project.command()
@with_project()
@click.option("--report/--no-report", "page", default=None, help="[default: as cluster did]")
def export(project: bioembed.Project, page: bool | None) -> None:
    """Write clusters.csv and the other files anew."""
    project.export(report=page)
    _say(f"The files in {project.folder} are up to date.")


@project.command()
@with_project(edits=True, embeds=True)
@click.option("--audio", required=True, metavar="DIR", help="A folder that holds the recordings.")
def relocate(project: bioembed.Project, audio: str) -> None:
    """Find the recordings again by their content, whatever they are called now."""
    below, missing = os.path.abspath(Path(audio).expanduser()), set(project.missing_recordings())
    there = (path for path in project.recordings() if missing.isdisjoint((path, *path.parents)))
    found = [path for path in there if path.is_relative_to(below)]
    _say(f"{len(found):,} of the {counted(len(project.recordings()), 'recording')} are in {audio}.")
    if _say_missing(project, "A converted or trimmed copy does not count."):
        raise click.exceptions.Exit(1)


@project.command()
@with_project(edits=True, embeds=True)
def embed(project: bioembed.Project) -> None:
    """Renew the vectors with the embedder as it is now, and with its newest model."""
    project.embed_again()
    _say("Every clip has been embedded again. The types and edits are as they were.")


def _ids(project: bioembed.Project, words: Sequence[str]) -> list[str]:
    names = {"noise", "rejected", *(each.name for each in project.types())}
    return [id_ for word in words for id_ in (project.ids(word) if word in names else [word])]


def _say_missing(project: bioembed.Project, remedy: str) -> bool:
    if missing := project.missing_recordings():
        _say(f"{counted(len(missing), 'recording')} cannot be found. {remedy}")
        for path in missing[:_MOST_MISSING]:
            _say(f"  {path}")
    return bool(missing)


def _done(edit: bioembed.Edit | None) -> None:
    _say(f"{edit.summary}." if edit else "That changes nothing.")


def _say(line: str) -> None:
    from bioembed.report.terminal import print_lines

    print_lines([line])
