"""What `assign` writes and prints."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from bioembed._util.output import Output
from bioembed._util.text import counted
from bioembed.catalogue.assigning import Assignment
from bioembed.catalogue.names import UNKNOWN_NAME
from bioembed.catalogue.rates import Rate
from bioembed.report.tables import TextTable
from bioembed.tables.writer import write_skipped, write_table

TABLE, RECORD = "assigned.csv", "assigned.json"
FORMAT = 1
_LEAST_RIGHT = 0.7


def output_in(folder: Path) -> Output:
    return Output(folder, RECORD, FORMAT, (TABLE,), others=("skipped.csv",))


def write_assignment(found: Assignment, about: Mapping[str, object], folder: Path) -> None:
    record = {
        **about,
        "by": found.by,
        "threshold": found.threshold,
        "held_out": found.held_out,
        "untested": found.untested,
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
    if found.untested == "fit":
        return [
            *lines,
            "No error rates are promised: the embedder has learnt from the catalogue's clips, so "
            "they would fare better than new ones. `bioembed cluster --data PROJECT --keep-labels` "
            "makes a project that can be tested.",
        ]
    if found.untested:
        return [
            *lines,
            f"No error rates are promised: the catalogue cannot test clips from another "
            f"{found.untested}. For that, its {found.by}s must each come from several, as told "
            f"by a column '{found.untested}'.",
        ]
    if (rates := found.expected) is None:
        return [*lines, f"No error rates are promised: the catalogue has too few {found.by}s."]
    lines += [
        f"Rates to expect in 9 of 10 such batches, from the catalogue with each {found.held_out} "
        "held out in turn:",
        f"  a known {found.by} gets the right name {_share(rates.right)}, a wrong one "
        f"{_share(rates.wrong)}, and unknown {_share(rates.missed)}",
        f"  a new {found.by} gets unknown {_share(rates.refused)}",
    ]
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
