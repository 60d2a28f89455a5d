"""The pitch in `contours.csv`, against the truth of SIMULATED notes and against Praat on real ones.

python benchmarks/pitch_accuracy.py simulated
python benchmarks/pitch_accuracy.py real RECORDINGS     # needs praat-parselmouth
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import pandas as pd
import soundfile

import bioembed
from bioembed.audio.files import decode
from bioembed.structure.inside import look_inside


@dataclass(frozen=True)
class Kind:
    """`bend` gives octaves along the note, and `harmonics_db` are their levels."""

    rate: int
    pitch_hz: float
    seconds: float
    bend: Callable[[np.ndarray], np.ndarray]
    harmonics_db: tuple[float, ...] = (0,)


KINDS = {
    "whistle": Kind(44_100, 3500, 0.2, lambda x: 0.3 * np.sin(3 * x)),
    "fast sweep": Kind(44_100, 7000, 0.04, lambda x: -x),
    "vibrato": Kind(32_000, 3000, 0.3, lambda x: 0.1 * np.sin(2 * np.pi * 9 * x)),
    "weak fundamental": Kind(44_100, 1200, 0.2, lambda x: 0.4 * x, (-12, 0, -10)),
    "harmonic stack": Kind(
        44_100, 600, 0.15, lambda x: -0.2 * x, (-16, -10, -6, -2, 0, -3, -6, -10, -14)
    ),
    "infrasound": Kind(2000, 16, 4, lambda x: 0.3 * np.sin(3 * x), (-6, 0, -6, -12)),
    "ultrasound": Kind(250_000, 60_000, 0.04, lambda x: 0.4 * x * x),
    "bat": Kind(384_000, 90_000, 0.005, lambda x: np.expm1(-3 * x)),
}
# The folder, and the range that Praat is told to look in.
REAL = {
    "chickadee": (2500, 9000),
    "chick": (1500, 6000),
    "canary": (1000, 8000),
    "zebra-finch": (300, 3000),
}


def simulated_notes(
    kind: Kind, snr_db: float, rng: np.random.Generator, notes: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    """Notes in white noise, and the pitch of each sample, which is NaN between them."""
    sounds, truths = [], []
    for _ in range(notes):
        along = np.linspace(0, 1, round(kind.rate * kind.seconds * rng.uniform(0.8, 1.25)))
        pitch = kind.pitch_hz * 2 ** (kind.bend(along) + rng.uniform(-0.2, 0.2))
        phase = 2 * np.pi * np.cumsum(pitch) / kind.rate
        levels = enumerate(kind.harmonics_db, 1)
        note = sum(10 ** (db / 20) * np.sin(n * phase + rng.uniform(0, 6)) for n, db in levels)
        note *= (np.minimum(along, 1 - along) / 0.05).clip(0, 1)
        pause = len(along) // 3
        sounds.append(np.pad(note / note.std(), pause))
        truths.append(np.pad(pitch, pause, constant_values=np.nan))
    sound = np.concatenate(sounds)
    return (sound + rng.normal(0, 10 ** (-snr_db / 20), len(sound))) / 20, np.concatenate(truths)


def cents(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(1200 * np.log2(found / true)))


@click.group()
def main() -> None:
    pass


@main.command()
@click.option("--clips", default=20)
@click.option("--snr", default=10.0)
@click.option("--seed", default=1)
def simulated(clips: int, snr: float, seed: int) -> None:
    rng, rows = np.random.default_rng(seed), {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, kind in KINDS.items():
            pairs, counts = [], []
            for number in range(clips):
                sound, truth = simulated_notes(kind, snr, rng)
                soundfile.write(path := Path(scratch, f"{name} {number}.wav"), sound, kind.rate)
                found = look_inside(
                    bioembed.load_data(path).table["audio"][0], None, one_note=False
                )
                pairs.append([found.pitch_hz, truth[(found.seconds * kind.rate).astype(int)]])
                counts.append(len(found.notes))
            pitch, true = np.hstack(pairs)
            rows[name] = {
                "voiced frames within 50 cents": np.mean(cents(pitch, true)[true > 0] <= 50),
                "of those given a pitch": np.mean(cents(pitch, true)[true * pitch > 0] <= 50),
                "silent frames left blank": np.isnan(pitch[np.isnan(true)]).mean(),
                "clips with their 3 notes": np.mean(np.array(counts) == 3),
            }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    click.echo(table.to_string(float_format="{:.1%}".format))


@main.command()
@click.argument("recordings", type=click.Path(path_type=Path, exists=True))
@click.option("--clips", default=60)
def real(recordings: Path, clips: int) -> None:
    """Praat is given each animal's range, and we are given nothing."""
    import parselmouth

    rows = {}
    for name, (lowest, highest) in REAL.items():
        table = bioembed.load_data(recordings / name).table
        table, pairs = table[table["split"].fillna("") != "test"], []
        for audio in table["audio"][:: len(table) // clips]:
            found = look_inside(audio, None, one_note=False)
            sound = parselmouth.Sound(decode(audio).astype(float), audio.sample_rate)
            theirs = sound.to_pitch_ac(pitch_floor=lowest, pitch_ceiling=highest)
            track = np.where((each := theirs.selected_array["frequency"]) > 0, each, np.nan)
            pairs.append(np.vstack([found.pitch_hz, np.interp(found.seconds, theirs.xs(), track)]))
        ours, praat = np.hstack(pairs)
        both = cents(ours, praat)[ours * praat > 0]
        rows[name] = {
            "ours that Praat voices": np.mean(praat[ours > 0] > 0),
            "Praat's that we voice": np.mean(ours[praat > 0] > 0),
            "of both: within 50 cents": np.mean(both <= 50),
            "over 550 apart": np.mean(both > 550),
        }
    click.echo(pd.DataFrame(rows).T.to_string(float_format="{:.0%}".format))


if __name__ == "__main__":
    main()
