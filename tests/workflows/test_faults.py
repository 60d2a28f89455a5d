"""Kills, shared and damaged caches, full disks and inputs beyond the limits."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
import zoo_support
from bioembed._util import limits
from bioembed.audio import waveforms
from bioembed.embedding import spool
from slow_plugin import CLIPS, EMBED, batches, prepare, wait_until
from support import command, read_csv, write_song

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")


@pytest.fixture
def start(tmp_path, empty_cache):
    environment = prepare(tmp_path)

    def start(out):
        return subprocess.Popen(
            command(*EMBED, out),
            env=environment,
            stderr=subprocess.PIPE,
            text=True,
            # A shell's background jobs ignore Ctrl-C, and pass that on.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    return start


def finish(process, status=0):
    said = process.communicate()[1]
    assert process.returncode == status, said
    assert "Traceback" not in said
    return said


def assert_whole(path):
    stored = bioembed.load_embeddings(path)
    sounds = (soundfile.read(Path("songs", name), dtype="float32")[0] for name in stored.ids)
    assert len(stored.ids) == CLIPS
    np.testing.assert_array_equal(stored.vectors, [np.abs(np.fft.rfft(s, 512)) for s in sounds])


@pytest.mark.parametrize(("how", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_stopped_embed_loses_one_batch_and_keeps_the_earlier_file(start, how, status):
    bioembed.Embeddings(vectors=np.ones((1, 2), "f4"), ids=("earlier",)).save("e.npz")
    process = start("e.npz")
    wait_until(lambda: len(batches()) >= 4, process)
    process.send_signal(getattr(signal, how))
    assert ("Interrupted" in finish(process, status)) == (how == "SIGINT")
    assert bioembed.load_embeddings("e.npz").ids == ("earlier",)
    finish(start("e.npz"))
    assert_whole("e.npz")
    assert sum(clips for _, clips in batches()) <= CLIPS + 32


def test_two_runs_share_one_cache(start):
    for process in [start("a.npz"), start("b.npz")]:
        finish(process)
    done = len(batches())
    finish(start("c.npz"))
    assert len({process for process, _ in batches()}) == 2
    assert len(batches()) == done
    for name in "abc":
        assert_whole(f"{name}.npz")


def test_a_killed_download_goes_on_from_where_it_was(monkeypatch):
    content, killed = np.random.default_rng(0).bytes(6_000_000), threading.Event()
    answer = zoo_support._Handler.answer

    def stall_halfway(self, status, headers=None, content=b"", stop=None):
        answer(self, status, headers, content, None if killed.is_set() else len(content) // 2)
        killed.wait(120)

    monkeypatch.setattr(zoo_support._Handler, "answer", stall_halfway)
    with zoo_support.serving({"/file": content}) as server:
        script = (
            "import pathlib, bioembed.plugin as p; "
            f"p.download('{server.url}/file', pathlib.Path('got/file'), "
            f"checksum='sha256:{zoo_support.sha256(content)}')"
        )
        with subprocess.Popen([sys.executable, "-c", script]) as process:
            wait_until(lambda: any(p.stat().st_size > 1e6 for p in Path().glob("got/*")), process)
            process.kill()
        killed.set()
        assert not Path("got/file").exists()
        subprocess.run([sys.executable, "-c", script], check=True)
    assert Path("got/file").read_bytes() == content
    assert int(server.requests[-1][2].removeprefix("bytes=")[:-1]) > 1e6


def test_every_kind_of_damaged_entry_is_made_again(choir, empty_cache):
    def run(out):
        clips = bioembed.load_data(choir).clips[:24]
        bioembed.cluster(clips, "drl", options={"steps": 2, "batch": 4}, out=out)
        return Path(out, "report.html").read_bytes()

    first = run("first")
    entries = [path for path in empty_cache.rglob("*.*") if path.is_file() and path.stat().st_size]
    assert {".npz", ".sqlite", ".safetensors"} <= {path.suffix for path in entries}
    for path in entries:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert run("second") == first


COMMANDS = {
    "bench": ["bench", "--embedders", "lagcov", "--out", "o"],
    "embed": ["embed", "--embedder", "lagcov", "--out", "o/e.npz"],
    "cluster": ["cluster", "--embedder", "lagcov", "--out", "o"],
    "segment": ["segment", "--out", "o"],
    "train": ["train", "drl", "--out", "o/model"],
}


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("cause", [errno.ENOSPC, errno.EROFS])
def test_a_folder_that_takes_nothing_is_reported_before_any_work(
    cli, choir, empty_cache, monkeypatch, name, cause
):
    """The system's refusal is mocked, since permissions do not stop root."""

    def refuse(*_):
        raise OSError(cause, os.strerror(cause))

    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert os.strerror(cause) in cli(*COMMANDS[name], "--data", choir, status=2).stderr
    assert not empty_cache.exists()


