"""`bench --folds`, and the answer that a run ends with."""

import json
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed.tables.folds import deal
from support import read_csv, rows_of, spec_of, spectrum, write_manifest

BIRDS = [f"bird{number}" for number in range(5)]
QUICK = "--tasks=retrieval", "--no-report"


@pytest.fixture
def five(choir):
    """Five birds with two types of twelve songs each, and no split of their own."""
    return pd.DataFrame(rows_of(choir)[:120]).drop(columns="split")


@pytest.fixture
def manifest(five):
    return write_manifest(Path("five.csv"), five.to_dict("records"))


class ByType:
    """A clusterer that reads the answer from the vectors' largest number."""

    def describe(self):
        return {"name": "by-type"}

    def sort(self, vectors, seed, hints):
        return bioembed.Grouping(np.unique(vectors.argmax(axis=1), return_inverse=True)[1])


def one_hot(column):
    return pd.get_dummies(column).to_numpy(np.float32)


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 16))


class Memory:
    """A learner whose first number says whether it was trained on a clip."""

    sample_rate = 16_000

    def __init__(self, context):
        self.heard = []

    def fit(self, audio, run):
        self.heard = [float(waveform.sum()) for waveform in audio]

    def embed(self, waveforms):
        known = [[float(waveform.sum()) in self.heard, len(self.heard)] for waveform in waveforms]
        return np.hstack([known, spectrum(waveforms)])

    def save(self, folder):
        (folder / "heard.json").write_text(json.dumps(self.heard))

    def load(self, folder):
        self.heard = json.loads((folder / "heard.json").read_text())


@pytest.mark.parametrize(("folds", "trained_on"), [(None, [72, 48]), (5, [72] * 5)])
def test_each_bird_is_scored_once_by_a_model_that_never_heard_it(five, folds, trained_on):
    asked, sizes = Counter(), []

    def score(vectors, trial):
        asked.update(clip.individual for clip in trial.clips)
        sizes.append(vectors[0, 1])
        return {"heard": trial.resample(lambda kept: vectors[kept, 0].mean())}

    task = bioembed.Task(score=score, scores={"heard": bioembed.Score("heard")}, main="heard")
    learner = bioembed.EmbedderSpec(load=Memory, learns=True)
    results = bioembed.bench(five, {"memory": learner}, tasks={"spy": task}, folds=folds)
    assert asked == dict.fromkeys(BIRDS, 24)
    assert sorted(sizes, reverse=True) == trained_on
    assert results["memory"].metrics["heard"].value == 0
    assert results.split["test"]["individuals"] == BIRDS
    for fold in results.folds:
        others = {*fold["train"]["individuals"], *fold["val"]["individuals"]}
        assert others == set(BIRDS) - set(fold["test"]["individuals"])


def test_a_folds_fit_and_choice_owe_nothing_to_its_test_birds(five):
    def by_fold(vectors):
        seen = {}

        def score(rows, trial):
            seen[trial.clips[0].individual] = rows
            return {"any": trial.resample(np.mean)}

        task = bioembed.Task(score=score, scores={"any": bioembed.Score("any")}, main="any")
        bioembed.bench(five, vectors={"v": vectors}, tasks={"a": task}, folds=5, fit="shared")
        return seen

    changed = noise(120)
    changed[0] *= -1  # a clip of bird0
    before, after = by_fold(noise(120)), by_fold(changed)
    moved = {bird: int((before[bird] != after[bird]).any(axis=1).sum()) for bird in BIRDS}
    assert moved["bird0"] == 1
    assert sorted(moved.values()) == [0, 1, 24, 24, 24]  # in one fold bird0 is val


@pytest.mark.parametrize("labels", ["shared", "per-individual"])
def test_neither_a_fold_nor_a_bird_passes_for_a_type(five, labels):
    data = bioembed.load_data(five.assign(label=five["label"].str[-1]), labels=labels)
    vectors = {"types": one_hot(five["label"].str[-1]), "birds": one_hot(five["individual"])}
    results = bioembed.bench(data, vectors=vectors, clustering=ByType(), folds=5)
    for key in ("nmi", "ami"):
        assert results["types"].metrics[key].value == pytest.approx(1)
        assert results["birds"].metrics[key].value == pytest.approx(0)
    assert results["types"].clusters == results.types_to_find == 10
    assert results.answer.behind == ["birds"]


