"""The tables and notes of `bench`."""

from bioembed._util.text import counted, short_text, some_of
from bioembed.core.species import SCOPE_WORDS
from bioembed.evaluation.intervals import Estimate
from bioembed.evaluation.results import Results, Row, TaskRecord
from bioembed.evaluation.wording import count_of, plural_of
from bioembed.report.tables import TextTable, data_line

_BESIDE_THE_MAIN = 2
MODES = {
    "tuned": "tuned on the val clips",
    "paper": "the paper's fixed settings",
    "oracle": "oracle, chosen on the test labels and so OPTIMISTIC",
    "default": "the default of `cluster`",
    "custom": "a clusterer given in Python",
}


def heading(results: Results) -> list[str]:
    data, test, mode = results.data, results.split["test"], results.protocol["clustering"]
    owners = len(test["individuals"])
    counts = [counted(test["clips"], "clip"), counted(test["types"], "type")]
    counts += [counted(owners, "individual")] * bool(owners)
    untuned = ", since there are no val clips" * (mode == "paper" and not results.held_apart)
    lines = [
        data_line(data["source"], data["simulated"], data["species"]["name"]),
        f"Test: {', '.join(counts)}. Labels are taken as {SCOPE_WORDS[data['labels']]}.",
        f"Held apart: {held_apart_words(results)}. Intervals resample {units_words(results)}.",
    ]
    if results.fit == "shared":
        lines.append("Fit: shared. Every embedder is fitted to the training clips, without labels.")
    return [*lines, f"Clustering: {MODES[mode]}{untuned}."] if mode in MODES else lines


def held_apart_words(results: Results) -> str:
    column = results.held_apart
    given = " (the data's own split)" * (results.split["method"] == "given")
    folds = f", in {len(results.folds)} folds" * bool(results.folds)
    return f"{plural_of(column)}{given}{folds}" if column else "nothing"


def units_words(results: Results) -> str:
    return count_of(*results.units)


def tables(results: Results) -> list[TextTable]:
    """A table for each task, and one of details. Each is narrow enough for a terminal."""
    tasks = {name: task for name, task in results.tasks.items() if not task.problem}
    found = [_task_table(results, task) for task in tasks.values()]
    if not (scored := _best_first(results, results.main)):
        return found
    columns = [
        (task.scores[key].label, key)
        for task in tasks.values()
        for key in _others(task)[_BESIDE_THE_MAIN:]
        if any(key in row.metrics for row in scored)
    ]
    types, clustered = results.types_to_find, results.protocol["clustering"] in MODES
    header = [*["clusters"] * clustered, *(label for label, _ in columns), "dims", "clips/s"]
    lines = [
        [
            row_name(row, results),
            *["-" if row.clusters is None else f"{row.clusters:.0f}/{types}"] * clustered,
            *_values(row, *(key for _, key in columns)),
            f"{row.dimensions:,}",
            speed_text(row),
        ]
        for row in scored
    ]
    optimistic = " (optimistic)" * results.protocol["optimistic"]
    found.append(TextTable(f"Details{optimistic}", ["embedder", *header], lines))
    return [*found, _folds_table(results, scored)] if results.folds else found


def _folds_table(results: Results, scored: list[Row]) -> TextTable:
    """Folds run down, since there may be many."""
    lines = []
    for number, fold in enumerate(results.folds):
        test, values = fold["test"], (row.by_fold[number]["scores"][results.main] for row in scored)
        who = count_of(test["units"], results.units[1])
        if results.held_apart == "individual":
            who = some_of([short_text(name, 16) for name in test["individuals"]], 3)
        counts = (f"{test[count]:,}" for count in ("clips", "types"))
        lines.append([f"{number + 1}: {who}", *counts, *(f"{value:z.3f}" for value in values)])
    header = ["fold", "clips", "types", *(row_name(row, results) for row in scored)]
    return TextTable(f"{results.scores[results.main].label} in each fold", header, lines)


def _task_table(results: Results, task: TaskRecord) -> TextTable:
    main, beside = task.main, _others(task)[:_BESIDE_THE_MAIN]
    scored = _best_first(results, main)
    lines = [
        [
            row_name(row, results),
            interval_text(row.metrics[main], ""),
            _against_the_best(results, row, main),
            *_values(row, *beside),
        ]
        for row in scored
    ]
    for row in (row for row in results.rows if main not in row.metrics):
        lines.append([row_name(row, results), status_word(row), "", *[""] * len(beside)])
    against = "against the best" if main == results.main else f"against {results.best}"
    header = [f"{task.scores[main].label} (95% interval)", against]
    header += [task.scores[key].label for key in beside]
    optimistic = results.protocol["optimistic"] and task.scores[main].of_clusters
    title = (task.summary or task.scores[main].label) + " (optimistic)" * optimistic
    return TextTable(title, ["embedder", *header], lines)


def _others(task: TaskRecord) -> list[str]:
    return [key for key in task.scores if key != task.main]


def _best_first(results: Results, key: str) -> list[Row]:
    scored = (row for row in results.rows if key in row.metrics)
    return sorted(scored, key=lambda row: -row.metrics[key].value)


def _against_the_best(results: Results, row: Row, key: str) -> str:
    if key in row.versus_best:
        return interval_text(row.versus_best[key], "+")
    return "best" if row.embedder == results.best and key == results.main else ""


def status_word(row: Row) -> str:
    """For a row that lacks a task's scores."""
    return "failed" if row.status == "ok" else row.status


