"""`bioembed data`"""

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from bioembed._util.text import counted, duration_text, shell_text, size_text, terminal_text
from bioembed.cli.flags import reading_flags, split_flag
from bioembed.core.species import SCOPE_WORDS
from bioembed.tables.registry import find_dataset

Report = Mapping[str, Any]

_NAMES_SHOWN = 8


@click.group()
def data() -> None:
    """Check your own data, or fetch a public data set."""


@data.command()
@click.argument("data", metavar="D")
@reading_flags
@split_flag
@click.option("--seed", default=0, show_default=True, help="Seeds the split.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def check(as_json: bool, **arguments: Any) -> None:
    """Show what is understood of D, and list every clip that would be skipped."""
    from bioembed.report.terminal import print_lines, print_table
    from bioembed.workflows.check_data import check_data

    report = check_data(**arguments)
    if as_json:
        click.echo(json.dumps(report, indent=2))
        return
    print_lines([*(f"{name:<14}{text}" for name, text in _facts(report)), ""])
    first = ([cell or "" for cell in clip.values()] for clip in report["first_clips"])
    print_table("First clips", ["clip", "individual", "label"], first)
    if split := report["split"]:
        parts = ([p, *(f"{n:,}" for n in split[p].values())] for p in ("train", "val", "test"))
        titles = {"given": "The data's own split", "none": "Nothing is held apart"}
        title = titles.get(split["method"], "Split by {method}")
        print_table(title.format(**split), ["part", *split["test"]], parts, numbers=True)
    if (folds := report["bench_folds"]) > 1:
        print_lines([f"That tests too few, so bench will score every clip, in {folds} folds.", ""])
    for name, title in (("skipped", "Skipped"), ("unscored", "Embedded, but left out of bench")):
        if entries := report[name]:
            print_lines([f"{title}: {counted(len(entries), 'clip')}"], "bold")
            print_lines([*(f"  {entry['id']}: {entry['reason']}" for entry in entries), ""])
    problem = report["bench_problem"]
    print_lines([f"Ready for embed, but not for bench. {problem}" if problem else "Ready."])


def _facts(report: Report) -> Iterator[tuple[str, str]]:
    species, lengths = report["species"], report["duration_s"]
    kind = report["reading"]["format"] + (", SIMULATED" if report["simulated"] else "")
    yield "Data", f"{report['source']} ({kind})"
    band = f"{species['fmin_hz'] / 1000:g} to {species['fmax_hz'] / 1000:g} kHz"
    yield "Species", f"{species['name']}, {band}"
    files = counted(report["files"], "file")
    yield "Clips", f"{report['clips']:,} in {files}; {len(report['skipped']):,} skipped"
    yield "Individuals", f"{report['individuals']:,}{_names(report, 'individual')}"
    yield "Types", f"{report['types']:,}{_names(report, 'label')}"
    if report["types"]:
        several = counted(report["labels_of_several_individuals"], "label")
        scope = f"taken as {SCOPE_WORDS[report['labels']]} (--labels)"
        yield "Labels", f"{scope}; {several} in use by several individuals"
    spread = "{min:.3f} to {max:.3f} s, median {median:.3f} s".format(**lengths)
    yield "Durations", f"{spread}; {duration_text(lengths['total'])} in all"
    rates = (f"{int(r):,} Hz ({counted(n, 'clip')})" for r, n in report["sample_rates"].items())
    yield "Sample rates", ", ".join(rates)
    if report["other_columns"]:
        yield "Other columns", ", ".join(report["other_columns"])


def _names(report: Report, field: str) -> str:
    tally = report[f"clips_by_{field}"]
    if not tally:
        return ""
    shown = [f"{name} ({clips:,})" for name, clips in list(tally.items())[:_NAMES_SHOWN]]
    text = f": {', '.join(shown)}{', ...' * (len(tally) > len(shown))}"
    without = report["clips"] - sum(tally.values())
    return f"{text}; {counted(without, 'clip')} with no {field}" if without else text


@data.command()
@click.argument("name")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder to fill.  [default: one in the cache]",
)
@click.option("--mirror", metavar="URL", help="A server that holds a fetched folder.")
@click.option("--unpack", is_flag=True, help="Also extract the zip archives.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before downloading.")
def fetch(name: str, out: Path | None, mirror: str | None, unpack: bool, yes: bool) -> None:
    """Download a public data set. An interrupted download resumes."""
    from bioembed.workflows.registered_data import fetch_data

    spec = find_dataset(name)
    if spec.files is not None:
        size = size_text(spec.size_bytes) if spec.size_bytes else ""
        click.echo(terminal_text(f"{name}: {spec.summary}"))
        for title, text in (("Size", size), ("Licence", spec.licence), ("Cite", spec.citation)):
            click.echo(terminal_text(f"{title}: {text or 'not stated'}"))
        if sys.stdin.isatty() and not yes:
            click.confirm("Download it?", default=True, abort=True, err=True)
    folder = fetch_data(name, out, mirror=mirror, unpack=unpack)
    source = shell_text(name if out is None else f"{name}:{out}")
    click.echo(terminal_text(f"It is in {folder}. Use it with --data {source}"))
