"""When SQLite fails, the message gives the remedy for that failure and no other."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import bioembed
from support import write_song


@pytest.fixture
def file(empty_cache):
    write_song(Path("songs/a.wav"))
    bioembed.embed("songs", "mel-stats")
    write_song(Path("songs/b.wav"), seconds=0.4)
    files = sorted(empty_cache.rglob("*.sqlite"))
    return max(files, key=lambda file: len(file.read_bytes().replace(b"\0", b"")))


def refusal():
    with pytest.raises(bioembed.BioembedError, match="BIOEMBED_CACHE") as caught:
        bioembed.embed("songs", "mel-stats")
    return str(caught.value)


def test_a_locked_file(file, monkeypatch):
    monkeypatch.setattr("bioembed._util.vector_cache._WAIT_S", 0)
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "locked. Let the other program" in refusal()


def test_another_programs_table(file):
    with closing(sqlite3.connect(file)) as other:
        other.execute("ALTER TABLE vectors RENAME COLUMN audio TO other")
    assert "cache clear" in refusal()


@pytest.mark.parametrize(
    ("pragma", "remedy"),
    [("max_page_count = 1", "Free some space"), ("query_only = 1", "writable")],
)
def test_a_full_or_read_only_file(file, monkeypatch, pragma, remedy):
    connect = sqlite3.connect

    def limited(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute(f"PRAGMA {pragma}")
        return database

    monkeypatch.setattr(sqlite3, "connect", limited)
    for seed in range(1, 12):
        write_song(Path(f"songs/{seed}.wav"), seed=seed)
    assert remedy in refusal()