def notes(results: Results) -> list[str]:
    lines = []
    if results.best is not None and "types" in results.tasks:
        lines.append(
            "clusters: found/true types. NN and mAP: nearest neighbour and mean average precision, "
            "without UMAP. clips/s: without decoding."
        )
    if any("nmi_within_individual" in row.metrics for row in results.rows):
        lines.append("own NMI: within each individual that has several types.")
    if floor := results.site_floor:
        scores = (f"{key.upper()} {value:.3f}" for key, value in floor.items())
        lines.append(f"The site alone gives {' and '.join(scores)}.")
    lines += [note for task in results.tasks.values() for note in task.notes]
    lines += _fold_notes(results)
    count, unit = results.units
    if count < 10:
        remedy = " --folds scores the others too." * results.has_unscored_units
        lines.append(f"With {count_of(count, unit, 'test')}, intervals are rough.{remedy}")
    if results.skipped:
        lines.append(f"Skipped {counted(len(results.skipped), 'clip')}.")
    for row in results.rows:
        if row.changed_options:
            changes = ", ".join(f"{name}={row.options[name]}" for name in row.changed_options)
            lines.append(f"{row_name(row, results)} ran with {changes}.")
        if row.chosen:
            lines.append(f"{row.embedder}: {row.chosen} was chosen on the val clips.")
        if row.fit == "own" and results.fit == "shared":
            lines.append(f"{row.embedder} has a fit of its own, and is not fitted again.")
        if note := row.weights.get("note"):
            lines.append(f"{row.embedder}: {note}")
    return [*lines, *_background_notes(results), *cautions(results)]


def _fold_notes(results: Results) -> list[str]:
    if not results.folds:
        return []
    count, unit = results.units
    lines = [
        *filter(None, [results.split.get("note")]),
        f"Each fold is scored alone, and scores are means over the folds by their {plural_of(unit)}"
        + ". Clusters and types are added up" * (results.protocol["clustering"] in MODES)
        + ".",
    ]
    if count == len(results.folds):
        lines.append(
            f"Each fold is {count_of(1, unit)}, so no score tells how two are matched or confused."
        )
    if "species" in results.folds[0]:
        lines.append("Each fold measured its own species profile. species.toml is the first's.")
    return lines


def cautions(results: Results) -> list[str]:
    """What is missing or may mislead. A suite repeats these."""
    lines = [
        f"The task {name} was not scored. {task.problem}"
        for name, task in results.tasks.items()
        if task.problem
    ]
    for row in results.rows:
        if row.status != "ok":
            lines.append(f"{row.embedder} ({row.status}): {row.message}")
        lines += [f"{row.embedder} failed at {task}: {why}" for task, why in row.failures.items()]
        if row.saw_test_individuals:
            heard = "individuals" if results.held_apart in ("individual", "site") else "clips"
            lines.append(f"* {row.embedder} was trained on test {heard}: its score is OPTIMISTIC.")
        if "‡" in row_marks(row, results):
            lines.append(
                f"‡ {row.embedder} fits itself to the data, without labels. --fit shared gives "
                "every embedder that advantage."
            )
    if fitted := [row.embedder for row in results.rows if row.fitted_on_scored_clips]:
        were = "was" if len(fitted) == 1 else "were"
        lines.append(
            f"† {', '.join(fitted)} {were} fitted on the scored clips, without their labels."
        )
    if problem := results.background.get("problem"):
        lines.append(f"The background was not checked: {problem}.")
    verdicts = results.background.get("embedders", {})
    if telling := [name for name, verdict in verdicts.items() if verdict.get("predicts")]:
        lines.append(
            f"WARNING: the sound beside the vocalizations predicts their labels for "
            f"{', '.join(telling)}, so the score may be the site or the recorder."
        )
    return lines


def _background_notes(results: Results) -> list[str]:
    verdicts = results.background.get("embedders")
    if not results.background and results.data.get("intervals"):
        return ["--background checks whether the sound beside these intervals tells their labels."]
    if not verdicts:
        return []
    each = ", ".join(
        f"{name} {v['accuracy']:.2f}" if "accuracy" in v else f"{name} failed ({v['problem']})"
        for name, v in verdicts.items()
    )
    chance = [f" Chance is {v['chance']:.2f}." for v in verdicts.values() if "chance" in v]
    return [
        f"Background: the sound beside {counted(results.background['clips'], 'clip')} names this "
        f"share of their types: {each}.{''.join(chance[:1])}"
    ]


def row_name(row: Row, results: Results) -> str:
    name = f"{row.embedder} ({row.preset})" if row.preset else row.embedder
    return name + row_marks(row, results)


def row_marks(row: Row, results: Results) -> str:
    favoured = row.fit == "own" and results.fit == "none"
    return "*" * row.saw_test_individuals + "†" * row.fitted_on_scored_clips + "‡" * favoured


def speed_text(row: Row) -> str:
    speed = row.clips_per_second
    return "-" if speed is None else f"{speed:,.{0 if speed >= 10 else 2}f}"


def _values(row: Row, *names: str) -> list[str]:
    return [
        f"{row.metrics[name].value:{'.0%' if name == 'noise' else 'z.3f'}}"
        if name in row.metrics
        else "-"
        for name in names
    ]


def interval_text(score: Estimate, sign: str) -> str:
    value = f"{score.value:{sign}z.3f}"
    if score.low is None or score.high is None:
        return value
    return f"{value} ({score.low:{sign}z.2f}, {score.high:{sign}z.2f})"
