"""A small project for the tests."""

from pathlib import Path

import numpy as np
import soundfile

import bioembed
from support import RATE, read_csv, song, write_manifest

PITCHES = (2000, 3000, 4500)


def write_season(folder, pitches=PITCHES, birds=("blue", "red"), songs=12, seed=0):
    """A recording for each bird, whose half-second songs go through `pitches` in turn."""
    rows = []
    for bird in birds:
        kinds = [pitches[n % len(pitches)] for n in range(songs)]
        sounds = [song(pitch, seed=seed + len(rows) + n) for n, pitch in enumerate(kinds)]
        Path(folder, bird).mkdir(parents=True)
        soundfile.write(Path(folder, bird, "dawn.wav"), np.concatenate(sounds), RATE)
        facts = {"path": f"{bird}/dawn.wav", "individual": bird}
        rows += [
            {**facts, "onset_s": n / 2, "offset_s": n / 2 + 0.5, "pitch": pitch}
            for n, pitch in enumerate(kinds)
        ]
    return write_manifest(Path(folder, "songs.csv"), rows)


class ByTurn:
    """A clusterer that knows the order of `write_season`, so that no test hangs on a real one."""

    def describe(self):
        return {"name": "by-turn"}

    def sort(self, vectors, seed, hints):
        from bioembed.clustering.hierarchy import Hierarchy

        places = np.arange(len(vectors))
        linkage = [[0, 3, 0.5, 2], [1, 4, 0.5, 2], [2, 5, 0.5, 2], [6, 7, 2, 4], [8, 9, 3, 6]]
        hierarchy = Hierarchy(places % 6, np.array(linkage, dtype=float))
        return bioembed.Grouping(places % 3, np.array([0.9, 0.8, 0.7]), hierarchy)


def make_project(root=Path("study"), embedder="lagcov", **arguments):
    """24 clips in the types 0, 1 and 2, with the audio in `root/audio`."""
    data = bioembed.load_data(write_season(root / "audio"), species="generic")
    arguments = {"clustering": ByTurn(), "report": False, **arguments}
    bioembed.cluster(data, embedder, out=root / "project", **arguments)
    return root / "project"


def state_of(project):
    return project.types(), [(c.id, c.type, c.confirmed, c.rejected) for c in project.clips()]


def sizes_of(project):
    return {each.name: each.clips for each in project.types()}


def edit_table(path, change, target=None):
    rows = read_csv(path)
    return write_manifest(target or path, change(rows) or rows)


def edit_text(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
