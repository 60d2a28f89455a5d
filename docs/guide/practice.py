"""Write SIMULATED dawn recordings of four great tits, for the walkthrough.

python docs/guide/practice.py recordings
"""

import sys
from pathlib import Path

import numpy as np
import soundfile

from bioembed_birds.simulator.population import make_population
from bioembed_birds.simulator.voice import RATE, sing


def write_recordings(folder: Path) -> None:
    rng = np.random.RandomState(0)
    for bird in make_population(birds=4, seed=0):
        stretches = [np.zeros(2 * RATE)]
        for song_type in bird.repertoire:
            for _ in range(song_type.songs):
                song = sing(song_type, rng)
                pause = np.zeros(int(rng.uniform(1.5, 3) * RATE))
                stretches += [song / np.abs(song).max() * rng.uniform(0.15, 0.5), pause]
        sound = np.concatenate(stretches)
        path = folder / bird.name / "dawn.wav"
        path.parent.mkdir(parents=True)
        soundfile.write(path, sound + rng.normal(0, 0.03, len(sound)), RATE)
        print(f"{path}: {sum(each.songs for each in bird.repertoire)} songs", end=" ")
        print(f"of {len(bird.repertoire)} types")


if __name__ == "__main__":
    write_recordings(Path(sys.argv[1]))
