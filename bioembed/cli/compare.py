"""`bioembed compare`"""

from pathlib import Path

import click

import bioembed
from bioembed._util.files import write_text
from bioembed._util.text import counted, terminal_text

_FILE = click.Path(path_type=Path)


def _parse_tolerances(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> object:
    pairs = [text.rpartition("=") for text in texts]
    try:
        return {name.strip() or "all": float(value) for name, _equals, value in pairs}
    except ValueError as error:
        raise click.BadParameter("write one as 0.05, nmi=0.05 or lagcov.nmi=0.05.") from error


@click.command()
@click.argument("baseline", type=_FILE)
@click.argument("results", type=_FILE, nargs=-1, required=True)
@click.option(
    "--tolerance",
    "tolerances",
    multiple=True,
    metavar="[[EMBEDDER.]SCORE=]DROP",
    callback=_parse_tolerances,
    help="The drop to allow in a score, such as map, or in all. Repeatable.  [default: from seeds]",
)
@click.option("--markdown", type=_FILE, metavar="FILE", help="Also write this, for a pull request.")
@click.option("--junit", type=_FILE, metavar="FILE", help="Also write JUnit XML.")
@click.option(
    "--accept",
    is_flag=True,
    help="Write BASELINE from RESULTS instead. Runs under three or more seeds set its tolerances.",
)
def compare(
    baseline: Path,
    results: tuple[Path, ...],
    tolerances: dict[str, float],
    markdown: Path | None,
    junit: Path | None,
    accept: bool,
) -> None:
    """Show how RESULTS differs from BASELINE, and exit with 1 if a score fell.

    Both are runs on one set, or both are suites.
    """
    from bioembed._util.output import begins_with, output_files
    from bioembed.regression.baseline import run_file
    from bioembed.report import comparison as text
    from bioembed.report.terminal import print_lines, print_table

    if accept:
        if tolerances or markdown or junit:
            raise click.UsageError("--accept compares nothing. Drop the other options.")
        written = bioembed.accept_baseline(baseline, results)
        click.echo(terminal_text(f"Wrote {written} from {counted(len(results), 'run')}."))
        return
    if len(results) > 1:
        raise click.UsageError("Compare one run at a time. Several are for --accept.")
    found = bioembed.compare(baseline, results[0], tolerances=tolerances)
    for path, render in ((markdown, text.as_markdown), (junit, text.as_junit)):
        if path is not None:
            if path.resolve() in (run_file(run).resolve() for run in (baseline, *results)):
                raise click.UsageError("A report would overwrite a run. Name another file.")
            ours = begins_with(b"| embedder | score | baseline |", b"<testsuites tests=")
            with output_files(
                "compare", path.parent, path.name, looks_ours=ours
            ).writing() as scratch:
                write_text(scratch / path.name, render(found))
    table = text.changes_table(found)
    print_table(table.title, table.header, table.lines, numbers=True)
    print_lines([*text.remarks(found), text.verdict(found)])
    if not found.passed:
        raise SystemExit(bioembed.BioembedError.exit_status)
