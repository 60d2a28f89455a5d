"""Peak memory of `embed` on several long recordings of noise, each read as one clip.

python benchmarks/long_files.py --files 4 --jobs 4
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

RATE = 48_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=4)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--jobs", default="4")
    parser.add_argument("--embedder", default="mel-stats")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (data := Path(scratch, "data")).mkdir()
        for seed in range(arguments.files):
            minute = np.random.default_rng(seed).integers(-3000, 3000, 60 * RATE, np.int16)
            with soundfile.SoundFile(data / f"{seed}.wav", "w", RATE, 1) as sound:
                for _ in range(arguments.minutes):
                    sound.write(minute)
        flags = ["--data", str(data), "--embedder", arguments.embedder, "--jobs", arguments.jobs]
        subprocess.run(
            [sys.executable, "-m", "bioembed", "embed", *flags, "--out", "vectors.npz"],
            cwd=scratch,
            env={**os.environ, "BIOEMBED_CACHE": str(Path(scratch, "cache"))},
            check=True,
        )
    unit = 1 if sys.platform == "darwin" else 1024
    print(f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