def test_birds_of_one_type_each_share_their_folds(cli, five):
    table = five.assign(label=five["individual"])
    table.to_csv("own.csv", index=False)
    np.save("perfect.npy", one_hot(table["label"]))
    np.save("noise.npy", noise(120))
    given = "--vectors=perfect=perfect.npy", "--vectors=noise=noise.npy"
    shown = cli("bench", "--data=own.csv", *given, "--folds=5", *QUICK, "--out=o").stdout
    results = bioembed.load_results("o")
    assert "There are 2 folds and not 5" in shown
    assert [row.embedder for row in results.rows] == ["perfect", "noise"]
    assert sorted(len(fold["test"]["individuals"]) for fold in results.folds) == [2, 3]
    assert results["noise"].metrics["retrieval_map"].high < 0.8


def test_every_task_is_scored_in_folds(five):
    dated = five.assign(date=[f"2024-05-0{number % 3 + 1}" for number in range(120)])
    vectors = {"right": one_hot(five["label"]) + 0.01 * noise(120)[:, :10], "noise": noise(120)}
    tasks = "identity,types,retrieval,few-shot,open-set"
    results = bioembed.bench(dated, vectors=vectors, tasks=tasks, clustering=ByType(), folds=2)
    assert len(results.folds) == 2
    for task in results.tasks.values():
        assert results["right"].metrics[task.main].value > 0.95
        assert results["noise"].versus_best[task.main].high < 0


def test_only_a_small_drawn_split_becomes_folds(choir, five):
    def folds(data, **arguments):
        return len(bioembed.bench(data, "random", tasks="retrieval", **arguments).folds)

    assert [folds(five), folds(five, folds=1), folds(five[:72])] == [2, 0, 3]
    assert [folds(choir), folds(choir, split_by="individual"), folds(choir, folds=3)] == [0, 5, 3]
    many = pd.DataFrame(rows_of(choir)).drop(columns="split")
    assert folds(many.assign(individual=np.arange(240) % 24)) == 0
    assert bioembed.check_data(five)["bench_folds"] == 2


def test_a_model_of_the_training_birds_keeps_its_split(cli, five, manifest):
    cli("train", "blend", "--data", manifest, "--set=blend.parts=picture", "--out=model")
    flags = "--data", manifest, "--embedders=blend", "--set=blend.weights=model", *QUICK
    cli("bench", *flags, "--set=blend.parts=picture")
    assert bioembed.load_results("bioembed-results").folds == []
    assert "each fold trains its own" in cli("bench", *flags, "--folds=2", status=2).stderr


def test_folds_go_by_neither_the_seed_nor_the_order_of_rows(cli, five, manifest):
    rows = five.to_dict("records")
    random.Random(0).shuffle(rows)
    for seed, data in enumerate([manifest, write_manifest(Path("shuffled.csv"), rows)]):
        cli("bench", "--data", data, "--embedders=random", *QUICK, "--seed", seed, "--out", seed)
    assert bioembed.load_results("0").rows == bioembed.load_results("1").rows
    cli("compare", "--accept", "base.json", 0, 1)
    assert "Passed" in cli("compare", "base.json", 1).stdout
    cli("bench", "--data", manifest, "--embedders=random", *QUICK, "--folds=1", "--out=one")
    assert "Run again with --folds 1" in cli("compare", "one", 0, status=2).stderr
    for run in (0, 1, "one"):
        cli("history", "add", "h.jsonl", run, "--commit=a")
    settings = [json.loads(line)["setting"] for line in Path("h.jsonl").read_text().splitlines()]
    assert settings[0] == settings[1] != settings[2]


