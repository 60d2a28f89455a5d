"""Write the leaderboard in docs/results.md and README.md from the results in benchmarks/results.

    python benchmarks/leaderboard.py
    python benchmarks/leaderboard.py --run                          # the suite's own embedders
    python benchmarks/leaderboard.py --run --embedders lagcov,drl --sets canary,chick
    python benchmarks/leaderboard.py --run --boards shared,default  # no UMAP

With --run, benchmarks/suite.toml is first scored again and stored, set by set. Other embedders'
rows stay while they still compare. That needs BIOEMBED_TEST_DATA for the recordings, and
BIOEMBED_TEST_BIRDNET for BirdNET's weights. A killed run goes on from where it was.
"""

import logging
import os
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed import Results, SuiteResults
from bioembed._util.files import write_text
from bioembed.evaluation.standings import Standing, Standings
from bioembed.evaluation.suite import SetOutcome
from bioembed.regression.likeness import setting_of
from bioembed.report.bench_tables import interval_text, speed_text
from bioembed.report.suite_tables import HOW_TO_READ, sets_table, wide_table
from bioembed.report.tables import TextTable, markdown_table
from bioembed.workflows.suite_file import read_suite
from stored_suites import store

HOME = Path(__file__).parent
RESULTS = HOME / "results"
PAGE, README = HOME.parent / "docs" / "results.md", HOME.parent / "README.md"
BEGIN, END = "<!-- leaderboard: begin -->", "<!-- leaderboard: end -->"
# What each stored board asks of every set. Only `tuned` runs UMAP, which is slow.
BOARDS: dict[str, dict[str, Any]] = {
    "shared": {"clustering": "default", "fit": "shared"},
    "default": {"clustering": "default", "fit": "none"},
    "tuned": {"clustering": "tuned", "fit": "none", "tasks": "types"},
}
OPTIONS: dict[str, dict[str, object]] = {
    "wav2vec2": {"weights": "facebook/wav2vec2-base-960h", "layer": 1},
    "birdnet": {"weights": os.environ.get("BIOEMBED_TEST_BIRDNET")},
}
# The sets whose scored clips shaped a design, and so flatter it. They are marked in every table.
SHAPED = dict.fromkeys(
    ("canary", "bellbird", "chick", "yellowhammer", "chickadee"), "It was used for design."
) | {
    "ovenbird": "Its test males had a part in the design of `lagcov` and `drl`.",
    "bengalese-finch": "One of the birds, `bl26lb16`, was used for design.",
    "killer-whale": "A prototype of `blend` was compared on it; the present recipe was not.",
}
UNSHAPED = {"zebra-finch": "Its train and val birds were used for design, and are not scored."}
# Each table of the sets: its board, its score and its heading.
TABLES = (
    ("shared", "ami", "Types, as `cluster` sorts them: AMI"),
    ("shared", "retrieval_map", "Retrieval: mAP"),
    ("shared", "few_shot_3", "Three examples of each type: accuracy"),
    ("shared", "open_set", "Known and new types: the open-set score"),
    ("shared", "identity_across", "Identity on other dates or in other situations"),
    ("default", "retrieval_map", "With no shared fit: retrieval mAP"),
    ("tuned", "nmi", "With no shared fit: NMI by the paper's protocol"),
)
# The README's columns.
MEANS = {
    "ami": "types: AMI",
    "retrieval_map": "retrieval: mAP",
    "few_shot_3": "3-shot",
    "open_set": "open-set",
    "identity_across": "identity",
}

HEAD = f"""\
`python benchmarks/leaderboard.py` writes this section from `benchmarks/results`, so do not edit it.
With `--run`, it first scores `benchmarks/suite.toml` again, with seed 0.
[Evaluation](authors/evaluation.md) describes the tasks. Every embedder has the same label-free fit
(`--fit shared`), unless the heading says otherwise. The paper's protocol is `tuned` clustering, or
its fixed settings where nothing is held apart to tune on.

{HOW_TO_READ}

° marks a set that shaped a design, which flatters our own embedders. † marks a fit on the scored
clips, without their labels, and ‡ an embedder that fits itself where the others have no fit."""

Boards = Mapping[str, SuiteResults]


def score(
    embedders: Sequence[str] | None, only: Sequence[str] | None, boards: Sequence[str]
) -> bool:
    """Returns whether every cell got its scores."""
    suite = read_suite(HOME / "suite.toml")
    suite = replace(suite, options={**OPTIONS, **suite.options})
    if unknown := set(only or ()) - suite.sets.keys():
        raise click.UsageError(f"The suite has no set {', '.join(sorted(unknown))}.")
    if unknown := set(boards) - BOARDS.keys():
        raise click.UsageError(f"There is no board {', '.join(sorted(unknown))}.")
    complete = True
    for name in only or suite.sets:
        each = suite.sets[name]
        alone = replace(suite, sets={name: replace(each, data=each.load(), where={})})
        for board in (b for b in boards if b != "tuned" or "types" in each.asking["tasks"]):
            results = bioembed.bench_suite(alone, embedders, **BOARDS[board])[name]
            sound = tuple(row for row in results.rows if row.status == "ok" and not row.failures)
            unsuited = {key: task.problem for key, task in results.tasks.items() if task.problem}
            for task, problem in unsuited.items():
                click.echo(f"{name} does not suit {task}. {problem}")
            complete &= len(sound) == len(results.rows) and not unsuited
            path = RESULTS / f"{board}.json"
            sets = dict(bioembed.load_suite(path).sets) if path.exists() else {}
            earlier = sets[name].results if name in sets else None
            joined = _joined(earlier, replace(results, rows=sound), name)
            sets[name] = SetOutcome(results=joined, about=each.about)
            ordered = {key: sets[key] for key in suite.sets if key in sets}
            store(SuiteResults(name=suite.name, sets=ordered, peer=suite.peer), path)
    return complete


