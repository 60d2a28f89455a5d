"""`cluster`: its groups, its files, and the way back from a corrected table."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread
from sklearn.metrics import normalized_mutual_info_score as nmi

import bioembed
from support import RATE, read_csv, read_json, rows_of, song, spec_of, write_manifest, write_song

PITCHES = (2000, 3000, 4500)


@pytest.fixture
def recordings(tmp_path):
    """Two birds, each with a long recording of 18 songs in three types."""
    rows = []
    for bird, scale in (("=blue", 1), ("red", 1.12)):
        sounds = [song(PITCHES[n % 3] * scale, seed=n) for n in range(18)]
        (tmp_path / bird).mkdir()
        soundfile.write(tmp_path / bird / "dawn.wav", np.concatenate(sounds), RATE)
        facts = {"path": f"./{bird}/dawn.wav", "individual": bird, "weather": "wet"}
        rows += [{**facts, "onset_s": n / 2, "offset_s": n / 2 + 0.5} for n in range(18)]
    return write_manifest(tmp_path / "songs.csv", rows)


def test_cluster_writes_tables_clips_and_annotations(cli, recordings):
    shown = cli("cluster", "--data", recordings, "--per-individual", "--out", "o", "--no-report")
    assert "36 clips in 6 clusters" in shown.stdout
    assert "sorted together" not in shown.stdout
    rows = read_csv("o/clusters.csv")
    assert list(rows[0])[:5] == ["path", "onset_s", "offset_s", "cluster", "confidence"]
    truth = [(n // 18, n % 3) for n in range(36)]
    assert nmi(list(map(str, truth)), [row["cluster"] for row in rows]) == pytest.approx(1)
    assert all(0.5 < float(row["confidence"]) <= 1 for row in rows)
    assert (rows[0]["individual"], rows[0]["weather"]) == ("'=blue", "wet")
    assert [row["types"] for row in read_csv("o/repertoire.csv")] == ["3", "3"]
    assert read_csv("o/accumulation.csv")[-1] == {
        "individual": "red",
        "songs": "18",
        "types": "3.0",
    }
    assert imread("o/accumulation.png").std() > 0.02
    for typical in read_csv("o/typical.csv"):
        sound, rate = soundfile.read(Path("o", typical["file"]))
        place = round(2 * float(typical["id"].split("#")[1].split("-")[0]))
        assert rows[place + 18 * ("red" in typical["id"])]["cluster"] == typical["cluster"]
        assert len(sound) == rate / 2
    expected = [(float(r["onset_s"]), float(r["offset_s"]), r["cluster"]) for r in rows[18:]]
    for table in ("o/raven/red/dawn.selections.txt", "o/audacity/red/dawn.txt"):
        clips = bioembed.load_data(table, audio="red").clips
        assert [(clip.onset_s, clip.offset_s, clip.label) for clip in clips] == expected


def test_a_corrected_table_is_a_manifest_and_is_never_overwritten(cli, recordings):
    arguments = ["cluster", "--data", recordings, "--out", "o", "--no-report"]
    cli(*arguments)
    assert "All individuals were sorted together" in cli(*arguments).stdout
    rows = read_csv("o/clusters.csv")
    rows[0]["cluster"], rows[1]["cluster"] = "new one", "-1"
    write_manifest(Path("o/clusters.csv"), rows)
    assert "has been edited" in cli(*arguments, status=2).stderr
    assert read_csv("o/clusters.csv") == rows

    data, original = bioembed.load_data("o/clusters.csv"), bioembed.load_data(recordings)
    assert [i.audio.key for i in data.items] == [i.audio.key for i in original.items]
    assert [clip.label for clip in data.clips[:3]] == ["new one", None, rows[2]["cluster"]]
    assert data.clips[0].individual == "=blue"
    cli("cluster", "--data", "o/clusters.csv", "--keep-labels", "--out", "again", "--no-report")
    assert [r["cluster"] for r in read_csv("again/clusters.csv")] == [r["cluster"] for r in rows]
    assert "\tnew one\n" in Path("again/audacity/=blue/dawn.txt").read_text()


def test_edited_annotations_and_strangers_files_are_kept_too(cli, recordings):
    Path("theirs/raven").mkdir(parents=True)
    Path("theirs/raven/mine.txt").write_text("a season's work")
    assert "raven" in cli("cluster", "--data", recordings, "--out", "theirs", status=2).stderr
    assert Path("theirs/raven/mine.txt").read_text() == "a season's work"


def test_an_output_inside_the_data_is_not_taken_for_data(choir):
    shutil.copytree(choir.parent / "bird0", "songs")
    for _ in range(2):
        assert len(bioembed.cluster("songs", out="songs/out", report=False).clips) == 24


def test_other_columns_survive_and_never_outrank_the_clusters(recordings, tmp_path):
    own = {"label": "a", "mine": "b", "song type": "c", "confidence": "d"}
    manifest = write_manifest(tmp_path / "m.csv", [{**row, **own} for row in rows_of(recordings)])
    data = bioembed.load_data(manifest, species="great-tit", columns={"label": "mine"})
    found = bioembed.cluster(data, out="o", report=False, merge=3)
    again = bioembed.load_data("o/clusters.csv", species="great-tit")
    assert [again.type_of(clip) for clip in again.clips] == [("", str(n)) for n in found.clusters]
    bioembed.cluster(again, out="p", report=False)
    assert {*"abcd"} < {*read_csv("p/clusters.csv")[0].values()}


def test_too_few_clips_are_noise_and_noise_lowers_coverage(recordings):
    clips = bioembed.load_data(recordings).clips[:22]
    blue, red = bioembed.cluster(clips, per_individual=True).repertoires
    assert [(r.types, r.noise, r.coverage) for r in (blue, red)] == [(3, 0, 1), (0, 4, 0)]


def test_labels_play_no_part_and_are_carried_along(choir, tmp_path):
    rows = rows_of(choir)[:72]
    wrong = [{**row, "label": f"t{number % 5}"} for number, row in enumerate(rows)]
    right = bioembed.cluster(write_manifest(tmp_path / "a.csv", rows))
    found = bioembed.cluster(write_manifest(tmp_path / "b.csv", wrong), out="o", report=False)
    assert (found.clusters == right.clusters).all()
    assert nmi([row["label"] for row in rows], found.clusters) > 0.95
    assert read_csv("o/clusters.csv")[7]["given_label"] == "t2"
    assert bioembed.load_data("o/clusters.csv").clips[7].label == str(found.clusters[7])


def test_clips_in_an_archive_and_files_of_one_stem_find_their_way_back():
    with zipfile.ZipFile("songs.zip", "w") as archive:
        for number in range(6):
            name = f"{number // 2}.{['wav', 'flac'][number % 2]}"
            archive.write(write_song(Path(name), PITCHES[number % 2], number))
        clips = [bioembed.Clip(path=Path("songs.zip"), member=name) for name in archive.namelist()]
    bioembed.cluster(clips, out="o", report=False)
    assert [clip.member for clip in bioembed.load_data("o/clusters.csv").clips] == [
        clip.member for clip in clips
    ]
    assert len(list(Path("o/audacity").iterdir())) == 6


def test_a_species_settings_of_hdbscan_are_used_or_said_to_be_idle(cli, recordings):
    Path("own.toml").write_text("min_cluster_size = 4")
    flags = "--data", recordings, "--species", "own.toml", "--no-report"
    assert "count only with --clustering paper" in cli("cluster", *flags, "--out", "a").stderr
    cli("cluster", *flags, "--out", "b", "--clustering", "paper")
    assert read_json("b/clusters.json")["clusterer"]["hdbscan"]["min_cluster_size"] == 4


def test_what_cannot_be_clustered_says_what_is_needed(cli, recordings):
    def refusal(*arguments):
        return cli("cluster", "--out", "o", "--data", *arguments, status=2).stderr

    assert "bioembed segment" in refusal("red")
    assert "no labels to keep" in refusal(recordings, "--keep-labels")
    assert "0 or more" in refusal(recordings, "--merge", "-1")
    assert "names no individual" in refusal(recordings, "--per-individual", "--column=individual=")
    with pytest.raises(bioembed.InputError, match="the same vector"):
        bioembed.cluster(recordings, spec_of(lambda waveforms: np.ones((len(waveforms), 3))))


def test_a_bare_folder_of_real_songs_is_sorted_by_male(cli, shared):
    """These are the val males."""
    rows = [row for row in rows_of(shared / "data/ovenbird/manifest.csv") if row["split"] == "val"]
    Path("bare").mkdir()
    males = {Path(shutil.copy(row["path"], "bare")).name: row["label"] for row in rows}
    cli("cluster", "--data", "bare", "--species", "ovenbird", "--out", "o", "--no-report")
    found = read_csv("o/clusters.csv")
    truth = [males[Path(row["path"]).name] for row in found]
    assert nmi(truth, [row["cluster"] for row in found]) > 0.9
