"""`compare`, baselines and histories."""

import copy
import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

import bioembed
from support import program, read_json

MAP = "mean_average_precision"


@pytest.fixture(scope="module")
def run(choir):
    return bioembed.bench(choir, ["lagcov", "mel-stats"], clustering="paper").to_dict()


@pytest.fixture
def write(run):
    """Store the run, after `change` has had its way with it and with lagcov's row."""

    def write(name, change=lambda run, row: None, **shifts):
        content = copy.deepcopy(run)
        row = content["results"][0]
        row["nmi_by_seed"] = [0.9] * 3
        for metric, shift in shifts.items():
            row["metrics"][metric]["value"] += shift
        change(content, row)
        Path(name).write_text(json.dumps(content))
        return name

    return write


@pytest.mark.parametrize("metric", ["nmi", "ami", MAP])
def test_a_drop_in_any_watched_score_fails_and_a_rise_does_not(cli, write, metric):
    old = write("old.json")
    shown = cli("compare", old, write("new.json", **{metric: -0.1}), status=1).stdout
    assert shown.count("REGRESSION") == 1
    assert "-0.100" in shown
    assert "1 embedder (lagcov)" in shown
    assert "Passed" in cli("compare", old, write("new.json", **{metric: -0.002})).stdout
    assert "better" in cli("compare", old, write("new.json", **{metric: 0.1})).stdout


def test_the_narrowest_tolerance_flag_wins(cli, write):
    files = write("old.json"), write("new.json", nmi=-0.1)
    for flags, status in (
        (["0.2"], 0),
        (["ami=0.2"], 1),
        (["mel-stats.nmi=0.2"], 1),
        (["lagcov.nmi=0.2", "0"], 0),
        (["nmi=0.2", "lagcov.all=0.05"], 1),
        *(([bad], 2) for bad in ("nmi=much", "mni=0.1", "lagkov.nmi=0.1", "nmi=-1", "nan")),
    ):
        cli("compare", *files, *(f"--tolerance={flag}" for flag in flags), status=status)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda run, row: run["results"].remove(row), "is missing"),
        (lambda _, row: row.update(status="failed", message="It broke.", metrics={}), "It broke"),
        (lambda _, row: row.update(status="unavailable", metrics={}), "is unavailable"),
        (lambda _, row: row.update(saw_test_individuals=True), "trained on test"),
        (lambda _, row: row["metrics"].pop(MAP), "has no mAP"),
        (lambda _, row: row["metrics"]["nmi"].update(value=float("nan")), "REGRESSION"),
        (
            lambda run, _: run["results"].append({"embedder": "new", "status": "failed"}),
            "new failed",
        ),
    ],
)
def test_an_embedder_with_no_honest_score_fails(cli, write, change, said):
    files = write("old.json"), write("new.json", change)
    assert said in cli("compare", *files, "--tolerance=1", status=1).stdout


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda run, _: run["data"].update(digest="other"), "audio and annotations"),
        (lambda run, _: run["data"].update(labels="per-individual"), "scope of labels"),
        (lambda run, _: run["data"]["species"].update(name="wren"), "generic against wren"),
        (lambda run, _: run["split"]["test"]["individuals"].append("x"), "x only in the second"),
        (lambda run, _: run["protocol"].update(clustering="oracle"), "paper against oracle"),
        (lambda run, _: run["protocol"]["umap"].update(n_neighbors=5), "n_neighbors"),
    ],
)
def test_unlike_runs_are_refused_with_the_difference(cli, write, change, said):
    assert said in cli("compare", write("old.json"), write("new.json", change), status=2).stderr


def test_another_seed_or_path_is_no_difference(cli, write, choir):
    moved = bioembed.load_data(choir.parent)
    bioembed.bench(
        moved, ["lagcov", "mel-stats"], clustering="paper", seed=1, out="r", report=False
    )
    cli("compare", write("old.json"), "r", "--tolerance", "0.2")


