"""The harness, through `bioembed.bench` and the command line."""

import random
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from support import RATE, read_csv, read_json, rows_of, spec_of, spectrum, write_manifest


def refuse(context):
    raise bioembed.UnavailableError("Put the weights at /somewhere.")


def crash(waveforms):
    raise RuntimeError("boom")


def test_bench_writes_results_that_follow_the_contract(cli, choir):
    shown = cli("bench", "--data", choir, "--embedders", "random,lagcov", "--out", "out").stdout
    content = read_json("out/results.json")
    chance, lagcov = content["results"]
    assert content["format"] == 1
    assert (lagcov["embedder"], lagcov["status"]) == ("lagcov", "ok")
    assert lagcov["metrics"]["nmi"]["value"] > 0.9
    assert abs(chance["metrics"]["ami"]["value"]) < 0.1
    for score in (*chance["metrics"].values(), *lagcov["metrics"].values()):
        assert score["low"] <= score["value"] <= score["high"]
    assert "nmi_within_individual" in lagcov["metrics"]
    assert lagcov["metrics"]["nmi"]["value"] == pytest.approx(np.mean(lagcov["nmi_by_seed"]))
    assert len(lagcov["nmi_by_seed"]) == len(content["protocol"]["umap_seeds"]) == 3
    assert content["best"] == "lagcov"
    behind = chance["versus_best"]["nmi"]
    assert behind["value"] == pytest.approx(
        chance["metrics"]["nmi"]["value"] - lagcov["metrics"]["nmi"]["value"]
    )
    assert behind["high"] < 0
    assert content["split"]["test"]["individuals"] == ["bird7", "bird8", "bird9"]
    assert 0 < content["site_floor"]["nmi"] < 0.6

    figure = f"{lagcov['metrics']['nmi']['value']:.3f}"
    assert figure in shown
    assert figure in Path("out/results.md").read_text()
    assert float(read_csv("out/results.csv")[1]["nmi"]) == lagcov["metrics"]["nmi"]["value"]
    assert bioembed.load_results("out").to_dict() == content


def test_a_cached_run_repeats_the_scores_without_clustering(choir, monkeypatch):
    first = bioembed.bench(choir, ["lagcov"])
    monkeypatch.setattr("umap.UMAP.fit_transform", crash)
    monkeypatch.setattr("hdbscan.hdbscan", crash)
    assert bioembed.bench(choir, ["lagcov"]).rows == first.rows


def test_damaged_projections_are_made_again(choir, empty_cache):
    first = bioembed.bench(choir, ["mel-stats"], clustering="paper")
    stored = list((empty_cache / "clusterings").iterdir())
    assert stored
    for path in stored:
        path.write_bytes(path.read_bytes()[:200])
    assert bioembed.bench(choir, ["mel-stats"], clustering="paper").rows == first.rows


def test_the_order_of_rows_changes_nothing(choir, tmp_path):
    rows = rows_of(choir)
    random.Random(0).shuffle(rows)
    shuffled = bioembed.bench(write_manifest(tmp_path / "m.csv", rows), ["random"])
    ordered = bioembed.bench(choir, ["random"])
    assert shuffled.rows == ordered.rows
    assert shuffled.split == ordered.split


def test_tuning_never_reads_test_labels_but_the_oracle_does(choir, tmp_path):
    rows = rows_of(choir)
    for number, row in enumerate(row for row in rows if row["split"] == "test"):
        row["label"] = f"other{number % 2}"
    relabelled = write_manifest(tmp_path / "m.csv", rows)

    def settings(manifest, mode):
        return bioembed.bench(manifest, ["lagcov"], clustering=mode)["lagcov"].hdbscan

    assert settings(relabelled, "tuned") == settings(choir, "tuned")
    assert settings(relabelled, "oracle") != settings(choir, "oracle")


def test_the_oracle_is_marked_optimistic_everywhere(cli, choir):
    shown = cli("bench", "--data", choir, "--embedders", "random", "--clustering", "oracle").stdout
    assert "OPTIMISTIC" in shown
    assert "OPTIMISTIC" in Path("bioembed-results/results.md").read_text()
    assert read_csv("bioembed-results/results.csv")[0]["optimistic"] == "True"
    oracle = bioembed.load_results("bioembed-results")
    assert oracle.protocol["optimistic"]
    tuned = bioembed.bench(choir, ["random"])
    assert oracle["random"].metrics["ami"].value >= tuned["random"].metrics["ami"].value


def test_only_the_paper_mode_keeps_the_length_of_rows(choir):
    def lengthened(waveforms):
        factors = [2.0 ** (int(abs(w[0]) * 1e6) % 8) for w in waveforms]
        return spectrum(waveforms) * np.array(factors)[:, None]

    embedders = {"plain": spec_of(spectrum), "scaled": spec_of(lengthened)}
    tuned = bioembed.bench(choir, embedders)
    assert tuned["plain"].metrics == tuned["scaled"].metrics
    paper = bioembed.bench(choir, embedders, clustering="paper")
    assert paper["scaled"].metrics["nmi"].value < paper["plain"].metrics["nmi"].value - 0.1
    assert list(paper["plain"].hdbscan.values()) == [5, 3, 0.1, "eom"]