def _joined(earlier: Results | None, results: Results, name: str) -> Results:
    """The new rows, and those of other embedders that were scored in the same way."""
    rows = {row.embedder: row for row in results.rows}
    others = [row for row in earlier.rows if row.embedder not in rows] if earlier else []
    if earlier and others:
        old, new = (
            (setting_of(each), {"fit": "none", **each.protocol}) for each in (earlier, results)
        )
        if old == new:
            rows |= {row.embedder: row for row in others}
        else:
            click.echo(f"{name} has changed. Run again: {', '.join(r.embedder for r in others)}.")
    best = max(rows, key=lambda key: rows[key].metrics[results.main].value, default=None)
    return replace(results, rows=tuple(rows.values()), best=best)


def _marked(names: Sequence[str]) -> list[str]:
    return [name + "°" * (name in SHAPED) for name in names]


def _section(boards: Boards) -> list[str]:
    blocks = [HEAD]
    for name, key, heading in TABLES:
        if standings := boards[name].standings.get(key):
            table = wide_table(boards[name], key, standings)
            table = replace(table, header=_marked(table.header))
            blocks += [f"### {heading}", markdown_table(table)]
    board = boards["default"]
    sets = sets_table(board)
    sets = TextTable("", sets.header[:-1], [_marked(line[:1]) + line[1:-1] for line in sets.lines])
    credits = (
        f"- **{name}.** {each.about} {(SHAPED | UNSHAPED).get(name, 'It shaped no design.')}"
        for name, each in board.sets.items()
    )
    name, first = next(iter(board.finished.items()))
    lines = [[row.embedder, f"{row.dimensions:,}", speed_text(row)] for row in first.rows]
    return [
        *blocks,
        "### Size and speed",
        f"On the {name} clips, without decoding, on one thread of a busy machine: a rough ratio.",
        markdown_table(TextTable("", ["embedder", "dimensions", "clips/s"], lines)),
        "### The sets",
        markdown_table(sets),
        "\n".join(credits),
    ]


def _headline(boards: Boards) -> list[str]:
    shared, unfitted = (
        {title: boards[board].standings[key] for key, title in MEANS.items()}
        for board in ("shared", "default")
    )
    unfitted["the paper's protocol: AMI"] = boards["tuned"].standings["ami"]
    sets = boards["default"].finished.values()
    own_fit = {row.embedder for results in sets for row in results.rows if row.fit == "own"}
    return [
        "Means over real sets of birds, whales and cats, whose number is in brackets. Types are "
        "sorted as\n`cluster` sorts them, and the 95% intervals take the sets as a sample of "
        "animals. Most of the sets\nshaped a design: the [leaderboard](docs/results.md#leaderboard)"
        " says which, and has each set's scores and credit.",
        "**Like for like**, with the same label-free fit for every embedder (`--fit shared`):",
        _means(shared, compared=2),
        "**As they come** (`--fit none`). This flatters an embedder that fits itself (‡):",
        _means(unfitted, marked=own_fit),
    ]


def _means(columns: Mapping[str, Standings], compared: int = 0, marked: Container[str] = ()) -> str:
    """The first `compared` columns are each followed by the difference from the peer."""
    names = [line.embedder for line in next(iter(columns.values())).lines if line.mean is not None]
    header, lines = ["embedder"], {name: [name + "‡" * (name in marked)] for name in names}
    for number, (title, standings) in enumerate(columns.items()):
        width = 2 if number < compared else 1
        header += [f"{title} ({len(standings.sets)})", f"against {standings.peer}"][:width]
        found = {line.embedder: line for line in standings.lines}
        for name, cells in lines.items():
            line = found.get(name, Standing(embedder=name, values={}))
            mean = "" if line.mean is None else f"{line.mean:z.2f}"
            gap = interval_text(line.on_other_sets, "+") if line.on_other_sets else ""
            cells += [mean, gap][:width]
    return markdown_table(TextTable("", header, [*lines.values()]))


def pages() -> dict[Path, str]:
    """Each page as it stands, with what lies between its two markers written anew."""
    boards: Boards = {name: bioembed.load_suite(RESULTS / f"{name}.json") for name in BOARDS}
    written = {}
    for path, blocks in ((PAGE, _section(boards)), (README, _headline(boards))):
        before, _, rest = path.read_text("utf-8").partition(BEGIN)
        _, found, after = rest.partition(END)
        if not found:
            raise click.ClickException(f"{path} lacks {BEGIN} or {END}.")
        written[path] = before + "\n\n".join([BEGIN, *blocks, END]) + after
    return written


def _names(text: str | None) -> list[str] | None:
    return text.split(",") if text else None


@click.command(help=__doc__)
@click.option("--run", is_flag=True)
@click.option("--embedders", metavar="A,B")
@click.option("--sets", metavar="A,B")
@click.option("--boards", metavar="A,B", default=",".join(BOARDS), show_default=True)
def main(run: bool, embedders: str | None, sets: str | None, boards: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    complete = not run or score(_names(embedders), _names(sets), boards.split(","))
    for path, text in pages().items():
        write_text(path, text)
        click.echo(f"Wrote {path}")
    if not complete:
        raise click.ClickException("Some cells have no scores. The warnings above say why.")


if __name__ == "__main__":
    main()