def test_a_function_embeds_each_clip_once_and_a_failure_in_one_fold_leaves_no_score(five):
    counts = []

    def counting(waveforms):
        counts.append(len(waveforms))
        return spectrum(waveforms)

    def fussy(vectors, trial):
        if trial.clips[0].individual == "bird3":
            raise RuntimeError("not this one")
        return {"size": trial.resample(np.mean)}

    task = bioembed.Task(score=fussy, scores={"size": bioembed.Score("size")}, main="size")
    results = bioembed.bench(five, counting, tasks={"r": "retrieval", "fussy": task}, folds=5)
    assert sum(counts) == 120
    assert "size" not in results["counting"].metrics
    assert "not this one" in results["counting"].failures["fussy"]


def test_a_suite_folds_what_it_can_and_answers_for_all_sets(cli, manifest):
    sets = f"[sets.a]\ndata = '{manifest}'\n[sets.b]\ndata = '{manifest}'\nsplit_by = 'none'\n"
    Path("suite.toml").write_text(f"[defaults]\nfolds = 5\n{sets}")
    shown = cli("bench", "--suite=suite.toml", "--embedders=random,mel-stats", *QUICK).stdout
    suite = bioembed.load_suite("bioembed-results")
    assert [len(each.folds) for each in suite.finished.values()] == [5, 0]
    assert suite.standings["retrieval_map"].lines[1].on_these_sets.high < 0
    assert "individuals, in 5 folds" in shown
    assert "Answer: mel-stats has the highest mean retrieval mAP on 2 sets" in shown


def test_the_answer_and_the_frame_tell_ties_from_clear_gaps(five):
    right = one_hot(five["label"])
    slipping = right.copy()
    slipping[:24] = noise(24)[:, :10]  # it fails on one bird
    vectors = {"right": right, "twin": right, "slipping": slipping, "noise": noise(120)}
    results = bioembed.bench(five, vectors=vectors, tasks="retrieval", folds=5, out="o")
    answer, frame = results.answer, results.to_frame().set_index("embedder")
    assert (answer.best, [*answer.tied], answer.behind) == (
        "right",
        ["twin", "slipping"],
        ["noise"],
    )
    # One bird in five gives a gap of 0.45 standard deviations, for which tables give 42 pairs.
    assert answer.tied == {"twin": None, "slipping": 37}
    assert frame["tied_with_best"].tolist() == [True, True, True, False]
    assert frame.loc["slipping", "more_needed"] == 37
    gaps = frame["retrieval_map"] - frame.loc["right", "retrieval_map"]
    assert frame["retrieval_map_versus_best"][1:].tolist() == pytest.approx(gaps[1:].tolist())
    assert read_csv("o/results.csv")[0]["folds"] == "5"
    assert bioembed.load_results("o").answer == answer
    for name in ("results.md", "report.html"):
        assert "about 37 more individuals would settle slipping" in Path("o", name).read_text()


def test_the_answer_says_when_the_best_had_an_advantage(five):
    own = replace(spec_of(spectrum), fits_every_clip=True)
    results = bioembed.bench(five, {"own": own, "random": "random"}, tasks="retrieval")
    assert "--fit shared" in str(results.answer)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--folds=6"], "6 folds need 6 individuals"),
        (["--folds=0"], "--folds"),
        (["--folds=2", "--split-by=none"], "something to hold apart"),
        (["--vectors=a.npy"], "NAME=FILE"),
        (["--vectors=a=a.npy", "--vectors=a=b.npy"], "name of its own"),
        (["--vectors=random=a.npy", "--embedders=random"], "Two rows are named 'random'"),
        (["--vectors=a=a.npy", "--data=other.csv"], "belong to one set"),
    ],
)
def test_bad_flags_say_why(cli, manifest, flags, said):
    assert said in cli("bench", "--data", manifest, *flags, status=2).stderr


@given(st.lists(st.integers(1, 500), min_size=2, max_size=30), st.integers(2, 30))
def test_folds_are_even_in_individuals_and_nearly_so_in_clips(sizes, count):
    count = min(count, len(sizes))
    members, clips = (np.bincount(deal(sizes, count), w, count) for w in (None, sizes))
    assert np.ptp(members) <= 1
    assert np.ptp(clips) <= max(sizes)
