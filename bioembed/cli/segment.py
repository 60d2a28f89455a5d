"""`bioembed segment`"""

from pathlib import Path
from typing import Any, get_args

import click

import bioembed
from bioembed._util.text import counted, duration_text, terminal_text
from bioembed.cli.flags import (
    Decorator,
    data_flags,
    folder_flag,
    run_flags,
    scheduler_flag,
    settings_of,
)
from bioembed.core.defaults import DEFAULT_LIKE_EMBEDDER, DEFAULT_MIN_SCORE, SURE, WANTED_PRECISION
from bioembed.core.species import Unit


def _setting(flag: str, name: str, purpose: str, metavar: str = "SECONDS") -> Decorator:
    return click.option(flag, name, type=float, metavar=metavar, help=purpose)


@click.command()
@data_flags()
@click.option(
    "--unit",
    type=click.Choice(get_args(Unit)),
    help="Whole songs, or single notes with their bouts.  [default: the species', or song]",
)
@_setting("--threshold", "threshold_db", "How far a note must stand above the noise floor.", "DB")
@_setting("--gap", "gap_s", "The longest pause within a song, or within a note.")
@_setting("--min-duration", "min_duration_s", "The shortest song or note.")
@_setting("--max-duration", "max_duration_s", "The longest song or note.")
@_setting("--bout-gap", "bout_gap_s", "The longest pause within a bout of notes.")
@_setting("--min-bout", "min_bout_s", "Notes in shorter bouts are dropped.")
@click.option(
    "--like",
    metavar="EXAMPLES",
    help="Find only sounds like these: a table of boxes, a folder of clips, or a project.",
)
@click.option(
    "--min-score",
    type=float,
    metavar="0..1",
    help=f"Lower finds more.  [default: {SURE} for notes, {DEFAULT_MIN_SCORE} with --like]",
)
@click.option(
    "--embedder",
    metavar="NAME",
    help=f"With --like, what compares the sounds.  [default: {DEFAULT_LIKE_EMBEDDER}]",
)
@click.option(
    "--detector",
    metavar="DIR",
    help="Repeat an earlier search.  [default: that in --out, if this run goes on from it]",
)
@click.option("--truth", metavar="TABLE", help="Score the result against your own boxes.")
@click.option(
    "--checked",
    metavar="all|D",
    help="Recordings that --truth covers though it has no box in them: all, a table or a folder.",
)
@click.option(
    "--wanted-precision",
    type=click.FloatRange(0, 1),
    default=WANTED_PRECISION,
    show_default=True,
    help="With --truth, say which score reaches this.",
)
@click.option(
    "--timezone",
    metavar="ZONE",
    help="That of the clocks which state none, as in Europe/London or UTC-5. Tables are in it.",
)
@folder_flag("The folder for manifest.csv, the picture, and the Raven and Audacity files.")
@run_flags
@scheduler_flag
def segment(
    out: Path, wanted_precision: float, options: dict[str, dict[str, str]], **arguments: Any
) -> None:
    """Find songs, notes, or sounds like some examples, in long recordings.

    A setting that you leave out is the species' own or, with no species, is measured from the
    recordings.
    """
    from bioembed.report.segment_text import agreement_lines, curve_lines, settings_lines

    # A detector knows its embedder, which the options then name.
    usual = next(iter(options), "") if arguments["detector"] else DEFAULT_LIKE_EMBEDDER
    own = settings_of(arguments["embedder"] or usual, options) if options else {}
    found = bioembed.segment(out=out, options=own, **arguments)
    noun = "sound" if "like" in found.settings else found.settings["unit"]
    lines = [
        *settings_lines(found.settings),
        f"Found {counted(len(found.clips), noun)} in {counted(found.recordings, 'recording')} "
        f"({duration_text(found.seconds)}). The manifest is {out / 'manifest.csv'}",
        *(agreement_lines(found.agreement) if found.agreement else ()),
    ]
    if found.curve is not None:
        lines += curve_lines(found.curve, found.settings["min_score"], wanted_precision)
    if found.searched["start"].notna().any():
        lines.append(f"{out / 'effort.csv'} and activity.png say how much was found in each hour.")
    if (picture := out / "segments.png").exists():
        lines.append(f"Look at {picture} to check the boxes.")
    click.echo(terminal_text("\n".join(lines)))
