"""Synthetic audio, manifests and throwaway plugins for the tests."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed

RATE = 16_000


def song(pitch_hz, seed=0, seconds=0.5, rate=RATE):
    """Two alternating notes in a little noise."""
    rng = np.random.default_rng(seed)
    time = np.arange(int(seconds * rate)) / rate + rng.uniform(0, 0.2)
    hertz = pitch_hz * rng.normal(1, 0.002) * np.where(time % 0.2 < 0.1, 1.0, 1.25)
    notes = np.sin(2 * np.pi * np.cumsum(hertz) / rate) * np.sin(np.pi * time / 0.1) ** 2
    return (0.4 * notes + rng.normal(0, 0.01, len(time))).astype(np.float32)


# Three bouts of six notes, each of 60 ms, in seconds at 16 kHz.
ONSETS = [bout + 0.09 * note for bout in (1, 4, 9.8) for note in range(6)]


def notes(seconds=12, onsets=ONSETS, noise=0.003, seed=0):
    sound = np.random.default_rng(seed).normal(0, noise, seconds * RATE)
    time = np.arange(round(0.06 * RATE)) / RATE
    for number, onset in enumerate(onsets):
        note = np.sin(2 * np.pi * (3000 + 700 * (number % 3) + 3000 * time) * time)
        edges = (np.minimum(time, time[::-1]) / 0.002).clip(0, 1)
        sound[round(onset * RATE) :][: len(time)] += 0.3 * note * edges
    return sound


def write_song(path, pitch_hz=3000, seed=0, seconds=0.5, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, song(pitch_hz, seed, seconds, rate), rate)
    return path


def write_manifest(path, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        table = csv.DictWriter(stream, list(dict.fromkeys(key for row in rows for key in row)))
        table.writeheader()
        table.writerows(rows)
    return path


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_choir(folder):
    """Ten birds at five sites, each with two easy types of 12 songs: 5 train, 2 val and 3 test."""
    rows = []
    for bird, part in enumerate(["train"] * 5 + ["val"] * 2 + ["test"] * 3):
        for kind in range(2):
            pitch = 1600 * 1.068 ** ((bird * 3 % 10) * 2 + kind)
            for take in range(12):
                path = f"bird{bird}/type{bird}{'AB'[kind]}/{take:02d}.wav"
                write_song(folder / path, pitch, seed=len(rows))
                rows.append(
                    {
                        "path": path,
                        "individual": f"bird{bird}",
                        "label": f"type{bird}{'AB'[kind]}",
                        "split": part,
                        "site": f"site{bird // 2}",
                    }
                )
    return write_manifest(folder / "manifest.csv", rows)


def rows_of(manifest):
    """A manifest's rows with absolute paths, ready to be changed and written elsewhere."""
    return [{**row, "path": str(manifest.parent / row["path"])} for row in read_csv(manifest)]


def spec_of(function, sample_rate=RATE, **attributes):
    """An embedder whose `embed` is `function`."""
    members = {"sample_rate": sample_rate, "embed": staticmethod(function), **attributes}
    return bioembed.EmbedderSpec(load=lambda context: type("Custom", (), members)())


def spectrum(waveforms):
    return np.stack([np.abs(np.fft.rfft(w, 8192))[:4096].reshape(64, -1).sum(1) for w in waveforms])


def install_plugin(folder, name, source, entry_points):
    """Lay out a distribution. It is installed for any process with `folder` on its path."""
    info = folder / f"{name}-1.0.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.py").write_text(source)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(entry_points)
    return folder


def program(*names):
    """The path of a system program. Without it a test skips, or fails if programs are required."""
    for path in filter(None, map(shutil.which, names)):
        return path
    if os.environ.get("BIOEMBED_TEST_PROGRAMS"):
        pytest.fail(f"{names[0]} is required, and is not on PATH")
    pytest.skip(f"needs {names[0]} on PATH")


def command(*arguments):
    return [sys.executable, "-m", "bioembed", *map(str, arguments)]


def run_process(*arguments, plugins=None, status=0):
    """The command line in a process of its own, which also sees the plugins in a folder."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    if plugins:
        paths = [str(plugins), os.environ.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    done = subprocess.run(command(*arguments), env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done
