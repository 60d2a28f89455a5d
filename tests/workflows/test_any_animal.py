"""`cluster` with no settings: the measured species, `blend`, and the number of types."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_mutual_info_score as ami

import bioembed
from support import RATE, read_csv, read_json, rows_of, song, write_manifest, write_song

PITCHES = (1200, 1800, 2600)


def write_types(folder, count=18, rate=RATE):
    """The same samples at any rate, so that a higher rate is a higher and faster animal."""
    Path(folder).mkdir(exist_ok=True)
    for number in range(count):
        soundfile.write(f"{folder}/{number:02d}.wav", song(PITCHES[number % 3], number), rate)
    return np.arange(count) % 3


def bare(rows):
    return [bioembed.Clip(path=Path(row["path"])) for row in rows]


@pytest.mark.parametrize("rate", [200, 16_000, 400_000], ids=["infrasound", "bird", "bat"])
def test_the_profile_follows_the_animal_from_infrasound_to_bats(rate):
    types = write_types("calls", rate=rate)
    found = bioembed.cluster("calls")
    species, speed = found.about["species"], rate / RATE
    assert (found.about["embedder"], species["name"]) == ("blend", "auto")
    assert 600 < species["fmin_hz"] / speed < 1200
    assert 3250 < species["fmax_hz"] / speed < 5000
    assert 0.005 < species["hop"] / species["sample_rate"] * speed < 0.012
    assert ami(types, found.clusters) == pytest.approx(1)


def test_the_profile_is_printed_and_saved_and_an_edited_one_is_kept(cli):
    write_types("calls")
    flags = "--data", "calls", "--no-report"
    assert "Measured from the clips" in cli("cluster", *flags, "--out", "o").stderr
    saved, first = Path("o/species.toml"), read_json("o/clusters.json")["species"]
    cli("cluster", *flags, "--species", saved, "--out", "same")
    assert read_json("same/clusters.json")["species"] == first | {"summary": ""}
    saved.write_text(edited := saved.read_text().replace("n_mels = 64", "n_mels = 40"))
    assert "has been edited" in cli("cluster", *flags, "--out", "o").stderr
    assert saved.read_text() == edited


def test_a_run_that_fails_saves_no_profile():
    Path("silent").mkdir()
    for number in range(8):
        soundfile.write(f"silent/{number}.wav", np.zeros(8000 + number), RATE)
    with pytest.raises(bioembed.InputError, match=r"No usable clip in silent.*\(silent\)"):
        bioembed.cluster("silent", out="o")
    assert not Path("o/species.toml").exists()


@pytest.mark.parametrize("pitches", [(250, 400), (5200, 6200)], ids=["below", "above"])
def test_rare_types_outside_the_common_band_are_heard(pitches):
    write_types("calls", 120)
    for number in range(4):
        soundfile.write(f"calls/rare{number}.wav", song(pitches[number // 2], number), RATE)
    found = bioembed.cluster("calls")
    species, rare = found.about["species"], found.clusters[-4:]
    assert species["fmin_hz"] < min(pitches) < max(pitches) < species["fmax_hz"]
    assert not set(rare) & set(found.clusters[:-4])
    # Pairs are too few for the clusterer to part, but the embedder hears that they differ.
    vectors = bioembed.embed(bioembed.load_data("calls", species="auto"), "drl-base").vectors[-4:]
    assert pdist(vectors, "cosine")[[0, -1]].max() < pdist(vectors, "cosine")[1:-1].min() / 3


def test_short_notes_among_long_low_calls_are_kept():
    Path("calls").mkdir()
    for number in range(24):
        times = np.arange(int(RATE * (0.1 if number < 6 else 6))) / RATE
        call = np.sin(2 * np.pi * (300 + number) * times) * np.hanning(len(times)) ** 2
        soundfile.write(f"calls/{number:02d}.wav", 0.5 * call, RATE)
    assert len(bioembed.cluster("calls").clips) == 24


def test_steady_noise_stays_noise_when_clustered_again_unless_it_is_asked_for(cli):
    write_types("calls")
    for number in range(8):
        hiss = np.random.default_rng(number).normal(0, 0.1, RATE)
        soundfile.write(f"calls/hiss{number}.wav", hiss, RATE)
    flags = "--data", "calls", "--no-report", "--out"
    assert "--keep-background" in cli("cluster", *flags, "o").stderr
    cli("cluster", *flags, "kept", "--keep-background")
    for folder, is_noise in (("o", True), ("kept", False)):
        with bioembed.open_project(folder) as project:
            project.recluster()
            assert ((project.clusters().clusters[-8:] < 0) == is_noise).all()


def test_typical_clips_are_named_after_their_type():
    write_types("calls")
    bioembed.cluster("calls", out="o", report=False)
    with bioembed.open_project("o") as project:
        project.rename("0", "a/b")
        project.rename("1", "a:b")
    rows = read_csv("o/typical.csv")
    files = {row["cluster"]: row["file"] for row in rows if row["rank"] == "1"}
    assert files.pop("2") == "typical/2-1.wav"
    assert len(set(files.values())) == 2
    assert all(name.startswith("typical/a_b") for name in files.values())


def test_copies_at_two_rates_are_sorted_by_type_and_not_by_rate(cli):
    Path("mixed").mkdir()
    for number in range(36):
        rate = (8000, 48_000)[number % 2]
        sound = soxr.resample(song(PITCHES[number % 3], number, rate=48_000), 48_000, rate)
        soundfile.write(f"mixed/{number:02d}.wav", sound, rate)
    found = bioembed.cluster("mixed")
    # A type may be split by where in its phrase a clip begins, but never by the rate.
    assert len(found.names) <= 4
    for cluster in set(found.clusters):
        numbers = np.flatnonzero(found.clusters == cluster)
        assert (len(set(numbers % 3)), len(set(numbers % 2))) == (1, 2)
    assert found.about["species"]["fmax_hz"] <= 4000
    said = cli("embed", "--data", "mixed", "--species", "great-tit", "--out", "v.npz").stderr
    assert "18 clips cannot hold the band of species 'great-tit'" in said


@pytest.mark.parametrize("species", [None, "generic", "zebra-finch", "great-tit"])
def test_the_best_embedder_is_the_default_whatever_species_is_named(species):
    types = write_types("calls")
    data = bioembed.load_data("calls", species=species)
    made, found = bioembed.embed(data), bioembed.cluster(data)
    assert made.about["embedder"] == found.about["embedder"] == "blend"
    assert made.about["species"]["name"] == (species or "auto")
    np.testing.assert_allclose(made.vectors, found.vectors, atol=1e-6)
    assert ami(types, found.clusters) == pytest.approx(1)


def test_an_embedder_that_is_not_fitted_hears_every_folder_alike():
    write_types("calls")
    assert bioembed.embed("calls", "lagcov").about["species"]["name"] == "generic"


def test_only_the_decoded_sound_counts(monkeypatch):
    """Fewer clips are measured and fitted on than there are, so their choice must not differ."""
    monkeypatch.setattr("bioembed.workflows.auto_species._CLIPS_MEASURED", 5)
    monkeypatch.setattr("bioembed_blend.embedder._MOST_CLIPS_FITTED", 20)
    rng, runs = np.random.default_rng(0), []
    sounds = [(song(rng.uniform(1200, 2600), n) * 2**15).astype(np.int16) for n in range(40)]
    for suffix, order in (("wav", np.arange(40)), ("flac", rng.permutation(40))):
        Path(suffix).mkdir()
        for name, number in enumerate(order):
            soundfile.write(f"{suffix}/{name:02d}.{suffix}", sounds[number], RATE)
        found = bioembed.cluster(suffix)
        runs.append((found.about["species"], found.clusters[np.argsort(order)].tolist()))
    assert runs[0] == runs[1]


def test_held_out_clips_do_not_shape_the_profile(choir, tmp_path):
    rows = rows_of(choir)
    for number, row in enumerate(row for row in rows if row["split"] == "test"):
        row["path"] = write_song(tmp_path / f"{number}.wav", 300 + 50 * (number // 12), number)
    data = bioembed.load_data(write_manifest(tmp_path / "m.csv", rows), species="auto")
    scored = bioembed.bench(data, "lagcov", tasks="retrieval")
    assert data.species.fmin_hz < 400 < 1000 < scored.data["species"]["fmin_hz"]


@pytest.mark.parametrize("embedder", ["blend", "lagcov"])
def test_a_clip_too_short_to_describe_is_skipped_and_listed(embedder):
    write_types("calls")
    soundfile.write("calls/click.wav", [0.5, -0.5] * 10, RATE)
    found = bioembed.cluster("calls", embedder, out="o", report=False)
    assert len(found.clips) == 18
    [skipped] = read_csv("o/skipped.csv")
    assert (skipped["id"], "too short" in skipped["reason"]) == ("click.wav", True)
    assert [each.id for each in bioembed.assign("o", "calls").skipped] == ["click.wav"]


def test_one_type_is_one_cluster_and_a_burst_of_noise_stays_out_of_it():
    for number in range(30):
        write_song(Path(f"calls/{number:02d}.wav"), seed=number)
    burst = np.random.default_rng(0).normal(0, 0.2, 8000) * np.hanning(8000) ** 4
    soundfile.write("calls/burst.wav", burst, RATE)
    assert bioembed.cluster("calls").clusters.tolist() == [0] * 30 + [-1]


@pytest.mark.parametrize("data", ["clips", "copies.csv"])
def test_a_few_distinct_clips_give_their_three_types(shared, data):
    assert len(bioembed.cluster(shared / "cases/cluster-few-distinct" / data).names) == 3


def test_plain_field_noise_is_mostly_no_type(shared):
    assert np.mean(bioembed.cluster(shared / "data/field-noise").clusters < 0) > 0.6


def test_real_males_have_one_type_each_together_and_alone(shared):
    """These are the val males."""
    rows = [row for row in rows_of(shared / "data/ovenbird/manifest.csv") if row["split"] == "val"]
    rows = rows[::2]
    assert ami([row["label"] for row in rows], bioembed.cluster(bare(rows)).clusters) > 0.9
    own = [row for row in rows if row["label"] == rows[0]["label"]]
    assert len(bioembed.cluster(bare(own)).names) == 1


def test_real_phrases_of_a_canary_are_sorted(shared):
    rows = rows_of(shared / "data/canary/manifest.csv")[::2]
    assert ami([row["label"] for row in rows], bioembed.cluster(bare(rows)).clusters) > 0.88
