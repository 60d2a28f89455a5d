import json
from collections import Counter
from pathlib import Path

import pytest

import bioembed
from bioembed import InputError
from data_support import reasons, understood, write_rows
from support import write_song


def test_capitals_are_read_and_clutter_is_ignored():
    write_song(Path("d/ann/A/x.wav")).rename("d/ann/A/x.WAV")
    write_song(Path("d/bob/y.wav"))
    for name in ("ann/A/._x.wav", ".DS_Store", "notes.txt", "ann/Thumbs.db"):
        Path("d", name).write_text("Windy until noon.")
    write_rows("d/temperatures.txt", [(1, 12.5), (2, "broken")])
    assert understood("d") == [
        ("x.WAV", None, None, "ann", "A"),
        ("y.wav", None, None, "bob", None),
    ]
    assert not bioembed.load_data("d").skipped


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("{individual}_*-{label}-*", "audio/ann_0412-DC-01.wav"),
        ("{individual}_{label}", "ann_DC.wav"),
        ("{individual}_{label}.wav", "ann_DC.WAV"),
        ("{label}/{individual}/*", "2024/DC/ann/1.wav"),
        ("d/{individual}/**/{label}.*", "ann/may/12/DC.wav"),
    ],
)
def test_a_pattern_reads_the_path(pattern, path):
    write_song(Path("d", path))
    assert understood("d", pattern=pattern)[0][3:] == ("ann", "DC")


def test_a_pattern_lists_what_it_misses_and_leaves_a_table_its_say():
    for name in ("ann_A", "stray"):
        write_song(Path(f"{name}.wav"))
    table = write_rows("m.tsv", [("path", "label"), ("ann_A.wav", "B"), ("stray.wav", "B")])
    data = bioembed.load_data(table, pattern="{individual}_{label}")
    assert [(clip.individual, clip.label) for clip in data.clips] == [("ann", "B")]
    assert "pattern" in reasons(data)["stray.wav"]
    with pytest.raises(InputError, match="Did you mean 'individual'"):
        bioembed.load_data(table, pattern="{individuals}_*")


def test_real_pykanto_songs(shared):
    data = bioembed.load_data(shared / "data/great-tit/pykanto")
    assert Counter(clip.individual for clip in data.clips) == {"B32": 11, "SW83": 9}
    first = data.items[0]
    assert json.loads(Path(first.clip.origin).read_text())["sample_rate"] == 48_000
    assert (first.audio.sample_rate, first.clip.label) == (22_050, None)


def test_pykanto_songs_without_a_description_are_listed():
    Path("d/JSON").mkdir(parents=True)
    for name in "abc":
        write_song(Path(f"d/WAV/{name}.wav"))
    Path("d/JSON/a.wav.JSON").write_text('{"ID": 7, "label": "A"}')
    Path("d/JSON/b.JSON").write_text('{"ID": ')
    assert understood("d") == [("a.wav", None, None, "7", "A")]
    assert list(reasons(bioembed.load_data("d"))) == ["WAV/b.wav", "WAV/c.wav"]
