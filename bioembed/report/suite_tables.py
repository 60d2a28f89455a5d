"""The tables and notes of a suite."""

from collections import defaultdict

from bioembed._util.text import counted
from bioembed.evaluation.intervals import Estimate
from bioembed.evaluation.standings import Standing, Standings
from bioembed.evaluation.suite import SuiteResults
from bioembed.report.bench_tables import (
    cautions,
    held_apart_words,
    interval_text,
    row_marks,
    status_word,
    units_words,
)
from bioembed.report.tables import TextTable

HOW_TO_READ = (
    "The difference is of the means, with a paired 95% interval. 'these sets' resamples what each "
    "set held apart; 'other sets' takes the sets as a sample, and so says what to expect of "
    "another animal. An embedder has a mean and a rank only if it was scored on every set."
)


def heading(suite: SuiteResults) -> list[str]:
    count, scored = len(suite.sets), len(suite.finished)
    missing = f", of which {count - scored} not scored" * (scored < count)
    lines = [f"Suite: {suite.name} ({counted(count, 'set')}{missing})"]
    if fitted := [name for name, each in suite.finished.items() if each.fit == "shared"]:
        where = "every set" if len(fitted) == scored else ", ".join(fitted)
        lines.append(f"Fit: shared by every embedder, on {where}.")
    return lines


def tables(suite: SuiteResults) -> list[TextTable]:
    """The sets, and then a table for each ranked score. Sets run down, as a terminal is narrow."""
    return [sets_table(suite), *(_tall(suite, key, each) for key, each in suite.standings.items())]


def sets_table(suite: SuiteResults) -> TextTable:
    lines = []
    for name, each in suite.sets.items():
        if (results := each.results) is None:
            lines.append([name, "not scored", *[""] * 5])
            continue
        test, protocol = results.split["test"], results.protocol
        lines.append(
            [
                set_name(suite, name),
                results.data["species"]["name"],
                *(f"{test[count]:,}" for count in ("clips", "types")),
                _held_apart(suite, name),
                units_words(results),
                protocol["clustering"] + " (OPTIMISTIC)" * protocol["optimistic"],
            ]
        )
    header = ["set", "species", "clips", "types", "held apart", "resampled", "clustering"]
    return TextTable("The test sets", header, lines)


def wide_table(suite: SuiteResults, key: str, standings: Standings) -> TextTable:
    """Embedders by sets. Its first line says what each set held apart."""
    sets = standings.sets
    against = [f"against {standings.peer}: these sets", "other sets"]
    header = ["embedder", *(set_name(suite, name) for name in sets), "mean", "mean rank", *against]
    lines = [["held apart", *(_held_apart(suite, name, key) for name in sets), *[""] * 4]]
    for line in standings.lines:
        cells = (cell_text(suite, name, line) for name in sets)
        lines.append([line.embedder, *cells, *_summary(line)])
    return TextTable(title(suite, key, standings), header, lines)


def _tall(suite: SuiteResults, key: str, standings: Standings) -> TextTable:
    lines = [
        [
            set_name(suite, name),
            _held_apart(suite, name, key),
            *(cell_text(suite, name, line) for line in standings.lines),
        ]
        for name in standings.sets
    ]
    names = ["mean", "mean rank", f"against {standings.peer}", "these sets", "other sets"]
    columns = [
        [
            *_summary(line)[:2],
            _difference(line),
            *map(_bounds, (line.on_these_sets, line.on_other_sets)),
        ]
        for line in standings.lines
    ]
    if len(standings.sets) == 1:  # it is its own mean, and no sample of others
        names, columns = names[2:4], [column[2:4] for column in columns]
    lines += [
        [name, "", *cells] for name, *cells in zip(names, *columns, strict=True) if any(cells)
    ]
    header = ["set", "held apart", *(line.embedder for line in standings.lines)]
    return TextTable(title(suite, key, standings), header, lines)


def title(suite: SuiteResults, key: str, standings: Standings) -> str:
    sets = [suite[name] for name in standings.sets]
    optimistic = any(each.protocol["optimistic"] and each.scores[key].of_clusters for each in sets)
    task, label = standings.task, standings.label
    return (label if task in label else f"{task}: {label}") + " (OPTIMISTIC)" * optimistic


def set_name(suite: SuiteResults, name: str) -> str:
    return f"{name} (SIMULATED)" if suite[name].data["simulated"] else name


def cell_text(suite: SuiteResults, name: str, line: Standing) -> str:
    row = next((row for row in suite[name].rows if row.embedder == line.embedder), None)
    if row is None:
        return "not run"
    if name not in line.values:
        return status_word(row)
    return f"{line.values[name]:z.3f}{row_marks(row, suite[name])}"


def _held_apart(suite: SuiteResults, name: str, key: str = "") -> str:
    """From learners, and then from the examples if the score's task names a column of its own."""
    results = suite[name]
    words = held_apart_words(results).partition(" (")[0]
    own = [task.apart for task in results.tasks.values() if task.apart and key == task.main]
    return "; ".join([words, *own]).removeprefix("nothing; ")


def _summary(line: Standing) -> list[str]:
    if line.mean is None:
        return [""] * 4
    these = interval_text(line.on_these_sets, "+") if line.on_these_sets else ""
    return [f"{line.mean:z.3f}", f"{line.mean_rank:.1f}", these, _bounds(line.on_other_sets)]


def _difference(line: Standing) -> str:
    return f"{line.on_these_sets.value:+z.3f}" if line.on_these_sets else ""


def _bounds(estimate: Estimate | None) -> str:
    if estimate is None or estimate.low is None:
        return ""
    return f"({estimate.low:+z.2f}, {estimate.high:+z.2f})"


def notes(suite: SuiteResults) -> list[str]:
    """A caution that several sets share is given once, after their names."""
    sets_by_caution = defaultdict(list)
    for name, each in suite.sets.items():
        for caution in cautions(each.results) if each.results else [each.problem]:
            sets_by_caution[caution].append(name)
    lines = [f"{', '.join(names)}: {caution}" for caution, names in sets_by_caution.items()]
    return [HOW_TO_READ, *lines]
