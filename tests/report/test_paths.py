"""A report is made to be mailed, so it shows no full path of the user's disk."""

import shutil
from pathlib import Path

import pytest

import bioembed
from bioembed.report.paths import without_full_paths
from bioembed_drl.base.shipped import shipped_file
from support import rows_of, write_manifest

PRIVATE = "Dr. Private, J (2020) and co"
QUICK = "--tasks", "retrieval", "--embedders", "drl-base,drl"


@pytest.fixture
def home(choir, tmp_path):
    """Two birds in a manifest of full paths, with a missing file and a broken one, and weights."""
    home = tmp_path / PRIVATE
    rows = [row for row in rows_of(choir) if row["individual"] in ("bird8", "bird9")][::2]
    for row in rows:
        path = home / "songs" / Path(row["path"]).relative_to(choir.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        row["path"] = shutil.copy(row["path"], path)
    (home / "songs/broken.wav").write_text("no sound")
    for path in ("songs/broken.wav", "songs/lost/a.wav", "other disk/b.wav"):
        rows.append({**rows[0], "path": home / path})
    write_manifest(home / "songs/m.csv", rows)
    shutil.copy(shipped_file(2), home / "mine.safetensors")
    return home


def mailed(path, tmp_path):
    text = Path(path).read_text("utf-8")
    for secret in (tmp_path.name, tmp_path.parent.name, "Private", "and co"):
        assert secret not in text, text[text.index(secret) - 100 :][:300]
    return text


def weights(home):
    own, gone = home / "mine.safetensors", home / "no models/m"
    return "--set", f"drl-base.weights={own}", "--set", f"drl.weights={gone}"


def test_of_cluster(cli, home, tmp_path):
    flags = "--embedder", "drl-base", *weights(home)[:2]
    cli("cluster", "--data", home / "songs/m.csv", *flags, "--out", home / "out")
    text = mailed(home / "out/report.html", tmp_path)
    for shown in ('"bird8/type8A/00.wav"', ">lost/a.wav<", "of m.csv were", "=mine.safetensors"):
        assert shown in text


def test_of_a_list_of_files(home, tmp_path):
    files = sorted(home.glob("songs/bird*/*/*.wav"))
    bioembed.cluster(files, embedder="mel-stats", out=home / "out")
    assert '"bird8/type8A/00.wav"' in mailed(home / "out/report.html", tmp_path)


def test_of_a_suite_and_of_each_bench_in_it(cli, home, tmp_path):
    sets = "--data", home / "songs/m.csv", "--data", home / "songs/bird8"
    cli("bench", *sets, *QUICK, *weights(home), "--split-by=none", "--out=out", status=1)
    pages = [mailed(page, tmp_path) for page in Path("out").rglob("report.html")]
    assert len(pages) == 2
    assert all("drl (unavailable)" in page for page in pages)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/data/set/a b/c.wav#0.5-1.0@2", "a b/c.wav#0.5-1.0@2"),
        ("Data: /data/set/ (tit)", "Data: set/ (tit)"),
        ("/data/set 2/c.wav is as /data/set/d/c.wav, 3 clips/s", "c.wav is as d/c.wav, 3 clips/s"),
        ("(weights=/no/my models/m, x=1/2)", "(weights=m, x=1/2)"),
        (r"No file 'C:\\Users\\Jo B\\a.wav' or \\server\share\b.wav", "No file 'a.wav' or b.wav"),
        ("See https://example.org/a/b, ../up/a.wav, 3 / 4 and the label /a/.", None),
    ],
)
def test_only_the_folders_go(text, shown):
    assert without_full_paths(text, ["/data/set"]) == (shown or text)
