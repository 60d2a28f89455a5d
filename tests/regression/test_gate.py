"""The project's own gate: it passes as things are, and fails for each planted fault."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import bioembed
import gate
import leaderboard
from bioembed.clustering.default import DefaultClusterer
from bioembed_spectral import LagcovOptions
from bioembed_spectral.lagcov import Lagcov
from plugin_support import ROOT
from support import program


class WrongRate(Lagcov):
    """It is handed audio at twice the rate that its spectrogram assumes."""

    def __init__(self, context):
        super().__init__(context)
        self.sample_rate *= 2


class WrongOrder(Lagcov):
    def embed(self, waveforms):
        return np.roll(super().embed(waveforms), 1, axis=0)


class OneProfile(Lagcov):
    """It hears every animal through the band and the window that suit an Ovenbird."""

    def __init__(self, context):
        super().__init__(replace(context, species=bioembed.list_species()["ovenbird"]))


def planted(kind):
    return {
        "embedders": {
            **gate.EMBEDDERS,
            "lagcov": bioembed.EmbedderSpec(load=kind, options=LagcovOptions),
        }
    }


FAULTS = {
    "wrong sample rate": ("lagcov", planted(WrongRate)),
    "rows in the wrong order": ("lagcov", planted(WrongOrder)),
    "no background removal": ("lagcov", {"options": {"lagcov": {"remove_background": False}}}),
    "untrained": ("drl", {"options": {"drl": {"steps": 1, "learning_rate": 1e-12}}}),
}


@pytest.fixture(scope="module")
def simulated():
    return gate.simulated()


@pytest.mark.parametrize("name", gate.NAMES)
def test_the_gate_passes(name, request, tmp_path):
    if name in gate.REAL:
        request.getfixturevalue("shared")
    assert gate.check(name, tmp_path)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_fails_the_gate(simulated, fault):
    """For the faults that are options, the cache by now holds the healthy vectors and model."""
    culprit, arguments = FAULTS[fault]
    results = gate.run(simulated, **arguments)
    comparison = bioembed.compare(gate.BASELINES / "simulated.json", results)
    assert not comparison.faults
    assert {change.embedder for change in comparison.changes if change.regressed} == {culprit}
    assert not comparison.passed


def test_several_animals_catch_a_fault_that_the_ovenbirds_miss(shared):
    faulty = {"lagcov": planted(OneProfile)["embedders"]["lagcov"]}

    def fallen(baseline, results):
        changes = bioembed.compare(gate.BASELINES / baseline, results).changes
        assert {change.embedder for change in changes} == {"lagcov"}
        return {change.data for change in changes if change.regressed}

    assert not fallen("ovenbird.json", bioembed.bench(gate.ovenbirds(), faulty, clustering="paper"))
    assert fallen("animals.json", bioembed.bench_suite(gate.ANIMALS, faulty)) >= {"zebra-finch"}


def test_the_gate_catches_a_fault_in_the_default_clusterer(simulated, monkeypatch, empty_cache):
    sort = DefaultClusterer.sort

    def lumping(self, vectors, seed, hints):
        return bioembed.Grouping(sort(self, vectors, seed, hints).clusters // 3)

    monkeypatch.setattr(DefaultClusterer, "sort", lumping)
    comparison = bioembed.compare(gate.BASELINES / "default.json", gate.by_default(0))
    assert {change.metric for change in comparison.changes if change.regressed} == {"nmi", "ami"}


def test_small_studies_catch_a_clusterer_that_never_says_one_type(shared, monkeypatch, tmp_path):
    monkeypatch.setattr("bioembed.clustering.partition.LEAST_GAP", -1)
    monkeypatch.setattr("bioembed.clustering.default.DRAWS", (1, 1))
    assert not gate.check(gate.SMALL, tmp_path)


@pytest.mark.parametrize("name", gate.REAL)
def test_missing_recordings_end_the_gate_with_a_message(name, monkeypatch, tmp_path):
    monkeypatch.setenv("BIOEMBED_TEST_DATA", str(tmp_path / "nowhere"))
    monkeypatch.setattr(gate, "ovenbirds", gate.ovenbirds.__wrapped__)
    done = CliRunner().invoke(gate.main, ["--only", name], catch_exceptions=False)
    assert done.exit_code
    assert "nowhere" in done.output


def test_the_workflows_pass_actionlint():
    workflows = list(ROOT.glob(".github/workflows/*.yml"))
    assert workflows
    done = subprocess.run([program("actionlint"), *workflows], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_leaderboard_is_what_the_stored_results_give():
    for path, text in leaderboard.pages().items():
        assert path.read_text("utf-8") == text
