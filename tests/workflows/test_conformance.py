"""Each check must catch an embedder that is broken in its own way, and blame nothing else."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed import EmbedderSpec, Species
from bioembed.testing import check_embedder, parametrize_with_checks
from support import RATE, spec_of, spectrum


class Centred:
    """A sound learner, for the broken ones to start from."""

    sample_rate = RATE

    def __init__(self, context):
        self.options = context.options
        self.centre = np.zeros(64)

    def fit(self, audio, run):
        self.centre = spectrum([audio[np.random.default_rng(run.seed).integers(len(audio))]])[0]

    def save(self, folder):
        np.save(folder / "centre.npy", self.centre)

    def load(self, folder):
        self.centre = np.load(folder / "centre.npy")

    def embed(self, waveforms):
        return spectrum(waveforms) - self.centre


def learner(options=None, **methods):
    return EmbedderSpec(load=type("Learner", (Centred,), methods), learns=True, options=options)


def raising(error):
    def function(*_):
        raise error

    return function


def noise(*shape):
    return np.random.default_rng().normal(size=shape)


def with_unseeded_weights(context):
    weights = noise(64, 8)
    return spec_of(lambda waveforms: spectrum(waveforms) @ weights).load(context)


def padded_mean(waveforms):
    longest = max(map(len, waveforms))
    return spectrum(waveforms) * [[len(waveform) / longest] for waveform in waveforms]


def halving_in_place(waveforms):
    for waveform in waveforms:
        waveform *= 0.5
    return spectrum(waveforms)


def save_path_only(self, folder):
    Centred.save(self, folder)
    (folder / "where.txt").write_text(str(folder))


def fit_unseeded(self, audio, run):
    self.centre = noise(64)


@dataclass
class NoDefault:
    size: int


@dataclass
class ListOption:
    sizes: tuple = (1, 2)


@dataclass
class Steps:
    preset: str = "quick"
    steps: int = 10_000


SOUND = spec_of(spectrum)
BROKEN = {
    "options": {
        "not a dataclass": replace(SOUND, options=dict),
        "no default": replace(SOUND, options=NoDefault),
        "unsupported type": replace(SOUND, options=ListOption),
        "misspelt preset": replace(SOUND, options=Steps, presets={"long": {"step": 1}}),
        "unknown readout": replace(SOUND, readout_options=("layer",)),
    },
    "loading": {
        "raises": EmbedderSpec(load=raising(KeyError("x"))),
        "exits": EmbedderSpec(load=raising(SystemExit(1))),
        "no rate": spec_of(spectrum, sample_rate=0),
        "no fit": replace(SOUND, learns=True),
        "identity": spec_of(spectrum, identity={"weights": Path("x")}),
    },
    "training": {
        "raises": learner(fit=raising(RuntimeError("x"))),
        "diverges": learner(fit=lambda self, audio, run: run.report(1, 1, {"loss": np.nan})),
    },
    "shape": {
        "transposed": spec_of(lambda w: spectrum(w).T),
        "squeezed": spec_of(lambda w: spectrum(w).squeeze()),
        "ragged": spec_of(lambda w: [each[::100] for each in w]),
        "complex": spec_of(lambda w: spectrum(w) + 1j),
        "candidates": spec_of(spectrum, candidates=["a", "b", "c"]),
    },
    "finiteness": {
        "nan": spec_of(lambda w: spectrum(w) * np.nan),
        "beyond float32": spec_of(lambda w: spectrum(w).astype(float) * 1e60),
        "full scale": spec_of(lambda w: np.arctanh([[each.max(), each.min()] for each in w])),
    },
    "sensitivity": {"constant": spec_of(lambda w: np.ones((len(w), 4)))},
    "determinism": {
        "dropout": spec_of(lambda w: spectrum(w) * (noise(len(w), 64) > -1)),
        "unseeded weights": EmbedderSpec(load=with_unseeded_weights),
    },
    "order_independence": {
        "sorted by length": spec_of(lambda w: spectrum(sorted(w, key=len))),
        "position": spec_of(lambda w: spectrum(w) + np.arange(len(w))[:, None]),
    },
    "batch_independence": {
        "unmasked padding": spec_of(padded_mean),
        "batch statistics": spec_of(lambda w: spectrum(w) - spectrum(w).mean(axis=0)),
        "behind a constant": spec_of(lambda w: 1e5 + padded_mean(w)),
    },
    "short_clips": {
        "raises": spec_of(lambda w: spectrum(w) + [[each[1024]] for each in w]),
        "one sample": spec_of(lambda w: np.array([[each.std(ddof=1)] for each in w])),
    },
    "silence": {"divides by the peak": spec_of(lambda w: spectrum([x / abs(x).max() for x in w]))},
    "unmodified_input": {"in place": spec_of(halving_in_place)},
    "save_and_load": {
        "loads nothing": learner(load=lambda self, folder: None),
        "saves nothing": learner(save=lambda self, folder: None),
        "takes our file": learner(save=lambda self, folder: (folder / "model.json").touch()),
        "cannot move": learner(
            save=save_path_only,
            load=lambda self, folder: Centred.load(self, Path((folder / "where.txt").read_text())),
        ),
    },
    "repeatable_training": {"unseeded": learner(fit=fit_unseeded)},
}


def having(status, results):
    return [result.name for result in results if result.status == status]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("name", "fault"), [(n, fault) for n in BROKEN for fault in BROKEN[n]])
def test_a_broken_embedder_fails_just_its_check(name, fault):
    results = check_embedder(BROKEN[name][fault])
    assert having("failed", results) == [name]
    assert all(result.message for result in results if result.status != "passed")


def test_a_sound_learner_passes_every_check_and_each_has_a_broken_case():
    results = check_embedder(learner())
    assert having("passed", results) == [result.name for result in results] == list(BROKEN)


@pytest.mark.parametrize("species", ["generic", "great-tit"])
@pytest.mark.parametrize("name", ["random", "mel-stats", "spectrogram", "lagcov"])
def test_the_spectral_embedders_conform(name, species):
    results = check_embedder(name, species=species)
    assert having("failed", results) == []
    assert having("skipped", results) == ["training", "save_and_load", "repeatable_training"]


@given(st.integers(2_000, 384_000), st.floats(0.05, 0.9), st.none() | st.floats(0.05, 10))
def test_clips_suit_any_species_and_rate(rate, lowest, longest_s):
    heard = []

    def embed(waveforms):
        heard.extend(waveforms)
        return spectrum(waveforms)

    band = {"fmin_hz": lowest * rate / 2, "fmax_hz": rate / 2}
    species = Species(name="any", sample_rate=rate, max_duration_s=longest_s, **band)
    assert having("failed", check_embedder(spec_of(embed, 8_000), species=species)) == []
    assert all(w.dtype == np.float32 and w.ndim == 1 and abs(w).max() <= 1 for w in heard)


def test_rounding_that_depends_on_the_batch_is_allowed():
    spec = spec_of(lambda w: spectrum(w) * (1 + 1e-6 * len(w)))
    assert having("failed", check_embedder(spec)) == []


@pytest.mark.parametrize(("options", "steps"), [({}, 3), ({"steps": 7}, 7)])
def test_a_learner_trains_briefly_unless_told_otherwise(options, steps):
    seen = set()
    check_embedder(
        learner(Steps, fit=lambda self, *_: seen.add(self.options.steps)), options=options
    )
    assert seen == {steps}


def test_given_weights_are_checked_without_training(choir, tmp_path):
    model = bioembed.train(learner(), choir, tmp_path / "model")
    results = check_embedder(learner(fit=raising(RuntimeError())), options={"weights": model})
    assert having("failed", results) == []
    assert having("skipped", results) == ["training", "repeatable_training"]


@pytest.mark.parametrize(
    "arguments", [{"species": "great-tot"}, {"options": {"frames": "x"}}, {"device": "abacus"}]
)
def test_bad_arguments_are_not_the_embedders_fault(arguments):
    with pytest.raises(bioembed.InputError):
        check_embedder("spectrogram", **arguments)


def test_missing_packages_never_count_as_a_pass():
    with pytest.raises(bioembed.UnavailableError, match="absent_package"):
        check_embedder(EmbedderSpec(load="absent_package:Model"))


@parametrize_with_checks(learner())
def test_the_pytest_helper_passes_a_sound_learner(check):
    check()


def test_the_pytest_helper_fails_and_skips():
    mark = parametrize_with_checks(BROKEN["determinism"]["dropout"])
    checks = dict(zip(mark.kwargs["ids"], mark.args[1], strict=True))
    with pytest.raises(pytest.skip.Exception, match="determinism must pass first"):
        checks["batch_independence"]()
    with pytest.raises(AssertionError, match="A second call moved a vector"):
        checks["determinism"]()
