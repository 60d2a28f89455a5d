"""Public data sets, on small copies in the publishers' layouts, served from loopback."""

import hashlib
import io
import json
import shutil
import stat
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed import InputError
from bioembed_birds.datasets import ovenbird, wytham
from data_support import reasons, serving, write_rows
from support import read_csv, song

# An attempt, and the frames of its one song.
SONGS = {"20201B1": 99, "20211B2": 100, "20211C3": 400, "20221C3": 401}
MAIN = "year,pnum,father\n2020,20201B1,te1\n2021,20211B2,te1\n2021,20211C3,\n"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def encoded(waveform, rate, kind):
    stream = io.BytesIO()
    soundfile.write(stream, waveform, rate, format=kind)
    return stream.getvalue()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def repository(audio):
    """A commit as GitHub packs it."""
    root = "ovenbird_individual_songs-a06eddd7d3f6e60d76fc80d496948dd8dada91ba"
    return zipped({f"{root}/app.py": "", **{f"{root}/data/{n}": mp3 for n, mp3 in audio.items()}})


@pytest.fixture(scope="module")
def wytham_files():
    files, hits = {"main.csv": MAIN.encode()}, [",ID,class_id,datetime,start,end,length_s"]
    for number, (attempt, frames) in enumerate(SONGS.items(), 1):
        stem = f"{attempt}_20200415_050000_{number}"
        hits.append(f"{stem},{attempt},{attempt}_0,2020-04-15 05:00:00,900000,990000,2.0")
        waveform = song(3000, number, 5, 22_050)[: (frames - 1) * 256]
        files[f"song-files.zip.part{number}"] = zipped(
            {f"WAV/{stem}.wav": encoded(waveform, 22_050, "WAV"), f"JSON/{stem}.JSON": "{}"}
        )
    return {**files, "great-tit-hits.csv": "\n".join(hits).encode()}


@pytest.fixture(scope="module")
def ovenbird_files():
    males = [("a", "val")] * 3 + [("b", "val")] + [("c", "val")] * 2 + [("d", "test")] * 2
    files, rows = {}, ["rel_path,aiid_label,localization_event_id,array,data_split"]
    for male, (array, split) in enumerate(males):
        name = f"audio/{array}/oven{male}/{male}_oven{male}.mp3"
        rows.append(f"{name},{male},{array}_{male},{array},{split}")
        files[name] = encoded(np.pad(song(2000, male, 3, 8000), 28_000), 8000, "MP3")
    tree = [
        {"path": f"data/{name}", "sha": hashlib.sha1(b"blob %d\0" % len(mp3) + mp3).hexdigest()}
        for name, mp3 in files.items()
    ]
    listing = json.dumps({"tree": tree, "truncated": False})
    return files, "\n".join(rows).encode(), listing.encode()


@pytest.fixture(autouse=True)
def server(monkeypatch, empty_cache, wytham_files, ovenbird_files):
    """Every address of both data sets leads here, so no test can reach the publishers."""
    audio, labels, listing = ovenbird_files
    files = {f"/{wytham.FILES[name][0]}/": content for name, content in wytham_files.items()}
    files |= {"/labels": labels, "/tree": listing, "/archive": repository(audio)}
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**12))
    with serving(files) as (url, requests):
        monkeypatch.setattr(wytham, "URL", url + "/{id}/")
        hashed = {name: (id, sha256(wytham_files[name])) for name, (id, _) in wytham.FILES.items()}
        monkeypatch.setattr(wytham, "FILES", hashed)
        table = replace(ovenbird.LABELS, url=f"{url}/labels", checksum=f"sha256:{sha256(labels)}")
        monkeypatch.setattr(ovenbird, "LABELS", table)
        monkeypatch.setattr(ovenbird, "LISTING", replace(ovenbird.LISTING, url=f"{url}/tree"))
        monkeypatch.setattr(ovenbird, "ARCHIVE_URL", f"{url}/archive")
        yield SimpleNamespace(url=url, files=files, requests=requests)


def who(source, **options):
    return [(c.individual, c.label) for c in bioembed.load_data(source, data_options=options).clips]


def test_nothing_is_downloaded_unasked(cli, server):
    assert "bioembed data fetch wytham" in cli("bench", "--data", "wytham", status=2).stderr
    assert "nothing to download" in cli("data", "fetch", "simulated-great-tit", status=2).stderr
    assert not server.requests


def test_size_licence_and_citation_come_before_any_connection(cli, server, monkeypatch):
    monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
    text = cli("data", "fetch", "wytham", status=1).stdout
    assert all(fact in text for fact in ("Size: 11.4 GB", "CC BY 4.0", "Merino Recalde"))
    assert not server.requests


def test_a_full_disk_is_found_first(cli, server, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2 * 10**9))
    assert "2.0 GB free" in cli("data", "fetch", "wytham", status=2).stderr
    assert not server.requests


