"""A key changes with all that shapes a result, and with nothing else."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import bioembed
from plugin_support import ROOT
from support import command, install_plugin, run_process, write_song

SPEC = """
from bioembed import EmbedderSpec
SPEC = EmbedderSpec(load="parts.embedder:Own", other_code={others!r})
"""
EMBEDDER = """
import pathlib
import numpy as np
from . import scale

class Own:
    sample_rate = 16000
    def __init__(self, context):
        self.profile = context.species
    def embed(self, waveforms):
        pathlib.Path("ran").touch()
        return np.full((len(waveforms), 2), scale.FACTOR * self.profile.min_song_s)
"""


@pytest.fixture
def plugin(tmp_path):
    points = "[bioembed.embedders]\nown = own:SPEC\n"
    folder = install_plugin(tmp_path / "site", "own", SPEC.format(others=()), points)
    (folder / "parts").mkdir()
    sources = {"__init__": "", "embedder": EMBEDDER, "scale": "FACTOR = 1", "figures": "DPI = 1"}
    for name, text in sources.items():
        (folder / "parts" / f"{name}.py").write_text(text)
    write_song(Path("songs/a.wav"))
    return folder


def embeds_anew(plugin, species="", status=0):
    Path("ran").unlink(missing_ok=True)
    Path("own.toml").write_text(species)
    flags = "--data", "songs", "--embedder", "own", "--species", "own.toml", "--out", "v.npz"
    done = run_process("embed", *flags, plugins=plugin, status=status)
    return done.stderr if status else Path("ran").exists()


def test_vectors_follow_the_code_that_runs_and_the_fields_that_it_reads(plugin, empty_cache):
    assert embeds_anew(plugin)
    (plugin / "parts/scale.py").write_text('"""Why."""\nFACTOR  =  1  # a comment')
    (plugin / "parts/figures.py").write_text("DPI = 2")
    assert not embeds_anew(plugin, "song_gap_s = 0.9")
    assert embeds_anew(plugin, "min_song_s = 0.9")
    assert embeds_anew(plugin, "hop = 100")
    (plugin / "parts/scale.py").write_text("FACTOR = 2")
    assert embeds_anew(plugin)


def test_a_plugin_that_imports_by_name_depends_on_its_whole_package(plugin, empty_cache):
    scale = "import importlib\nFACTOR = importlib.import_module('parts.figures').DPI"
    (plugin / "parts/scale.py").write_text(scale)
    assert embeds_anew(plugin)
    (plugin / "parts/figures.py").write_text("DPI = 2")
    assert embeds_anew(plugin)


def test_a_source_that_cannot_be_found_is_an_error(plugin):
    (plugin / "own.py").write_text(SPEC.format(others=("parts.moved",)))
    assert "'parts.moved' cannot be found" in embeds_anew(plugin, status=3)


def test_a_model_outlives_a_change_of_what_it_cannot_hear(choir, empty_cache):
    data = bioembed.load_data(choir)
    for change, models in (({}, 1), ({"song_gap_s": 0.9}, 1), ({"hop": 200}, 2)):
        changed = replace(data, items=data.items[:6], species=replace(data.species, **change))
        made = bioembed.embed(changed, "drl", options={"steps": 1})
        assert made.about["species"]["song_gap_s"] == changed.species.song_gap_s
        assert len(list(empty_cache.glob("models/*/model.json"))) == models


def test_scores_and_models_follow_our_own_code_across_folders(choir, empty_cache, tmp_path):
    for package in (ROOT / "bioembed", ROOT / "plugins/bioembed_drl"):
        shutil.copytree(package, tmp_path / "copy" / package.name)
    floor = (
        "import numpy as np; from bioembed.evaluation.metrics import agreement_of_each as score; "
        "score('ami', np.arange(4) // 2, [np.arange(4) % 2])"
    )
    train = command("train", "drl", "--data", choir.parent / "bird0", "--out", "m")

    def entries_after(file=None, line=""):
        if file:
            with next((tmp_path / "copy").rglob(file)).open("a") as stream:
                stream.write(f"\n{line}\n")
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "copy")}
        for arguments in ([sys.executable, "-c", floor], [*train, "--set", "drl.steps=1"]):
            subprocess.run(arguments, env=environment, check=True, capture_output=True)
        return [len(list(empty_cache.glob(kind))) for kind in ("clusterings/*", "models/*/*.json")]

    assert entries_after() == [1, 1]
    assert entries_after("analysis/figures.py", "UNUSED = 1") == [1, 1]
    assert entries_after("clustering/labels.py", "CHANGED = 1")[0] == 2
    assert entries_after("losses.py", "CHANGED = 1")[1] > 1
