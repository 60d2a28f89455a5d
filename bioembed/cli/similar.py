"""`bioembed similar`"""

from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed.cli.project_flags import with_project

_FILE = click.Path(path_type=Path, dir_okay=False)


@click.command()
@with_project(embeds=True)
@click.argument("query")
@click.option(
    "--top", type=click.IntRange(min=1), default=20, show_default=True, help="How many to list."
)
@click.option(
    "--leave-out",
    type=click.Choice(["recording", "individual", "type"]),
    multiple=True,
    help="Skip the query's own. Repeatable.",
)
@click.option("--out", type=_FILE, metavar="FILE.csv", help="Write the list here too.")
@click.option("--sheet", type=_FILE, metavar="FILE.png", help="Draw their spectrograms here.")
def similar(project: "bioembed.Project", query: str, **arguments: Any) -> None:
    """List a project's clips that sound most like QUERY.

    QUERY is an audio file, an interval of one such as dawn.wav#12.5-14, a clip's id or a type.
    """
    from bioembed.report.terminal import print_lines, print_table

    matches = bioembed.similar(project, query, **arguments)
    lines = [
        [
            f"{each.similarity:.3f}",
            each.clip.type or "noise",
            each.clip.clip.individual or "",
            f"{each.clip.clip.member or each.clip.clip.path.name}"
            f"#{each.clip.onset_s:.3f}-{each.clip.offset_s:.3f}",
            each.clip.id,
        ]
        for each in matches
    ]
    print_table(f"Nearest to {query}", ["similarity", "type", "individual", "clip", "id"], lines)
    written = [arguments["out"], arguments["sheet"] if matches else None]
    print_lines(["Every clip is left out."] * (not matches))
    print_lines(f"Wrote {path}." for path in written if path)