def test_a_baseline_of_several_seeds_has_their_mean_and_spread(cli, write, run):
    def seeded(seed, shift):
        return write(f"{seed}.json", lambda run, _: run["run"].update(seed=seed), nmi=shift)

    runs = [seeded(seed, shift) for seed, shift in enumerate((-0.1, -0.05, 0))]
    cli("compare", "--accept", "base.json", *runs)
    change = bioembed.compare("base.json", runs[0]).changes[0]
    assert change.baseline == pytest.approx(run["results"][0]["metrics"]["nmi"]["value"] - 0.05)
    assert (change.tolerance, change.source) == (pytest.approx(0.4 * (4 / 3) ** 0.5), "3 runs")
    wobbly = write("one.json", lambda _, row: row.update(nmi_by_seed=[0.8, 0.9, 1.0]))
    assert bioembed.compare(wobbly, wobbly).changes[0].tolerance == pytest.approx(
        0.4 * (2 / 3) ** 0.5
    )


def test_only_accept_changes_a_baseline_and_only_to_a_sound_run(cli, write):
    old, worse = write("old.json"), write("new.json", nmi=-0.2)
    before = Path(old).read_bytes()
    broken = write("broken.json", lambda _, row: row.update(status="failed"))
    cli("compare", old, worse, status=1)
    cli("compare", old, worse, "--markdown", old, status=2)
    cli("compare", "--accept", old, broken, status=2)
    assert "same --seed" in cli("compare", "--accept", old, worse, worse, status=2).stderr
    assert Path(old).read_bytes() == before
    Path("thesis.txt").write_text("Chapter 1")
    cli("compare", "--accept", "thesis.txt", worse, status=2)
    cli("compare", "--accept", old, worse)
    cli("compare", old, worse)


def test_markdown_and_junit_name_the_regression_and_keep_text_as_text(cli, write):
    def rename(_, row):
        row["embedder"] = "a|<b>\x1b"

    files = write("old.json", rename), write("new.json", rename, nmi=-0.1)
    cli("compare", *files, "--markdown", "out/pr.md", "--junit", "out/junit.xml", status=1)
    line = next(x for x in Path("out/pr.md").read_text().splitlines() if "REGRESSION" in x)
    assert line.startswith(r"| a\|\<b\>\\x1b | NMI |")
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("6", "1")
    assert [case.get("name") for case in suite if case.find("failure") is not None] == ["NMI"]


@given(drop=st.floats(-0.3, 0.3), tolerance=st.floats(0, 0.3))
def test_the_gate_fails_exactly_beyond_the_tolerance(write, drop, tolerance):
    files = write("old.json"), write("new.json", ami=-drop)
    passed = bioembed.compare(*files, tolerances={"all": tolerance}).passed
    assert passed == (drop <= tolerance) or abs(drop - tolerance) < 1e-9


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1}', '{"format": 1, "results": []}'])
def test_a_file_that_is_no_run_is_refused(cli, write, content):
    Path("bad.json").write_text(content)
    assert "bad.json" in cli("compare", "bad.json", write("new.json"), status=2).stderr
    assert "bad.json" in cli("compare", "bad.json", "bad.json", status=2).stderr


def test_a_history_keeps_each_run_with_its_commit_and_is_plotted(cli, write, run):
    git = [program("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"]
    assert "--commit" in cli("history", "add", "h.jsonl", write("a.json"), status=2).stderr
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    head = subprocess.run(
        [*git, "rev-parse", "HEAD"], capture_output=True, text=True
    ).stdout.strip()
    for _ in range(2):
        cli("history", "add", "h.jsonl", "a.json")
    cli("history", "add", "h.jsonl", write("b.json", nmi=-0.3), "--commit", "$v2$")
    first, second = map(json.loads, Path("h.jsonl").read_text().splitlines())
    assert (first["commit"], first["format"], second["commit"]) == (head, 1, "$v2$")
    assert first["scores"]["lagcov"]["nmi"] == run["results"][0]["metrics"]["nmi"]["value"]
    for suffix in ("png", "svg"):
        cli("history", "plot", "h.jsonl", "--out", f"nmi.{suffix}")
    assert imread("nmi.png").std() > 0.02
    assert {head[:7], "$v2$", "lagcov"} <= set(ElementTree.parse("nmi.svg").getroot().itertext())
    assert "line 1" in cli("history", "add", "a.json", "b.json", status=2).stderr
    assert read_json("a.json")["results"]
