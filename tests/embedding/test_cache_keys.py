"""A key changes with all that shapes a result, and with nothing else."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bioembed
from plugin_support import ROOT
from support import install_plugin, run_process, write_song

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
    sources = {"__init__": "", "embedder": EMBEDDER, "scale": "FACTOR = 1"}
    for name, text in sources.items():
        (folder / "parts" / f"{name}.py").write_text(text)
    write_song(Path("songs/a.wav"))
    return folder


def seeing(folder):
    """An environment in which `folder` comes first on Python's path."""
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": path}


def embeds_anew(plugin, species="", status=0):
    Path("ran").unlink(missing_ok=True)
    Path("own.toml").write_text(species)
    flags = "--data", "songs", "--embedder", "own", "--species", "own.toml", "--out", "v.npz"
    done = run_process("embed", *flags, plugins=plugin, status=status)
    return done.stderr if status else Path("ran").exists()


def test_vectors_follow_every_file_of_the_package_and_the_fields_that_it_reads(plugin, empty_cache):
    assert embeds_anew(plugin)
    (plugin / "parts/__pycache__").mkdir()
    for leftover in ("parts/__pycache__/scale.cpython-39.pyc", "parts/.scale.py.swp", "other.py"):
        (plugin / leftover).write_text("1")
    assert not embeds_anew(plugin, "song_gap_s = 0.9")
    assert embeds_anew(plugin, "min_song_s = 0.9")
    assert embeds_anew(plugin, "hop = 100")
    (plugin / "parts/weights.bin").write_bytes(b"\xff")
    assert embeds_anew(plugin)


@pytest.mark.parametrize("kind", ["single module", "namespace", "other_code", "zip"])
def test_vectors_follow_a_plugin_of_any_shape(kind, plugin, empty_cache):
    def install(factor):
        (plugin / "parts/scale.py").write_text(f"FACTOR = {factor}")
        if kind == "single module":
            source = EMBEDDER.replace("from . import scale", f"class scale: FACTOR = {factor}")
            spec = SPEC.format(others=()).replace("parts.embedder", "own")
            (plugin / "own.py").write_text(source + spec)
        elif kind == "namespace":
            (plugin / "parts/__init__.py").unlink(missing_ok=True)
        elif kind == "other_code":
            (plugin / "own.py").write_text(SPEC.format(others=("factor",)))
            (plugin / "factor.py").write_text(f"FACTOR = {factor}")
            (plugin / "parts/scale.py").write_text("from factor import FACTOR")
        else:
            return shutil.make_archive("zipped", "zip", plugin)
        return plugin

    assert embeds_anew(install(1))
    assert embeds_anew(install(2))
    assert (bioembed.load_embeddings("v.npz").vectors == np.float32(0.2)).all()


def test_an_edit_in_a_running_process_leaves_no_stale_vector(plugin, empty_cache):
    script = """
import importlib, pathlib, sys, bioembed
def show(): print(round(10 * bioembed.embed("songs", "own").vectors[0, 0]), end="")
show()
if sys.argv[1:]:
    pathlib.Path("site/parts/scale.py").write_text("FACTOR = 2")
    show()
    importlib.reload(sys.modules["parts.scale"])
    show()
"""
    for arguments, factors in ((["edit"], "112"), ([], "2")):
        line = [sys.executable, "-B", "-c", script, *arguments]
        assert subprocess.check_output(line, env=seeing(plugin), text=True) == factors


def test_a_package_that_cannot_be_found_is_an_error(plugin):
    (plugin / "own.py").write_text(SPEC.format(others=("moved.away",)))
    assert "'moved.away' cannot be found" in embeds_anew(plugin, status=3)


def test_a_model_outlives_a_change_of_what_it_cannot_hear(choir, empty_cache):
    data = bioembed.load_data(choir)
    for change, models in (({}, 1), ({"song_gap_s": 0.9}, 1), ({"hop": 200}, 2)):
        changed = replace(data.with_items(data.items[:6]), species=replace(data.species, **change))
        made = bioembed.embed(changed, "drl", options={"steps": 1})
        assert made.about["species"]["song_gap_s"] == changed.species.song_gap_s
        assert len(list(empty_cache.glob("models/*/model.json"))) == models


def test_results_follow_our_own_code_across_folders(plugin, empty_cache):
    shutil.copytree(ROOT / "bioembed", plugin / "bioembed")
    script = (
        "import numpy as np, bioembed; bioembed.embed('songs', 'own'); "
        "from bioembed._util.array_cache import cached_array; cached_array(lambda: np.ones(2))"
    )

    def after_editing(file=None):
        if file:
            with (plugin / "bioembed" / file).open("a") as stream:
                stream.write("\nCHANGED = 1\n")
        Path("ran").unlink(missing_ok=True)
        subprocess.run([sys.executable, "-c", script], env=seeing(plugin), check=True)
        return Path("ran").exists(), len(list(empty_cache.glob("clusterings/*")))

    assert after_editing() == (True, 1)
    assert after_editing() == (False, 1)
    assert after_editing("clustering/__init__.py") == (False, 2)
    assert after_editing("audio/__init__.py") == (True, 3)