def test_wytham_individuals_and_lengths(cli):
    cli("data", "fetch", "wytham")
    assert who("wytham") == [
        ("te1", "20201B1_0"),
        ("te1", "20211B2_0"),
        ("20211C3", "20211C3_0"),
        ("20221C3", "20221C3_0"),
    ]
    assert who("wytham", individuals="paper")[2:] == [("C3", "C3_0")] * 2
    paper = ("--data-option", "individuals=paper", "--data-option", "lengths=paper")
    report = json.loads(cli("data", "check", "wytham", *paper, "--strict", "--json").stdout)
    assert report["clips_by_individual"] == {"B2": 1, "C3": 1}
    assert report["species"]["name"] == "great-tit"
    with pytest.raises(InputError, match="Did you mean 'lengths'"):
        who("wytham", length="paper")


def test_zip_parts_and_an_unpacked_folder_give_the_same_vectors(cli, monkeypatch):
    cli("data", "fetch", "wytham", "--out", "parts")
    cli("data", "fetch", "wytham", "--out", "plain", "--unpack")
    for part in Path("plain").glob("*.part?"):
        part.unlink()
    Path("plain/metadata").mkdir()
    for table in Path("plain").glob("*.csv"):
        shutil.move(table, "plain/metadata")
    made = []
    for copy in ("parts", "plain"):
        monkeypatch.setenv("BIOEMBED_CACHE", f"cache-{copy}")
        made.append(bioembed.embed(f"wytham:{copy}", "mel-stats"))
    assert len(made[0].ids) == 4
    assert made[0].ids == made[1].ids
    np.testing.assert_array_equal(made[0].vectors, made[1].vectors)


def test_an_archive_is_not_reopened_for_each_clip(monkeypatch):
    members = {f"{n}.wav": encoded(song(2000, n), 16_000, "WAV") for n in range(20)}
    Path("songs.zip").write_bytes(zipped(members))
    opened, original = [], zipfile.ZipFile.__init__
    monkeypatch.setattr(zipfile.ZipFile, "__init__", lambda *a: opened.append(original(*a)))
    clips = [bioembed.Clip(path=Path("songs.zip"), member=name) for name in members]
    assert len(bioembed.embed(clips, "mel-stats").ids) == 20
    assert len(opened) == 1


def test_an_incomplete_copy_is_reported(cli):
    cli("data", "fetch", "wytham", "--out", "w")
    Path("w/song-files.zip.part4").unlink()
    assert list(reasons(bioembed.load_data("wytham:w"))) == ["WAV/20221C3_20200415_050000_4.wav"]
    Path("w/song-files.zip.part3").write_bytes(b"PK")
    assert "not a complete zip" in cli("data", "check", "wytham:w", status=2).stderr


def test_real_rings_join_attempts_across_years(shared):
    excerpt = shared / "data/great-tit/wytham-main-excerpt.csv"
    attempts = [row["pnum"] for row in read_csv(excerpt)] + ["20221MP32"]
    hits = [("", "ID", "class_id"), *(("song", attempt, f"{attempt}_0") for attempt in attempts)]
    write_rows("w/great-tit-hits.csv", hits, ",")
    shutil.copyfile(excerpt, "w/main.csv")
    shutil.copyfile(shared / "data/great-tit/wytham-examples/20221B49_fastest.wav", "w/song.wav")
    individuals = [individual for individual, _ in who("wytham:w")]
    assert sum(name in attempts for name in individuals) == 154 + 1
    assert individuals.count("vz30994") == 3


def test_a_download_resumes_and_a_rerun_fetches_nothing(cli, server, wytham_files):
    Path("w").mkdir()
    content = wytham_files["song-files.zip.part1"]
    Path("w/song-files.zip.part1.part").write_bytes(content[:1000])
    cli("data", "fetch", "wytham", "--out", "w")
    assert ("/xywcm/", "bytes=1000-") in server.requests
    assert Path("w/song-files.zip.part1").read_bytes() == content
    server.requests.clear()
    cli("data", "fetch", "wytham", "--out", "w")
    assert not server.requests


def test_a_file_that_differs_is_replaced_only_in_the_cache(cli, wytham_files):
    cached = bioembed.fetch_data("wytham") / "main.csv"
    cli("data", "fetch", "wytham", "--out", "w", "--unpack")
    table, unpacked = Path("w/main.csv"), next(Path("w").rglob("*.wav"))
    for path in (cached, table, unpacked):
        path.write_text("mine")
    cli("data", "fetch", "wytham")
    assert cached.read_bytes() == wytham_files["main.csv"]
    assert "main.csv" in cli("data", "fetch", "wytham", "--out", "w", status=2).stderr
    table.rename("mine.csv")
    assert unpacked.name in cli("data", "fetch", "wytham", "--out", "w", "--unpack").stderr
    assert Path("mine.csv").read_text() == unpacked.read_text() == "mine"


