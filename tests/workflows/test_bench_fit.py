"""`bench --fit`: every embedder gets one label-free fit, or the one that has it is marked."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bioembed
from support import read_csv, rows_of, spec_of, spectrum, write_manifest


def vectors_scored(data, embedders, **arguments):
    """What a task is handed for each embedder."""
    seen = []

    def score(vectors, trial):
        seen.append(vectors)
        return {"any": trial.resample(np.mean)}

    task = bioembed.Task(score=score, scores={"any": bioembed.Score("any")}, main="any")
    bioembed.bench(data, embedders, tasks={"any": task}, **arguments)
    return seen


def test_the_shared_fit_is_the_very_one_that_blend_has(choir):
    options = {"blend": {"parts": "mel-stats"}}
    peer, blend = vectors_scored(choir, ["mel-stats", "blend"], options=options, fit="shared")
    np.testing.assert_allclose(peer @ peer.T, blend @ blend.T, atol=1e-3)
    plain, once = vectors_scored(choir, ["mel-stats", "blend"], options=options)
    np.testing.assert_array_equal(once, blend)
    assert plain.shape != peer.shape


def test_the_fit_learns_from_training_clips_alone(choir, tmp_path):
    def fitted_without(bird):
        rows = [row for row in rows_of(choir) if row["individual"] != bird]
        manifest = write_manifest(tmp_path / "m.csv", rows)
        return vectors_scored(manifest, ["mel-stats"], fit="shared")[0]

    whole = fitted_without("nobody")
    for bird, same in (("bird0", False), ("bird5", True), ("bird9", True)):
        gaps = np.abs(fitted_without(bird)[:, None, :50] - whole[:, :50]).max(axis=2).min(axis=1)
        assert (gaps.max() < 1e-4) == same


def test_a_row_that_fits_itself_is_marked_where_the_others_have_no_fit(choir):
    plain = spec_of(spectrum)
    embedders = {"own": replace(plain, fits_every_clip=True), "plain": plain}
    for fit in ("none", "shared"):
        bioembed.bench(choir, embedders, tasks="retrieval", fit=fit, out=fit, report=False)
        assert [row["fit"] for row in read_csv(f"{fit}/results.csv")] == ["own", fit]
        assert bioembed.load_results(fit).fit == fit
    lines = [line for line in Path("none/results.md").read_text().split("\n") if "| own" in line]
    assert len(lines) == 2
    assert all("own†‡" in line for line in lines)
    assert "‡" not in Path("shared/results.md").read_text()
    with pytest.raises(bioembed.InputError, match="--fit: none against shared"):
        bioembed.compare("none", "shared")


def test_a_suite_fits_each_set_and_says_when_the_scored_clips_were_used(cli, choir):
    sets = f"[sets.apart]\ndata = '{choir}'\n[sets.all]\ndata = '{choir}'\nsplit_by = 'none'\n"
    Path("suite.toml").write_text(f"[defaults]\nfit = 'shared'\ntasks = 'retrieval'\n{sets}")
    shown = cli("bench", "--suite=suite.toml", "--embedders=mel-stats", "--no-report").stdout
    assert "Fit: shared" in shown
    rows = [each["mel-stats"] for each in bioembed.load_suite("bioembed-results").finished.values()]
    assert [(row.fit, row.fitted_on_scored_clips) for row in rows] == [
        ("shared", False),
        ("shared", True),
    ]


def test_the_shared_fit_needs_training_clips(cli, choir, tmp_path):
    rows = [row for row in rows_of(choir) if row["split"] != "train"]
    manifest = write_manifest(tmp_path / "m.csv", rows)
    assert "--fit none" in cli("bench", "--data", manifest, "--fit=shared", status=2).stderr
