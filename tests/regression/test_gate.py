"""The project's own gate: it passes as things are, and fails for each planted fault."""

import subprocess

import numpy as np
import pytest

import bioembed
import gate
import leaderboard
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


def test_the_gate_passes_on_simulated_songs(simulated, tmp_path):
    assert gate.check("simulated", simulated, tmp_path)


def test_the_gate_passes_on_real_songs(shared, tmp_path):
    assert gate.check("ovenbird", gate.ovenbirds(shared), tmp_path)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_fails_the_gate(simulated, fault):
    """For the faults that are options, the cache by now holds the healthy vectors and model."""
    culprit, arguments = FAULTS[fault]
    results = gate.run(simulated, **arguments)
    comparison = bioembed.compare(gate.BASELINES / "simulated.json", results)
    assert not comparison.faults
    assert {change.embedder for change in comparison.changes if change.regressed} == {culprit}
    assert not comparison.passed


def test_the_workflows_pass_actionlint():
    workflows = list(ROOT.glob(".github/workflows/*.yml"))
    assert workflows
    done = subprocess.run([program("actionlint"), *workflows], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_leaderboard_is_what_the_stored_results_give():
    assert leaderboard.PAGE.read_text("utf-8") == leaderboard.page()
