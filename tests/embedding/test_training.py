"""What the host promises to and about any embedder that learns."""

import gc
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest

import bioembed
from support import RATE, read_csv, read_json, rows_of, spec_of, spectrum, write_manifest


class Spy:
    """Learns the mean spectrum, and remembers what it was handed."""

    sample_rate = RATE
    handed: ClassVar[list] = []

    def __init__(self, context):
        self.context = context

    def fit(self, audio, run):
        self.handed.append((self.context, audio, run))
        self.mean = spectrum(audio).mean(axis=0)
        run.report(1, 1, {"loss": 0.5})

    def embed(self, waveforms):
        return spectrum(waveforms) - self.mean

    def save(self, folder):
        np.save(folder / "mean.npy", self.mean)

    def load(self, folder):
        self.mean = np.load(folder / "mean.npy")


SPY = bioembed.EmbedderSpec(load=Spy, learns=True)


def reachable(*roots):
    """Every instance that can be reached from `roots` through attributes and containers."""
    seen, waiting = {}, list(roots)
    while waiting:
        thing = waiting.pop()
        if id(thing) not in seen and not callable(thing) and not isinstance(thing, type(gc)):
            seen[id(thing)] = thing
            waiting += gc.get_referents(thing)
    return seen.values()


def test_a_learner_gets_the_training_audio_and_no_way_to_anything_else(choir):
    assert bioembed.bench(choir, {"spy": SPY})["spy"].status == "ok"
    context, audio, run = Spy.handed[-1]
    training = [row["path"] for row in rows_of(choir) if row["split"] == "train"]
    as_heard = spec_of(lambda waveforms: [w[:50] for w in waveforms])
    expected = bioembed.embed([bioembed.Clip(path=Path(path)) for path in training], as_heard)
    assert sorted(w[:50].tolist() for w in audio) == sorted(expected.vectors.tolist())
    things = reachable(context, audio, run)
    assert not any(isinstance(thing, bioembed.Clip | bioembed.Dataset) for thing in things)
    assert {str(t) for t in things if isinstance(t, Path) and t.suffix == ".wav"} == set(training)


def test_a_model_lists_its_individuals_and_scores_as_if_bench_had_trained_it(choir):
    model = bioembed.train(SPY, choir, "model")
    description = read_json(model / "model.json")
    assert (description["format"], description["clips"]) == (1, 120)
    assert description["individuals"] == [f"bird{number}" for number in range(5)]
    assert read_csv(model / "metrics.csv") == [{"step": "1", "loss": "0.5"}]
    given = bioembed.bench(choir, {"custom": SPY}, options={"custom": {"weights": model}})
    assert given.rows[0].metrics == bioembed.bench(choir, {"custom": SPY}).rows[0].metrics


@pytest.mark.parametrize("renamed", [False, True])
def test_bench_refuses_a_model_that_has_heard_the_test_individuals(choir, tmp_path, renamed):
    rows = [{"path": row["path"]} if renamed else row for row in rows_of(choir)]
    model = bioembed.train(SPY, write_manifest(tmp_path / "m.csv", rows), "model", on="all")
    arguments = {"embedders": {"custom": SPY}, "options": {"custom": {"weights": model}}}
    with pytest.raises(bioembed.InputError, match=r"3 test individuals.*--allow-seen-individuals"):
        bioembed.bench(choir, **arguments)
    results = bioembed.bench(choir, **arguments, allow_seen_individuals=True, out="out")
    assert results["custom"].saw_test_individuals
    assert "OPTIMISTIC" in Path("out/results.md").read_text()


def test_training_replaces_a_model_but_never_a_users_files(choir):
    model = bioembed.train(SPY, choir, "model")
    bioembed.train(SPY, choir, "model", on="all")
    assert read_json(model / "model.json")["clips"] == 240
    (model / "notes.txt").write_text("mine")
    with pytest.raises(bioembed.InputError, match="would be replaced"):
        bioembed.train(SPY, choir, "model")
    assert (model / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: (model / "mean.npy").write_text("x"), "has changed since training"),
        (lambda model: (model / "model.json").write_text('{"format": 9}'), "Upgrade"),
        (lambda model: (model / "model.json").write_text('{"format": 1}'), "incomplete"),
        (lambda model: (model / "model.json").unlink(), "bioembed train"),
    ],
)
def test_a_damaged_model_gets_a_clear_error(choir, damage, message):
    damage(bioembed.train(SPY, choir, "model"))
    with pytest.raises(bioembed.InputError, match=message):
        bioembed.embed(choir, SPY, options={"weights": "model"})


def test_a_missing_or_damaged_model_costs_only_its_row(choir):
    (bioembed.train(SPY, choir, "model") / "mean.npy").write_text("x")
    options = {"missing": {"weights": "nowhere"}, "damaged": {"weights": "model"}}
    embedders = {"missing": SPY, "damaged": SPY, "lagcov": "lagcov"}
    results = bioembed.bench(choir, embedders, options=options)
    assert [row.status for row in results.rows] == ["unavailable", "failed", "ok"]


def test_a_users_own_metrics_are_not_mistaken_for_a_model(choir, tmp_path):
    (tmp_path / "metrics.csv").write_text("mine")
    with pytest.raises(bioembed.InputError, match="would be replaced"):
        bioembed.train(SPY, choir, tmp_path)