def test_too_little_room_for_the_vectors_is_known_from_the_first_batch(
    cli, choir, empty_cache, monkeypatch
):
    decoded, decode = [], waveforms.decode
    monkeypatch.setattr(waveforms, "decode", lambda audio: decoded.append(1) or decode(audio))
    usage = shutil.disk_usage(".")._replace(free=500_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    said = cli(*COMMANDS["embed"], "--data", choir, "--jobs", 1, status=2).stderr
    assert "0.5 MB free" in said
    assert len(decoded) <= 64


@pytest.mark.parametrize("name", ["embed", "cluster"])
def test_a_disk_that_fills_while_writing_leaves_earlier_results_whole(cli, choir, name):
    import resource

    arguments = [*COMMANDS[name], "--data", choir, *["--no-report"] * (name == "cluster")]
    cli(*arguments)
    before = {path: path.read_bytes() for path in Path("o").rglob("*") if path.is_file()}
    done = subprocess.run(
        command(*arguments),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "File too large" in done.stderr
    assert "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in Path("o").rglob("*") if path.is_file()} == before


def test_clips_beyond_the_limits_are_skipped_with_the_remedy(cli):
    write_song(Path("songs/fine.wav"))
    soundfile.write("songs/long.wav", np.sin(np.arange(100 * (limits.MOST_CLIP_SECONDS + 1))), 100)
    soundfile.write("songs/fast.wav", np.sin(np.arange(999)), limits.MOST_SAMPLE_RATE + 1)
    skipped = bioembed.embed(bioembed.load_data("songs", species="great-tit")).skipped
    reasons = {entry.id: entry.reason for entry in skipped}
    assert "bioembed segment" in reasons["long.wav"]
    assert "resample" in reasons["fast.wav"]


def test_a_table_beyond_the_limit_is_refused_unread(cli, monkeypatch):
    with Path("huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MOST_TABLE_BYTES + 1)
    assert "limit for a table" in cli("data", "check", "huge.csv", status=2).stderr
    monkeypatch.setattr("bioembed.tables.readers.grid.MOST_TABLE_BYTES", 100_000)
    with zipfile.ZipFile("packed.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(200_000))
    assert "limit for a table" in cli("data", "check", "packed.xlsx", status=2).stderr


@pytest.mark.parametrize("suffix", ["npz", "csv", "parquet"])
def test_vectors_that_are_spooled_to_disk_are_the_same(choir, monkeypatch, suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    held = bioembed.embed(choir, "mel-stats").vectors
    monkeypatch.setattr(spool, "_MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(spool, "_BYTES_AT_ONCE", 30_000)
    spooled = bioembed.embed(choir, "mel-stats", out=f"e.{suffix}").vectors
    assert not spooled.flags.owndata
    for vectors in (spooled, bioembed.load_embeddings(f"e.{suffix}").vectors):
        np.testing.assert_array_equal(vectors, held)


def test_several_embedders_share_one_decoding(choir, empty_cache, monkeypatch):
    decoded, decode = [], waveforms.decode
    monkeypatch.setattr(
        waveforms, "decode", lambda audio: decoded.append(audio.key) or decode(audio)
    )
    bioembed.bench(choir, ["random", "mel-stats", "lagcov"], clustering="paper")
    assert len(decoded) == len(set(decoded)) == len(read_csv(choir))


def test_a_learner_does_not_decode_again_what_was_just_decoded(choir, empty_cache, monkeypatch):
    decoded, decode = [], waveforms.decode
    monkeypatch.setattr(waveforms, "decode", lambda audio: decoded.append(1) or decode(audio))
    bioembed.embed(bioembed.load_data(choir).clips[:8], "drl", options={"steps": 1})
    assert len(decoded) == 8


def test_the_cache_is_shown_and_cleared_and_nothing_else_is_touched(cli, choir, empty_cache):
    def files():
        kinds = json.loads(cli("cache", "show", "--json").stdout)["kinds"]
        return {kind for kind, held in kinds.items() if held["files"]}

    assert files() == set()
    bioembed.embed(bioembed.load_data(choir).clips[:8], "drl", options={"steps": 1})
    (empty_cache / "models/thesis.txt").write_text("kept")
    assert files() == {"vectors", "models"}
    assert str(empty_cache) in cli("cache", "show").stdout
    cli("cache", "clear")
    assert files() == {"models"}
    cli("cache", "clear", "all")
    assert files() == set()
    assert (empty_cache / "models/thesis.txt").read_text() == "kept"