def test_one_embedders_failure_costs_no_other_row(choir):
    results = bioembed.bench(
        choir,
        {
            "crashes": spec_of(crash),
            "nan": spec_of(lambda waveforms: np.full((len(waveforms), 3), np.nan)),
            "short": spec_of(lambda waveforms: spectrum(waveforms)[1:]),
            "constant": spec_of(lambda waveforms: np.ones((len(waveforms), 3))),
            "absent": bioembed.EmbedderSpec(load=refuse),
            "uninstalled": bioembed.EmbedderSpec(load="no_such_package:Model"),
            "lagcov": "lagcov",
        },
        out="out",
    )
    statuses = [row.status for row in results.rows]
    assert statuses == ["failed"] * 4 + ["unavailable"] * 2 + ["ok"]
    causes = ["boom", "NaN", "one finite row", "different vectors", "/somewhere", "no_such_package"]
    for row, cause in zip(results.rows, causes, strict=False):
        assert cause in row.message
    assert [row["status"] for row in read_csv("out/results.csv")] == statuses


def test_val_clips_choose_among_an_embedders_candidates(choir):
    def blocks(waveforms):
        noise = np.stack([waveform[:64] for waveform in waveforms])
        return np.hstack([noise, spectrum(waveforms), noise])

    spec = spec_of(blocks, candidates=["part=0", "part=1", "part=2"])
    results = bioembed.bench(choir, {"choosy": spec, "plain": spec_of(spectrum)})
    assert (results["choosy"].chosen, results["choosy"].dimensions) == ("part=1", 64)
    assert results["choosy"].metrics == results["plain"].metrics
    with pytest.raises(bioembed.InputError, match="bench"):
        bioembed.embed(choir, spec)


def test_unusable_clips_are_skipped_counted_and_listed(cli, choir, tmp_path):
    (tmp_path / "=junk.wav").write_text("not audio")
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    soundfile.write(tmp_path / "nan.wav", np.full(RATE, np.nan), RATE, subtype="FLOAT")
    rows = rows_of(choir)
    bad = {"=junk.wav": rows[-1], "gone.wav": rows[-1], "silent.wav": rows[0], "nan.wav": rows[-1]}
    rows += [{**like, "path": path} for path, like in bad.items()]
    done = cli("bench", "--data", write_manifest(tmp_path / "m.csv", rows), "--embedders", "lagcov")
    assert "Skipped 4 clips" in done.stdout
    assert all(name in done.stderr for name in bad)
    listed = {row["id"] for row in read_csv("bioembed-results/skipped.csv")}
    assert listed == {"'=junk.wav", "gone.wav", "silent.wav", "nan.wav"}
    assert bioembed.load_results("bioembed-results").split["test"]["clips"] == 72


@pytest.mark.parametrize(
    ("change", "needed"),
    [
        (lambda rows: rows[:-60], "at least 20 labelled clips"),
        (lambda rows: [r for r in rows if r["split"] != "val"], "--clustering paper"),
        (lambda rows: [{**r, "label": ""} for r in rows], "'label' column"),
        (lambda rows: [{**r, "individual": ""} for r in rows], "'individual' column"),
        (lambda rows: [{**r, "split": ""} for r in rows[:48]], "at least 3 individuals"),
        (lambda rows: [*rows[:-1], {**rows[-1], "split": "train"}], "'bird9' is in train"),
    ],
)
def test_data_that_cannot_be_scored_says_what_is_needed(cli, choir, tmp_path, change, needed):
    manifest = write_manifest(tmp_path / "m.csv", change(rows_of(choir)))
    flags = ["--embedders=random", *["--split-by=individual"] * ("individual" in needed)]
    assert needed in cli("bench", "--data", manifest, *flags, status=2).stderr


def test_results_from_a_later_format_are_refused_clearly(tmp_path):
    (tmp_path / "results.json").write_text('{"format": 2, "results": []}')
    with pytest.raises(bioembed.InputError, match="Upgrade"):
        bioembed.load_results(tmp_path)


def test_lagcov_sorts_real_ovenbirds_and_random_does_not(cli, shared):
    manifest = shared / "data/ovenbird/manifest.csv"
    flags = "--species=ovenbird", "--embedders=random,lagcov", "--no-report"
    cli("bench", "--data", manifest, *flags)
    results = bioembed.load_results("bioembed-results")
    assert len(results.split["test"]["individuals"]) == 14
    assert results["lagcov"].metrics["nmi"].value >= 0.95
    assert results["lagcov"].dimensions <= 1024
    assert abs(results["random"].metrics["ami"].value) < 0.03
    assert results.site_floor["nmi"] == pytest.approx(0.66, abs=0.01)


def test_bench_runs_on_real_calls_whose_types_are_shared(shared):
    results = bioembed.bench(shared / "data/zebra-finch/manifest.csv", ["spectrogram"])
    assert results.split["test"]["types"] == 8
    assert results["spectrogram"].metrics["ami"].value > 0.15
