"""The background control fires on a planted confound, and stays quiet without one."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed.evaluation.background import answers_of, verdict
from bioembed.evaluation.beside import sounds_beside
from support import RATE, read_csv, rows_of, song, write_manifest

KINDS, TAKES = 3, 12


def recordings(confounded, as_intervals):
    """Three types of song over three hums. If confounded, each type has a hum of its own."""
    rng, rows = np.random.default_rng(0), []
    time = np.arange(2 * RATE) / RATE
    for number in range(KINDS * TAKES):
        kind = number // TAKES
        hum = 500 + 300 * (kind if confounded else number % KINDS)
        sound = rng.normal(0, 0.003, len(time)) + 0.01 * np.sin(2 * np.pi * hum * time)
        # The types differ in length too, which must not reach the control.
        voice = song(2000 + 700 * kind, number, seconds=0.3 + 0.2 * kind)
        sound[RATE // 2 : RATE // 2 + len(voice)] += voice
        soundfile.write(f"{number}.wav", sound, RATE)
        times = {"onset_s": 0.5, "offset_s": 0.5 + len(voice) / RATE} if as_intervals else {}
        rows.append({"path": f"{number}.wav", "label": f"type{kind}", **times})
    return write_manifest(Path("m.csv"), rows)


@pytest.mark.parametrize("as_intervals", [True, False], ids=["intervals", "margins"])
@pytest.mark.parametrize("confounded", [True, False], ids=["confounded", "clean"])
def test_only_a_confound_is_warned_of(cli, confounded, as_intervals):
    flags = "--tasks=retrieval", "--embedders=mel-stats,random", "--no-report", "--out=o"
    data = "--data", recordings(confounded, as_intervals)
    assert ("--background" in cli("bench", *data, *flags).stdout) == as_intervals
    shown = cli("bench", *data, *flags, "--background").stdout
    results = bioembed.load_results("o")
    assert results["mel-stats"].metrics["retrieval_map"].value > 0.5
    assert results.background["clips"] == KINDS * TAKES
    assert ("for mel-stats, so the score may be the site or the recorder" in shown) == confounded
    flagged = [row["background_predicts"] for row in read_csv("o/results.csv")]
    assert flagged == [str(confounded), "False"]


def test_clips_with_nothing_beside_them_are_said_to_be_unchecked(cli):
    rows = []
    for number in range(24):
        soundfile.write(f"{number}.wav", np.random.default_rng(number).normal(0, 0.1, RATE), RATE)
        rows.append({"path": f"{number}.wav", "label": number % 2})
    flags = "--tasks=retrieval", "--embedders=random", "--no-report", "--background"
    shown = cli("bench", "--data", write_manifest(Path("m.csv"), rows), *flags).stdout
    assert "The background was not checked" in shown


def test_chance_alone_hardly_ever_fires():
    types, fired = np.repeat(np.arange(4), [40, 20, 10, 10]), 0
    for seed in range(300):
        groups = np.arange(80) // (1 + seed % 3)
        vectors = np.random.default_rng(seed).normal(size=(80, 6)).astype(np.float32)[groups]
        fired += verdict([answers_of(vectors, types, groups)])["predicts"]
    assert fired <= 2


def test_a_real_finchs_silences_touch_no_syllable_and_tell_no_type(shared):
    rows = rows_of(shared / "data/bengalese-finch/manifest.csv")
    manifest = write_manifest(Path("m.csv"), [r for r in rows if r["individual"] == "bl26lb16"])
    data = bioembed.load_data(manifest, species="bengalese-finch")
    sounds = sounds_beside(data.items, data, 1)
    assert len({sound.stop - sound.start for sound in sounds}) == 1
    for path, start, stop in {(sound.path, sound.start, sound.stop) for sound in sounds}:
        sung = (item.audio for item in data.items if item.audio.path == path)
        assert all(stop < each.start or each.stop < start for each in sung)
    results = bioembed.bench(data, "mel-stats", tasks="retrieval", split_by="none", background=True)
    assert not results.background["embedders"]["mel-stats"]["predicts"]
