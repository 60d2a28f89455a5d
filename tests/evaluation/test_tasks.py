"""The tasks, on vectors whose right scores are known, and on real recordings."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed.clustering.labels import codes
from bioembed.evaluation.task import resolved
from bioembed.tables.clip_table import clip_table
from bioembed.tables.groups import column_of, linked
from support import install_plugin, read_csv, rows_of, run_process, write_manifest

TASKS = bioembed.list_tasks()


def scores(name, vectors, types, occasions=None, groups=None):
    each = np.arange(len(types))
    occasions = each if occasions is None else occasions
    trial = bioembed.Trial(
        clips=tuple(bioembed.Clip(path=Path(f"{n}.wav")) for n in each),
        types=types,
        individuals=types,
        events=each,
        occasions=occasions,
        groups=occasions if groups is None else groups,
        units=each % 5,
    )
    found = resolved(TASKS[name].score)(vectors.astype(np.float32), trial)
    return {key: score.value for key, score in found.items()}


def around(classes, spread, seed=0, dimensions=64):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(classes.max() + 1, dimensions))
    return centres[classes] + spread * rng.normal(size=(len(classes), dimensions))


TYPES = np.repeat(np.arange(6), 24)
SITTINGS = np.arange(len(TYPES)) // 6  # four of each type


@pytest.mark.parametrize("name", ["retrieval", "few-shot", "open-set"])
def test_knowing_the_type_scores_and_knowing_the_recording_does_not(name):
    main = TASKS[name].main
    assert scores(name, around(TYPES, 0.1), TYPES, SITTINGS)[main] > 0.95
    recorder = around(SITTINGS, 0.1)
    assert scores(name, recorder, TYPES, SITTINGS)[main] < 0.3
    # The same vectors would have passed, had the recordings not been held apart.
    assert scores(name, recorder, TYPES)[main] > 0.35


def test_more_examples_help_and_a_common_type_counts_once():
    found = scores("few-shot", around(TYPES, 3), TYPES)
    assert found["few_shot_1"] + 0.05 < found["few_shot_3"] < found["few_shot_10"] - 0.05
    lopsided = np.repeat([0, 1], [90, 10])
    assert scores("few-shot", np.ones((100, 4)), lopsided)["few_shot_3"] == pytest.approx(0.5)


def test_a_new_type_that_sounds_like_a_known_one_is_not_refused():
    distinct, twins = (scores("open-set", around(t, 0.1), TYPES) for t in (TYPES, TYPES // 2))
    assert distinct["open_set_unknown"] > 0.95
    assert twins["open_set_unknown"] < 0.7
    known, unknown = twins["open_set_known"], twins["open_set_unknown"]
    assert twins["open_set"] == pytest.approx(2 / (1 / known + 1 / unknown))


def test_identity_shows_how_much_is_the_date():
    voice = scores("identity", around(TYPES, 0.1), TYPES, groups=SITTINGS)
    assert voice == {"identity_across": 1, "identity_within": 1}
    date = scores("identity", around(SITTINGS, 0.1), TYPES, groups=SITTINGS)
    assert date["identity_within"] == 1
    assert date["identity_across"] < 0.3


@given(st.integers(0, 2**31), st.sampled_from(["retrieval", "few-shot"]))
def test_the_length_of_a_vector_changes_no_score(seed, name):
    types = TYPES[::4]
    vectors = around(types, 2, seed, dimensions=8)
    lengths = 2.0 ** np.random.default_rng(seed).integers(-8, 8, (len(types), 1))
    assert scores(name, vectors * lengths, types) == pytest.approx(scores(name, vectors, types))


@given(st.lists(st.tuples(st.none() | st.integers(0, 9), st.none() | st.integers(0, 9))))
def test_rows_are_linked_exactly_by_chains_of_shared_values(rows):
    reach = np.eye(len(rows), dtype=bool)
    for a, b in np.ndindex(reach.shape):
        reach[a, b] |= any(x is not None and x == y for x, y in zip(rows[a], rows[b], strict=True))
    reach = np.linalg.matrix_power(reach, len(rows))
    found = np.array(linked([a for a, _ in rows], [b for _, b in rows]))
    assert ((found[:, None] == found) == reach).all()


def dated(*dates):
    clips = [bioembed.Clip(path=Path("a.wav"), extra={"Date ": date}) for date in dates]
    return codes(column_of(clip_table(clips), "date")).tolist()


def test_a_day_is_one_day_whatever_its_time_and_spelling_unless_that_is_doubtful():
    assert dated("2022-04-03 06:10", "2022-04-03T07:00:01", "2022-04-13") == [0, 0, 1]
    assert dated("4/3/2022", "04/03/2022", "12/13/2022") == [0, 0, 1]
    assert dated("03-ago-20", "03-Ago-20", "03-sept-20") == [0, 0, 1]
    assert dated("2022-04-13", "13.4.2022", "Apr 13, 2022", "20220413_0610", "14 April 2022") == [
        0,
        0,
        0,
        0,
        1,
    ]
    with pytest.raises(bioembed.InputError, match="more than one way"):
        dated("2022-04-03", "4/3/2022")


def test_chickadees_are_named_better_within_a_date(cli, shared):
    manifest = shared / "data/chickadee/manifest.csv"
    flags = "--tasks=identity", "--embedders=random,mel-stats", "--no-report"
    shown = cli("bench", "--data", manifest, *flags).stdout
    results = bioembed.load_results("bioembed-results")
    chance, mel = ({key: each.value for key, each in row.metrics.items()} for row in results.rows)
    assert chance["identity_across"] == pytest.approx(0.1, abs=0.05)
    assert 0.2 < mel["identity_across"] < mel["identity_within"] - 0.2
    assert results.best == "mel-stats"
    assert f"{mel['identity_within']:.3f}" in shown
    assert "NMI" not in shown


def test_identity_needs_no_labels(choir):
    rows = [
        {"path": row["path"], "individual": row["individual"], "date": f"2024-05-0{n % 3 + 1}"}
        for n, row in enumerate(rows_of(choir)[:72])
    ]
    results = bioembed.bench(write_manifest(Path("m.csv"), rows), "lagcov", tasks="identity")
    assert results["lagcov"].metrics["identity_across"].value > 0.9


def test_a_task_fails_alone(choir):
    def fussy(vectors, trial):
        if vectors.shape[1] == 128:
            raise RuntimeError("too short")
        return {"size": trial.resample(np.mean)}

    task = bioembed.Task(score=fussy, scores={"size": bioembed.Score("size")}, main="size")
    tasks = {"fussy": task, "identity": "identity", "retrieval": "retrieval"}
    results = bioembed.bench(choir, "random,lagcov", tasks=tasks, out="o", report=False)
    assert results["random"].failures == {"fussy": "RuntimeError: too short"}
    assert set(results["random"].metrics) == {"retrieval_map", "retrieval_nn"}
    assert results.best == "lagcov"
    assert "column 'date'" in results.tasks["identity"].problem
    assert "too short" in Path("o/results.md").read_text()
    assert not bioembed.compare(results, results).passed
    wrong = replace(task, score=lambda vectors, trial: {"size": 1.0})
    assert "trial.resample" in bioembed.bench(choir, "random", tasks={"a": wrong}).rows[0].message


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        ("fewshot", "Did you mean 'few-shot'"),
        ("identity", "Unknown column 'date'"),
        ("identity:site", "more than one site"),
        ("retrieval:individual", "No type is heard in more than one individual"),
        ("retrieval,retrieval:site", "both give"),
    ],
)
def test_a_task_that_cannot_be_run_says_why(cli, choir, tasks, said):
    flags = "--data", choir, "--embedders=random", "--tasks", tasks
    assert said in cli("bench", *flags, status=2).stderr


def test_the_retrieval_task_skips_recordings_and_types_scores_as_it_always_has(choir):
    rows = [{**row, "Recording": f"r{n // 6}"} for n, row in enumerate(rows_of(choir))]
    manifest = write_manifest(Path("m.csv"), rows)
    named = bioembed.bench(manifest, "random", tasks="types,retrieval", clustering="default")
    plain = bioembed.bench(choir, "random", clustering="default")
    ours, theirs = named["random"].metrics, plain["random"].metrics
    assert {key: ours[key] for key in theirs} == theirs
    assert ours["retrieval_map"].value < ours["mean_average_precision"].value
    assert bioembed.compare(plain, named).passed


PLUGIN = """
import bioembed
def score(vectors, trial):
    first = trial.types == 0
    return {"first": trial.resample(lambda kept: first[kept].mean())}
TASK = bioembed.Task(
    score="mine:score", scores={"first": bioembed.Score("First", tolerance=0.1)}, main="first"
)
"""


def test_a_third_party_registers_a_task_whose_results_open_without_it(cli, choir, tmp_path):
    site = install_plugin(tmp_path / "site", "mine", PLUGIN, "[bioembed.tasks]\nmine = mine:TASK")
    flags = "--tasks=mine", "--embedders=random", "--out=o", "--no-report"
    assert "First" in run_process("bench", "--data", choir, *flags, plugins=site).stdout
    assert float(read_csv("o/results.csv")[0]["first"]) == pytest.approx(1 / 6)
    assert "First" in cli("compare", "o", "o", "--tolerance=first=0.2").stdout
