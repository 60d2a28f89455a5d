"""Write a simulated population as audio files and a manifest."""

import csv
import io
from pathlib import Path

import soundfile
from filelock import FileLock
from numpy.random import RandomState

from bioembed import InputError
from bioembed.plugin import atomic_path, cache_folder, progress
from bioembed_birds.simulator import VERSION
from bioembed_birds.simulator.forest import record
from bioembed_birds.simulator.population import make_population, with_songs
from bioembed_birds.simulator.voice import RATE, Signal

# Whole sites are held out, so that near-copies of one song meet in the same part.
_PART_OF_SITE = (
    "train",
    "test",
    "val",
    "train",
    "train",
    "train",
    "test",
    "train",
    "train",
    "train",
)
_COLUMNS = ("path", "individual", "label", "split", "site", "distance_m", "copy_of", "simulated")


def built_in_corpus(folder: Path | None) -> Path:
    """The manifest of the built-in population, which is written once."""
    folder = folder or cache_folder("datasets") / f"simulated-great-tit-v{VERSION}"
    with FileLock(cache_folder("datasets") / "simulated-great-tit.lock"):
        if not (folder / "manifest.csv").exists():
            simulate(folder)
    return folder / "manifest.csv"


def simulate(folder: Path, *, birds: int = 60, seed: int = 0, songs: int | None = None) -> Path:
    """Write a population into a new or empty folder and return its manifest's path.

    `songs` is their number in all. By default there are about 13 of each type.
    """
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Simulated songs need a new or empty folder.")
    population = make_population(birds, seed)
    if songs is not None:
        population = with_songs(population, songs)
    total = sum(kind.songs for bird in population for kind in bird.repertoire)
    folder.parent.mkdir(parents=True, exist_ok=True)
    rows = []
    with atomic_path(folder) as scratch, progress("Simulating great tits", total) as advance:
        for index, bird in enumerate(population):
            (scratch / bird.name).mkdir(parents=True)
            others = (other for other in population if other.site == bird.site and other != bird)
            neighbours = [kind for other in others for kind in other.repertoire]
            part = _PART_OF_SITE[bird.site % len(_PART_OF_SITE)]
            for number, kind in enumerate(bird.repertoire):
                for take in range(kind.songs):
                    rng = RandomState([seed, 2, index, number, take])
                    clip, metres = record(kind, neighbours, [seed, 3, bird.site], rng)
                    path = f"{bird.name}/{kind.name}_{take:02d}.wav"
                    (scratch / path).write_bytes(_as_wav(clip))
                    facts = (f"wood{bird.site}", f"{metres:.0f}", kind.copy_of, "true")
                    rows.append((path, bird.name, kind.name, part, *facts))
                    advance()
        with (scratch / "manifest.csv").open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([_COLUMNS, *rows])
    return folder / "manifest.csv"


def _as_wav(clip: Signal) -> bytes:
    # Given a path, libsndfile waits for the disk after every file.
    stream = io.BytesIO()
    soundfile.write(stream, clip, RATE, subtype="PCM_16", format="WAV")
    return stream.getvalue()
