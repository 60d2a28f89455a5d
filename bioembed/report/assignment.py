"""What `assign` writes and prints."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from bioembed._util.output import Output
from bioembed._util.text import counted
from bioembed.catalogue.assigning import UNKNOWN_NAME, Assignment
from bioembed.catalogue.calibration import Rate
from bioembed.report.tables import TextTable
from bioembed.tables.writer import write_skipped, write_table

TABLE = "assigned.csv"
_FORMAT = 1
_LEAST_RIGHT = 0.7


def output_in(folder: Path) -> Output:
    return Output(folder, "assigned.json", _FORMAT, (TABLE,), others=("skipped.csv",))


def write_assignment(found: Assignment, about: Mapping[str, object], folder: Path) -> None:
    record = {
        **about,
        "by": found.by,
        "threshold": found.threshold,
        "held_out": found.held_out,
        "expected": found.expected and asdict(found.expected),
    }
    with output_in(folder).writing(record) as scratch:
        write_table(scratch / TABLE, found.manifest())
        write_skipped(scratch, found.skipped)


def assignment_table(found: Assignment) -> TextTable:
    counts = Counter(
        f"{name} ({group})" if group else name
        for name, group in zip(found.names, found.candidates, strict=True)
    )
    ordered = sorted(counts.most_common(), key=lambda line: line[0].startswith(UNKNOWN_NAME))
    return TextTable("Assigned", [found.by, "clips"], [[name, f"{n:,}"] for name, n in ordered])


def assignment_notes(found: Assignment) -> list[str]:
    unknown, groups = found.names.count(UNKNOWN_NAME), len({*found.candidates} - {None})
    lines = [
        f"Named {len(found.names) - unknown:,} of {counted(len(found.names), 'clip')}, at a score "
        f"of {found.threshold:g} or more. The {unknown:,} unknown hold "
        f"{counted(groups, f'candidate new {found.by}')}."
    ]
    if (rates := found.expected) is None:
        return [
            *lines,
            f"The catalogue has too few {found.by}s to tell what error rates to expect.",
        ]
    lines += [
        f"Error rates to expect, from the catalogue with each {found.held_out} held out in turn:",
        f"  a known {found.by} gets the right name {_share(rates.right)}, a wrong one "
        f"{rates.wrong.value:.0%}, and unknown {rates.missed.value:.0%}",
        f"  a new {found.by} gets unknown {_share(rates.refused)}, and a name "
        f"{1 - rates.refused.value:.0%}",
    ]
    if found.held_out == "clip":
        lines.append("Clips from another day or recording may well do worse.")
    if found.fitted:
        lines.append(
            "The embedder was fitted to the catalogue's clips, so later clips of a known "
            f"{found.by} are called unknown more often than that, faint ones above all."
        )
    if found.confirmed < 0.5:
        lines.append(
            f"{found.confirmed:.0%} of the catalogue is confirmed. These rates take its "
            "clusters for true, so they are too good where those are wrong."
        )
    if min(rates.right.value, rates.refused.value) < _LEAST_RIGHT:
        lines.append("These rates are poor: take the names as suggestions, and check them.")
    return lines


def _share(rate: Rate) -> str:
    return f"{rate.value:.0%} ({rate.low:.0%} to {rate.high:.0%})"
