"""Who the review server answers, and what it sends."""

import io
import socket
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

import bioembed
from bioembed.report.media import playback_speed
from bioembed.review.app import _POST
from project_support import sizes_of
from review_support import served, served_by_command
from support import read_csv, write_song


@pytest.fixture
def server(folder):
    with served(folder) as running:
        yield running


def first_clip(server):
    return server.ask("wall", {"type": "0", "order": "time"})[1]["ids"][0]


def test_nothing_is_answered_without_the_token(server):
    assert server.ask(f"/?token={server.token}")[0] == 200
    for path in ("/", "/?token=", "/?token=%C3%A9", "/api/overview", "/wrong/page/main.js"):
        status, content = server.ask(path)
        assert (status, server.token.encode() in content) == (403, False)


def test_host_and_origin_are_checked_and_a_tunnel_may_change_the_port(server):
    assert server.ask("revision", Host="localhost:9000", Origin="http://localhost:9000")[0] == 200
    assert server.ask("revision", Host="localhost.example.org")[0] == 403
    revision = server.ask("revision")[1]["revision"]
    edit = {"revision": revision, "kind": "rename", "arguments": {"type": "0", "name": "x"}}
    for origin in ("http://example.org", "http://127.0.0.1:1", "null"):
        assert server.ask("edit", edit, Origin=origin)[0] == 403
    assert server.ask("revision")[1]["revision"] == revision


def test_a_path_is_never_taken_for_a_clip(server):
    path = write_song(Path("own.wav").absolute())
    assert server.ask(f"sound/{first_clip(server)}?speed=1")[0] == 200
    assert server.ask(f"sound/{path}?speed=1")[0] == 404
    assert server.ask("download/project.sqlite")[0] == 400
    for route in ("similar", "recording"):
        status, content = server.ask(route, {"id": str(path)})
        assert (status, "has no clip" in content["error"]) == (400, True)


def test_only_edits_of_the_latest_revision_are_made(server):
    revision = server.ask("revision")[1]["revision"]
    note = {"kind": "set_note", "arguments": {"type": "1", "note": "buzzy"}}
    assert server.ask("edit", {**note, "revision": revision - 1})[0] == 409
    assert server.ask("edit", {"revision": revision, "kind": "close", "arguments": {}})[0] == 400
    assert server.ask("edit", b"not JSON")[0] == 400
    assert server.ask("revision")[1]["revision"] == revision


def test_an_upload_that_is_too_large_or_no_audio_is_refused_by_name(server):
    status, content = server.ask("upload?name=a.wav", b"", Content_Length="50000001")
    assert (status, "50 MB" in content["error"]) == (400, True)
    status, content = server.ask("upload?name=notes.txt", b"no sound here")
    assert (status, "notes.txt" in content["error"]) == (400, True)


def test_a_picture_and_a_slowed_sound_hold_the_clips_pitches(server):
    id, (low, high) = first_clip(server), server.ask("overview", {})[1]["band"]
    _, content = server.ask(f"picture/{id}?seconds=0.5&columns=180&rows=96")
    darkness = 255 - np.array(Image.open(io.BytesIO(content)), dtype=float)
    assert darkness.shape == (96, 180)
    hertz = high - (darkness.sum(axis=1).argmax() + 0.5) * (high - low) / 96
    assert min(abs(hertz - 2000), abs(hertz - 2500)) < 80
    sound, rate = soundfile.read(io.BytesIO(server.ask(f"sound/{id}?speed=0.25")[1]))
    loudest = np.abs(np.fft.rfft(sound)).argmax() * rate / len(sound)
    assert len(sound) / rate == pytest.approx(2, abs=0.01)
    assert min(abs(loudest - 500), abs(loudest - 625)) < 10


@pytest.mark.parametrize(("top_hz", "speed"), [(110_000, 0.2), (10_000, 1), (200, 12), (30, 40)])
def test_every_band_is_played_where_it_can_be_heard(top_hz, speed):
    species = bioembed.Species(name="any", sample_rate=250_000, fmax_hz=top_hz)
    assert playback_speed(species) == speed


def test_a_blind_reviewer_is_told_no_type_until_the_check_has_ended(project):
    check = project.blind.start("Ben", 6)
    with served(project.folder, "Ben") as server:
        (_, sample), (_, overview) = server.ask("blind-sample", {}), server.ask("overview", {})
        assert (overview["types"], "undo" in overview) == ([], False)
        assert {key for clip in sample["clips"] for key in clip} == {"id", "seconds"}
        assert not any(id in str(sample) for id in project.ids())
        assert server.ask(f"sound/{sample['clips'][0]['id']}?speed=1")[0] == 200
        assert server.ask(f"sound/{check.ids[0]}?speed=1")[0] == 400
        telling = {name for name in _POST if not name.startswith("blind-")} - {"overview"}
        assert {server.ask(name, {})[0] for name in (*telling, "blind-start", "upload")} == {423}
        assert server.ask("download/clusters.csv")[0] == 423
        assert server.ask("blind-end", {"finished": True})[0] == 400
    with served(project.folder, "Ana") as server:
        assert len(server.ask("overview", {})[1]["types"]) == 3


def test_the_command_signs_each_edit_and_exports_them_when_it_is_stopped(folder):
    with served_by_command(folder, "--reviewer", "Ben", "--blind", "4") as server:
        assert len(server.ask("blind-sample", {})[1]["clips"]) == 4
        assert server.ask("blind-end", {"finished": False})[0] == 200
        merge = {"kind": "merge", "arguments": {"types": ["1", "2"], "into": "high"}}
        revision = server.ask("revision")[1]["revision"]
        assert server.ask("edit", {**merge, "revision": revision})[0] == 200
        server.process.terminate()
        assert server.process.wait(120) == 0
    rows = {(row["cluster"], row["reviewer"]) for row in read_csv(folder / "clusters.csv")}
    assert rows == {("0", ""), ("high", ""), ("high", "Ben")}
    with bioembed.open_project(folder) as project:
        assert sizes_of(project) == {"0": 8, "high": 16}


def test_a_busy_port_and_a_wrong_folder_are_explained(cli, folder):
    assert "is not a project" in cli("review", ".", status=2).output
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in cli("review", folder, "--port", port, status=2).output
