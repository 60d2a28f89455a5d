"""What tests/stored needs and is too large to commit. Never change what these functions make."""

import csv
import hashlib
import wave

import numpy as np

RATE = 16_000
# Each note's first and last frequency in Hz, and its length in ms.
SONGS = {
    "A": [(4200, 4200, 90), (2900, 2900, 90)] * 2,
    "B": [(2000, 5200, 70)] * 4,
    "C": [(5600, 3400, 260), (1800, 1800, 120)],
    "D": [(2400, 2000, 25)] * 8,
    "E": [(1200, 1500, 200), (6000, 6400, 200)],
}
# The singer, the date, the latitude and the songs.
RECORDINGS = {
    "ash": ("007", "2021-04-03", "51.7731", "AAABBBAAABBBCCAA"),
    "beech": ("red", "2021-04-05", "51.7748", "BBBCCCDDDBBCCCDD"),
    "cedar": ("blue", "2021-05-04", "51.7702", "DDDAAACCCDDAABBC"),
    "elm": ("red", "2022-04-09", "51.7748", "BBCCDDAA"),
    "fir": ("blue", "2023-04-11", "51.7702", "AABBCCDDEEEE"),
}


def seeded_weights(shapes):
    """A stored network is kept as its tensors' names and shapes."""
    rng = np.random.RandomState(0)
    drawn = {name: rng.normal(0, 0.1, shapes[name]) for name in sorted(shapes)}
    return {
        name: np.asarray(abs(v) if "running_var" in name else v, "f4") for name, v in drawn.items()
    }


def _noise(seed, count):
    """Whole numbers from -128 to 127."""
    return np.frombuffer(hashlib.shake_128(seed.encode()).digest(count), "i1").astype(np.int64)


def _song(kind, seed):
    """Swept notes. All of it is integer arithmetic, which every machine does alike."""
    stretch, shift = 1000 + _noise(seed, 2) // (2, 6)
    notes = []
    for start_hz, end_hz, milliseconds in SONGS[kind]:
        count = RATE * milliseconds * stretch // 1_000_000
        at = np.arange(count, dtype=np.int64)
        hertz = (start_hz + (end_hz - start_hz) * at // count) * shift // 1000
        phase = np.cumsum(hertz) % RATE - RATE // 2
        tone = phase * (RATE // 2 - abs(phase)) // 1600  # two parabolas stand in for a sine
        notes += [tone * np.minimum(np.minimum(at, count - at), 160) // 160, np.zeros(480, "i8")]
    return np.concatenate(notes)


def simulated_recording(name):
    """16-bit samples, with a song at each whole second from 1 on."""
    kinds = RECORDINGS[name][-1]
    samples = _noise(name, (len(kinds) + 2) * RATE)
    for second, kind in enumerate(kinds, 1):
        song = _song(kind, f"{name} {second}")
        samples[second * RATE :][: len(song)] += song
    return samples.astype("<i2")


def write_study(folder):
    """`audio/`, and for each year a manifest such as `2021.csv`, with a user's own columns."""
    (folder / "audio").mkdir(parents=True)
    years = {}
    for name, (bird, date, latitude, kinds) in RECORDINGS.items():
        with wave.open(str(folder / "audio" / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(simulated_recording(name).tobytes())
        years.setdefault(date[:4], []).extend(
            {
                "path": f"audio/{name}.wav",
                "onset_s": f"{second - 0.05:.2f}",
                "offset_s": f"{second + 0.6:.2f}",
                "individual": bird,
                "label": kind,
                "site": "wood" if bird == "007" else "Côte",
                "date": date,
                "latitude": latitude,
                "longitude": "-1.3385",
                "bout": str(1 + second // 9),
                "observer": "N/A" if second % 5 else 'wind, "strong"',
            }
            for second, kind in enumerate(kinds, 1)
        )
    for year, rows in years.items():
        with (folder / f"{year}.csv").open("w", newline="", encoding="utf-8") as stream:
            table = csv.DictWriter(stream, list(rows[0]))
            table.writeheader()
            table.writerows(rows)
