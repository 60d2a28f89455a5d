import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed.report.citations import bibtex
from bioembed.report.cluster_methods import cluster_methods
from support import RATE, rows_of, song, write_manifest


@pytest.fixture(scope="module")
def found(choir, tmp_path_factory):
    manifest = write_manifest(tmp_path_factory.mktemp("few") / "few.csv", rows_of(choir)[:24])
    return bioembed.cluster(manifest, "mel-stats")


def told(found, **about):
    text, works = cluster_methods(replace(found, about={**found.about, **about}))
    return "\n".join([text, *works])


def test_only_what_ran_is_named_and_cited(found):
    ours = {"name": "default", "version": 2, "merge": 1.0, "method": "It joined near clips."}
    everything = {"umap-learn": "0.5", "hdbscan": "0.8", "numpy": "2.4"}
    text = told(found, clusterer=ours, packages=everything)
    assert all(part in text for part in ("It joined near clips.", "numpy 2.4", "No clip was corr"))
    assert not re.search("umap|hdbscan|t-sne|segment", text, re.IGNORECASE)
    settings = {"unit_length_rows": False, "umap": {"n_neighbors": 15}, "hdbscan": {"a": 1}}
    text = told(found, clusterer={"name": "umap-hdbscan", **settings}, packages=everything)
    assert all(part in text for part in ("arXiv:1802.03426", "Astels", "hdbscan 0.8"))
    assert "UMAP" not in told(found, clusterer={"name": "umap-hdbscan"}, kept_labels=True)
    assert "Ward" in told(found, clusterer={"name": "default", "version": 1})


def test_a_measured_species_says_so(found):
    for name in ("auto", "great-tit"):
        text = told(found, species={**found.about["species"], "name": name})
        assert ("measured from the clips" in text) == (name == "auto")


def test_the_methods_tell_of_segmentation_the_map_and_the_edits_that_stand(cli):
    pause = np.random.default_rng(0).normal(0, 0.01, 2 * RATE)
    songs = [part for n in range(12) for part in (song(2000 + 2000 * (n % 2), n), pause)]
    soundfile.write("dawn.wav", np.concatenate([pause, *songs]), RATE)
    cli("segment", "--data", "dawn.wav", "--threshold", 13, "--out", "found")
    manifest = Path("found/manifest.csv")
    manifest.write_text("".join(manifest.read_text().splitlines(keepends=True)[:-1]))
    cli("cluster", "--data", manifest, "--embedder", "mel-stats", "--out", "p")
    text = Path("p/methods.txt").read_text("utf-8")
    assert all(part in text for part in ("13 dB", "edited by hand", bioembed.__version__, "scipy"))
    assert ("t-SNE" in text) == ("vandermaaten" in Path("p/methods.bib").read_text("utf-8"))
    assert "The report's map" in text
    project = bioembed.open_project("p")
    project.reject(project.ids()[:2])
    project.rename(project.types()[0].name, "undone")
    project.undo()
    project.close(report=False)
    text = Path("p/methods.txt").read_text("utf-8")
    assert all(part in text for part in ("(1 rejection)", "2 rejected"))
    assert "map" not in text


def test_a_plugins_citation_becomes_bibtex_with_nothing_added():
    text = bibtex(["Kahl, Wood and Klinck (2021). Birds & {nets}.", "Anon; doi:1_2"])
    assert "author = {Kahl and Wood and Klinck}" in text
    assert r"title = {{Birds \& \textbraceleft{}nets\textbraceright{}}}" in text
    assert r"note = {Anon; doi:1\_2}" in text
