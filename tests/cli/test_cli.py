import json
import subprocess
import sys

import pytest

from support import write_manifest


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["list", "--json"], ["bench", "-h"]])
def test_help_and_list_import_nothing_heavy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bioembed", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"torch", "numpy", "scipy", "sklearn", "matplotlib", "transformers"}
    assert "Warning" not in done.stderr


def test_list_names_what_is_installed(cli):
    everything = json.loads(cli("list", "--json").stdout)
    assert json.loads(cli("list", "species", "--json").stdout) == everything["species"]
    embedders = {entry["name"]: entry for entry in everything["embedders"]}
    assert embedders["spectrogram"]["options"] == {"bands": 32, "frames": 32}
    assert embedders["drl"]["learns"]
    assert "SIMULATED" in cli("list", "datasets").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bnech"], "Did you mean 'bench'"),
        (["bench", "--embedders", "lagcv"], "Did you mean 'lagcov'"),
        (["bench", "--embedders", ","], "No embedder"),
        (["bench", "--species", "ovnbird"], "Did you mean 'ovenbird'"),
        (["bench", "--data", "simulated-great-tits"], "Did you mean 'simulated-great-tit'"),
        (["bench", "--set", "random.dimension=3"], "Did you mean 'dimensions'"),
        (["bench", "--set", "random.dimensions=many"], "a whole number"),
        (["bench", "--set", "random.dimensions=0"], "from 1 to"),
        (["bench", "--set", "dimensions=3"], "EMBEDDER.OPTION=VALUE"),
        (["bench", "--set", "spectrogram.bands=3"], "not in this run"),
        (["bench", "--seed", "-1"], "from 0 to"),
        (["bench", "--device", "gpu"], "cuda"),
        (["embed", "--data", ".", "--embedder", "random", "--out", "e.txt"], ".npz"),
        (["embed", "--data", ".", "--embedder", "random", "--out", "e.npz"], "no clips"),
        (["train", "lagcov", "--data", ".", "--out", "m"], "needs no training"),
    ],
)
def test_bad_usage_exits_2_with_the_remedy(cli, arguments, message):
    done = cli(*arguments, status=2)
    assert message in done.stderr
    assert not done.stdout


def test_an_output_that_cannot_be_written_is_reported_before_any_work(cli, tmp_path, empty_cache):
    (tmp_path / "taken").write_text("mine")
    assert "Cannot write in taken" in cli("bench", "--out", "taken", status=2).stderr
    assert not empty_cache.exists()


def test_users_text_cannot_steer_the_terminal(cli, tmp_path):
    manifest = write_manifest(tmp_path / "m.csv", [{"path": "\x1b[2J[red]x.wav"}])
    shown = cli("embed", "--data", manifest, "--embedder", "random", "--out", "e.npz", status=2)
    assert "\\x1b[2J[red]x.wav" in shown.stderr