def test_a_mirror_stands_in_for_the_publishers(cli, server, wytham_files):
    server.files |= {f"/copy/{name}": content for name, content in wytham_files.items()}
    cli("data", "fetch", "wytham", "--mirror", f"{server.url}/copy/")
    assert all(path.startswith("/copy/") for path, _ in server.requests)
    assert len(who("wytham")) == 4


def test_a_file_with_the_wrong_hash_is_not_kept(cli, server):
    server.files["/5ytvd/"] += b"!"
    assert "hash" in cli("data", "fetch", "wytham", "--out", "d", status=1).stderr
    assert not Path("d/song-files.zip.part2").exists()


def test_the_joined_archive_stands_in_for_the_parts(cli):
    cli("data", "fetch", "wytham", "--out", "w")
    expected, parts, members = who("wytham:w"), sorted(Path("w").glob("*.part?")), {}
    end_to_end = b"".join(part.read_bytes() for part in parts)
    Path("w/song-files.zip").write_bytes(end_to_end)
    assert who("wytham:w") == expected
    for part in parts:
        with zipfile.ZipFile(part) as archive:
            members |= {name: archive.read(name) for name in archive.namelist()}
        part.unlink()
    assert "zip -FF" in cli("data", "check", "wytham:w", status=2).stderr
    Path("w/song-files.zip").write_bytes(zipped(members))
    assert who("wytham:w") == expected
    assert len(bioembed.embed("wytham:w", "mel-stats").ids) == 4


def fetched(folder):
    paths = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_ovenbird_takes_three_requests_and_leaves_no_archive(cli, server, ovenbird_files):
    audio, labels, listing = ovenbird_files
    expected = {**audio, "labeled_clips.csv": labels, "git-tree.json": listing}

    def asked(*flags):
        server.requests.clear()
        cli("data", "fetch", "ovenbird", "--out", "d", *flags)
        assert fetched("d") == expected
        return [path for path, _ in server.requests]

    assert asked() == ["/labels", "/tree", "/archive"]
    assert asked() == []
    Path("d", damaged := next(iter(audio))).unlink()
    assert asked() == ["/archive"]
    server.files |= {f"/copy/{name}": content for name, content in expected.items()}
    Path("d", damaged).unlink()
    assert asked("--mirror", f"{server.url}/copy") == [f"/copy/{damaged}"]


@pytest.mark.parametrize("fault", ["hash", "lacks", "not a zip"])
def test_a_bad_archive_is_neither_used_nor_kept(cli, server, ovenbird_files, fault):
    audio, name = dict(ovenbird_files[0]), "audio/a/oven1/1_oven1.mp3"
    audio[name if fault == "hash" else "other"] = audio.pop(name) + b"!"
    good = server.files["/archive"]
    server.files["/archive"] = b"<html>" if fault == "not a zip" else repository(audio)
    assert fault in cli("data", "fetch", "ovenbird", "--out", "d", status=1).stderr
    assert not Path("d", name).exists()
    server.files["/archive"] = good
    cli("data", "fetch", "ovenbird", "--out", "d")
    assert len(who("ovenbird:d")) == 8


def link():
    entry = zipfile.ZipInfo("WAV/link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    "member", ["../stray", "WAV/../../stray", "..\\stray", "{here}/stray", link]
)
def test_an_archive_cannot_write_outside_its_folder(cli, server, tmp_path, member):
    entry = member() if callable(member) else member.format(here=tmp_path)
    server.files["/xywcm/"] = archive = zipped({"WAV/fine.wav": "x", entry: "x"})
    wytham.FILES["song-files.zip.part1"] = ("xywcm", sha256(archive))
    message = cli("data", "fetch", "wytham", "--out", "w", "--unpack", status=2).stderr
    assert "Check the data's source" in message
    assert not Path("stray").exists()
    assert not Path("w/WAV").exists()


def test_ovenbird_keeps_the_publishers_test_males(cli):
    assert "--data ovenbird:birds" in cli("data", "fetch", "ovenbird", "--out", "birds").stdout
    data = bioembed.load_data("ovenbird:birds", strict=True)
    parts = {(clip.site, clip.split) for clip in data.clips}
    assert parts == {("a", "train"), ("b", "val"), ("c", "val"), ("d", "test")}
    first = data.clips[0]
    assert (first.onset_s, first.offset_s) == (3.5, 6.5)
    assert (first.individual, first.label, first.event) == ("0", "0", "a_0")
    assert (len(data.clips), data.species.name) == (8, "ovenbird")


def test_a_bad_listing_is_not_trusted_on_the_next_run(cli, server):
    good, server.files["/tree"] = server.files["/tree"], b"<html>Sign in</html>"
    assert "Fetch again" in cli("data", "fetch", "ovenbird", status=2).stderr
    server.files["/tree"] = good
    cli("data", "fetch", "ovenbird")
    assert len(who("ovenbird")) == 8
