"""The fit that a project gives any embedder, and projects of vectors that were made elsewhere."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed._util.arrays import unit_rows
from bioembed.embedding.shared_fit import SharedFit
from project_support import edit_table, make_project, sizes_of, write_season
from support import RATE, read_csv, spectrum

QUERY = "study/audio/red/dawn.wav#0-0.5"


@pytest.fixture(autouse=True)
def without_the_figure(monkeypatch):
    monkeypatch.setattr("bioembed.report.cluster_files.write_accumulation", lambda *_: None)


def raw_vectors(embedder):
    data = bioembed.load_data("study/audio/songs.csv", species="generic")
    return bioembed.embed(data, embedder).vectors


@given(st.integers(1, 40), st.integers(1, 150), st.integers(0, 99))
def test_a_fit_depends_on_no_order_copy_or_batch_and_is_stored_exactly(count, width, seed):
    rng = np.random.default_rng(seed)
    rows, later = (rng.normal(3, 1, (n, width)).astype(np.float32) for n in (count, 5))
    fit = SharedFit.fit(rows)
    again = SharedFit.from_bytes(SharedFit.fit(np.vstack([rows[::-1], rows])).to_bytes(), "here")
    assert again.id == fit.id
    assert np.allclose(again(later)[2:3], fit(later[2:3]), atol=1e-4)
    assert not fit(0 * later).any()


def test_later_clips_get_the_fit_of_the_first():
    with bioembed.open_project(make_project(embedder="mel-stats")) as project:
        raw = raw_vectors("mel-stats")
        assert np.allclose(project.vectors(), SharedFit.fit(raw)(raw), atol=1e-5)
        again = project.embed(clip.clip for clip in project.clips()[3:5])
        assert np.allclose(again, project.vectors()[3:5], atol=1e-4)
        assert project.similar(QUERY)[0].similarity == pytest.approx(1, abs=1e-4)
    assert "whitened by" in Path("study/project/methods.txt").read_text()


def test_no_fit_is_given_twice_or_unasked():
    with bioembed.open_project(make_project(embedder="mel-stats", fit="none")) as project:
        assert np.allclose(project.vectors(), unit_rows(raw_vectors("mel-stats")), atol=1e-6)
    data = bioembed.load_data("study/audio/songs.csv", species="generic")
    made = bioembed.embed(data, "blend", out="blend.csv")
    for how in ({"embedder": "blend"}, {"vectors": "blend.csv"}):
        assert np.allclose(bioembed.cluster(data, **how).vectors, made.vectors, atol=1e-5)


def test_the_vectors_of_two_fits_are_not_mixed():
    folder = make_project(embedder=spectrum)
    later = bioembed.load_data(write_season(Path("later"), birds=["green"], seed=50))
    with (
        bioembed.open_project(folder, embedder=spectrum) as slow,
        bioembed.open_project(folder, embedder=lambda w: np.sqrt(spectrum(w))) as other,
    ):
        names, (new, _) = bioembed.assign(slow, later), slow.new_clips(later)
        other.embed_again()
        with pytest.raises(bioembed.StaleError, match="renewed from elsewhere"):
            slow.add_assigned(new, names, "later")
        assert other.similar(QUERY)[0].similarity == pytest.approx(1, abs=1e-4)
    with closing(sqlite3.connect(folder / "project.sqlite")) as database, database:
        foreign = SharedFit.fit(raw_vectors(spectrum)[:9]).to_bytes()
        database.execute("UPDATE arrays SET content = ? WHERE name = 'fit'", (foreign,))
    with bioembed.open_project(folder, embedder=spectrum) as project:
        with pytest.raises(bioembed.InputError, match="another fit"):
            project.similar(QUERY)
        project.embed_again()
        assert project.similar(QUERY)[0].similarity == pytest.approx(1, abs=1e-4)


def test_a_project_that_is_rebuilt_from_its_tables_has_its_fit_again():
    folder = make_project(embedder="mel-stats")
    with bioembed.open_project(folder) as project:
        before = project.vectors()
    (folder / "project.sqlite").unlink()
    with bioembed.open_project(folder) as project:
        assert np.allclose(project.vectors(), before, atol=1e-5)
        assert project.similar(QUERY)[0].similarity == pytest.approx(1, abs=1e-4)


def test_a_function_hears_the_recordings_rate_whatever_band_is_measured():
    rates = set()

    def listening(waveforms, sample_rate):
        rates.add(sample_rate)
        return spectrum(waveforms)

    found = bioembed.cluster(write_season(Path("low"), pitches=(500, 900)), listening)
    assert found.about["species"]["fmax_hz"] < RATE / 5
    assert rates == {RATE}


def test_a_project_of_given_vectors_does_all_that_needs_no_embedding(cli):
    table, folder = write_season(Path("study/audio")), Path("project")
    # They part the birds, where the sound would part the pitches.
    noise = np.random.default_rng(0).normal(0, 0.1, (24, 8))
    np.save("lab.npy", np.repeat(np.eye(2, 8), 12, axis=0) + noise)
    command = ["cluster", "--data", table, "--vectors", "lab.npy", "--no-report", "--out", folder]
    assert "Drop those" in cli(*command, "--embedder", "lagcov", status=2).stderr
    assert "sorted by lab.npy" in cli(*command).stdout
    Path("lab.npy").unlink()
    rows = read_csv(folder / "clusters.csv")
    assert len({(row["individual"], row["cluster"]) for row in rows}) == 2
    edit_table(folder / "clusters.csv", lambda rows: rows[0].update(cluster="odd"))
    cli("project", "import", folder)
    cli("measure", folder, "--out", "measures")
    with bioembed.open_project(folder) as project:
        assert {m.clip.clip.individual for m in project.similar(rows[20]["clip_id"], 5)} == {"red"}
        project.split(rows[20]["cluster"], 2)
        project.undo()
        project.cut(0.5)
        project.recluster()
        assert sorted(sizes_of(project).values()) == [1, 11, 12]
        for embedding in (project.embed_again, lambda: project.resize(rows[0]["clip_id"], 0, 0.3)):
            with pytest.raises(bioembed.InputError, match=r"made elsewhere \(lab.npy\)"):
                embedding()
    later = write_season(Path("later"), seed=50)
    for words in (["similar", folder, QUERY], ["assign", folder, "--data", later, "--out", "a"]):
        assert "made elsewhere" in cli(*words, status=2).stderr


def test_the_function_behind_given_vectors_embeds_later_clips():
    write_season(Path("study/audio"))
    data = bioembed.load_data("study/audio/songs.csv", species="generic")
    bioembed.cluster(data, vectors=raw_vectors(spectrum), out="project", report=False)
    with bioembed.open_project("project", embedder=spectrum) as project:
        assert project.similar(QUERY)[0].similarity == pytest.approx(1, abs=1e-4)
    other = bioembed.open_project("project", embedder="mel-stats")
    with other, pytest.raises(bioembed.InputError, match="no longer gives"):
        other.similar(QUERY)
