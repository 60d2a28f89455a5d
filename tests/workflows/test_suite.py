"""Several sets in one run, and sets without several individuals."""

import json
import os
import re
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

import bioembed
from bioembed.evaluation.intervals import mean_of_sets, resample
from support import read_csv, read_json, rows_of, spec_of, spectrum, write_manifest

QUICK = "--tasks=retrieval", "--embedders=random,lagcov,mel-stats", "--no-report"


@pytest.fixture
def soloist(choir):
    """One bird with six types, each in all of twelve recordings."""
    rows = [
        {"path": row["path"], "individual": "solo", "label": row["label"], "Tape": n % 12}
        for n, row in enumerate(rows_of(choir)[:144])
    ]
    return write_manifest(Path("soloist.csv"), rows)


@pytest.fixture
def catalogue(choir):
    rows = [{"path": row["path"], "label": row["label"]} for row in rows_of(choir)[-48:]]
    return write_manifest(Path("catalogue.csv"), rows)


class Listener:
    """A learner that notes how many clips it heard."""

    sample_rate, heard = 16_000, 0
    embed = staticmethod(spectrum)

    def __init__(self, context):
        pass

    def fit(self, audio, run):
        Listener.heard = len(audio)

    def save(self, folder):
        pass

    def load(self, folder):
        pass


LEARNER = {"learner": bioembed.EmbedderSpec(load=Listener, learns=True)}


def test_any_column_is_held_apart_and_resampled(soloist):
    results = bioembed.bench(
        soloist, LEARNER, tasks="retrieval", split_by="tape", out="o", report=False
    )
    assert [results.split[part]["clips"] for part in ("train", "val", "test")] == [108, 12, 24]
    assert Listener.heard == 108
    assert len(results["learner"].left_out["retrieval_map"]) == 2
    assert not results["learner"].fitted_on_scored_clips
    assert "Held apart: values of 'tape'. Intervals resample 2" in Path("o/results.md").read_text()
    with pytest.raises(bioembed.InputError, match="Did you mean 'Tape'"):
        bioembed.bench(soloist, "random", split_by="tap")


def test_with_nothing_held_apart_a_learner_is_marked_and_nothing_is_tuned(catalogue):
    choosy = spec_of(spectrum, candidates=["a", "b"])
    results = bioembed.bench(catalogue, {**LEARNER, "choosy": choosy}, out="o", report=False)
    assert results.held_apart is None
    assert Listener.heard == results.split["test"]["clips"] == 48
    assert results.protocol["clustering"] == "paper"
    assert results["learner"].metrics["ami"].value > 0.8
    assert results["choosy"].status == "failed"
    text = Path("o/results.md").read_text()
    assert "Held apart: nothing" in text
    assert "† learner was fitted on the scored clips" in text


def test_one_real_canary_is_benched_by_recording(shared):
    manifest = shared / "data/canary/manifest.csv"
    results = bioembed.bench(manifest, "mel-stats", tasks="retrieval,few-shot")
    assert (results.held_apart, results.split["test"]["units"]) == ("recording", 13)
    assert results["mel-stats"].metrics["few_shot_3"].low > 0.5


def test_every_set_is_scored_and_ranked(cli, choir, soloist, catalogue):
    sets = "--data", choir, "--data", soloist, "--data", catalogue
    shown = cli("bench", *sets, *QUICK, "--peer=mel-stats", "--out=o").stdout
    suite = bioembed.load_suite("o")
    assert suite.to_dict() == read_json("o/suite.json")
    names = [choir.parent.name, "soloist", "catalogue"]
    assert [row["dataset"] for row in read_csv("o/results.csv")][::3] == names
    alone = bioembed.bench(soloist, "random", tasks="retrieval")
    assert bioembed.load_results("o/soloist")["random"].metrics == alone["random"].metrics

    def values(embedder):
        return [suite[name][embedder].metrics["retrieval_map"].value for name in names]

    *better, last = suite.standings["retrieval_map"].lines
    assert (last.embedder, last.mean, last.mean_rank) == ("random", fmean(values("random")), 3)
    assert sum(line.mean_rank for line in better) == pytest.approx(3)
    expected = stats.ttest_rel(values("random"), values("mel-stats")).confidence_interval()
    assert (last.on_other_sets.low, last.on_other_sets.high) == pytest.approx(expected)
    assert last.on_these_sets.low < last.on_these_sets.value < last.on_these_sets.high < 0
    for text in (shown, Path("o/results.md").read_text()):
        assert all(word in text for word in (f"{last.mean:.3f}", "against mel-stats", "nothing"))


def test_the_interval_on_these_sets_is_welchs():
    first, second = np.random.default_rng(0).normal(size=6), np.arange(15.0)
    sets = [resample(lambda kept, x=x: x[kept].mean(), np.arange(len(x))) for x in (first, -second)]
    found, expected = mean_of_sets(sets), stats.ttest_ind(first, second, equal_var=False)
    assert (2 * found.low, 2 * found.high) == pytest.approx(expected.confidence_interval())


def test_a_failed_set_or_cell_stops_no_other_and_gets_no_mean(cli, soloist, catalogue):
    def narrow(context):
        loads.append(context)
        if len(loads) == 1:
            raise bioembed.UnavailableError("Not today.")
        return spec_of(spectrum).load(context)

    loads = []
    embedders = {"narrow": bioembed.EmbedderSpec(load=narrow), "random": "random"}
    suite = bioembed.bench_suite(["gone.csv", soloist, catalogue], embedders, tasks="retrieval")
    assert "gone.csv" in suite.sets["gone"].problem
    whole, partial = suite.standings["retrieval_map"].lines
    assert (whole.embedder, partial.mean, [*partial.values]) == ("random", None, ["catalogue"])
    assert "gone:" in cli("bench", "--data=gone.csv", "--data", soloist, *QUICK, status=1).stdout
    before = Path("bioembed-results/suite.json").read_bytes()
    assert "No set" in cli("bench", "--data=gone.csv", "--data=lost", *QUICK, status=2).stderr
    assert Path("bioembed-results/suite.json").read_bytes() == before


def test_a_killed_run_says_how_far_it_came_and_resumes(
    cli, soloist, catalogue, empty_cache, monkeypatch
):
    from bioembed_spectral.lagcov import Lagcov

    def embed(self, waveforms, real=Lagcov.embed):
        if sum(counts) == stop:
            raise KeyboardInterrupt
        counts.append(len(waveforms))
        return real(self, waveforms)

    counts, stop = [], 144
    monkeypatch.setattr(Lagcov, "embed", embed)
    command = "bench", "--data", soloist, "--data", catalogue, *QUICK, "--out=o"
    cli(*command, status=130)
    assert [*bioembed.load_suite("o").finished] == ["soloist"]
    stop = None
    cli(*command)
    assert sum(counts) == 144 + 48
    assert len(bioembed.load_suite("o").finished) == 2


def write_suite(text):
    Path("suites").mkdir(exist_ok=True)
    Path("suites/birds.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return "suites/birds.toml"


def test_a_suite_file_gives_each_set_its_own_settings(cli, choir, soloist, monkeypatch):
    monkeypatch.setenv("CHOIR", str(choir))
    file = write_suite("""
        embedders = ["random", "spectrogram"]
        [options]
        random.dimensions = 8
        drl.steps = 1
        [defaults]
        tasks = ["retrieval"]
        [sets.one]
        data = "../soloist.csv"
        split_by = "tape"
        [sets.many]
        data = "$CHOIR"
        species = "great-tit"
        tasks = ["few-shot"]
        where = { site = ["site3", "site4"] }
        split_by = "none"
    """)
    cli("bench", "--suite", file, "--out=o", "--no-report")
    suite = bioembed.load_suite("o")
    one, many = suite["one"], suite["many"]
    assert (one.held_apart, one.main, one["random"].dimensions) == ("tape", "retrieval_map", 8)
    assert (many.data["species"]["name"], many.main) == ("great-tit", "few_shot_3")
    assert many.split["test"]["clips"] == 96
    flags = "--embedders=random", "--species=generic", "--split-by=none", "--tasks=retrieval"
    cli("bench", "--suite", file, "--out=o", "--no-report", *flags)
    for results in bioembed.load_suite("o").finished.values():
        assert (len(results.rows), results.held_apart, results.main) == (1, None, "retrieval_map")
        assert results.data["species"]["name"] == "generic"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "needs a set"),
        ("[sets.a", "TOML"),
        ("format = 2", "Upgrade"),
        ("[[sets]]\ndata = 'a'", "sets must be a table"),
        ("[sets.a]\nspecies = 'generic'", "has no data"),
        ("[sets.a]\ndata = 'a'\ntask = 'types'", "Did you mean 'tasks'"),
        ("[sets.a]\ndata = 'a'\ntasks = [1]", "sets.a.tasks must be a list"),
        ("[sets.a]\ndata = 'a'\ntasks = ['typos']", "Unknown task"),
        ("options.lagkov.compact = false\nsets.a.data = 'a'", "Did you mean 'lagcov'"),
        ("[sets.a]\ndata = '$NO_SUCH_FOLDER/a'", "NO_SUCH_FOLDER"),
        ("[sets.'../a']\ndata = 'a'", "cannot have a folder"),
        ("[sets.a]\ndata = 'a'\n[sets.A]\ndata = 'b'", "a name of its own"),
    ],
)
def test_a_faulty_suite_file_names_the_cause(cli, text, said):
    message = cli("bench", "--suite", write_suite(text), status=2).stderr
    assert said in message
    assert "birds" in message


def test_the_heat_map_leads_to_each_sets_page_which_a_rerun_keeps(cli, catalogue):
    file = write_suite("""
        defaults = { data = "../catalogue.csv", tasks = "retrieval" }
        sets = { a = { about = "<script>" }, b = {} }
    """)
    command = "bench", "--suite", file, "--out=o"
    cli(*command, "--embedders=lagcov")
    page = Path("o/report.html").read_text("utf-8")
    cells = re.findall(r'<td class="heat[^>]*><a href="([^"]+)">([\d.]+)', page)
    score = bioembed.load_results("o/a")["lagcov"].metrics["retrieval_map"].value
    assert cells == [("a/report.html", f"{score:.3f}"), ("b/report.html", f"{score:.3f}")]
    assert "&lt;script&gt;" in page
    os.utime("o/a/report.html", (0, 0))
    cli(*command, "--embedders=lagcov")
    assert Path("o/a/report.html").stat().st_mtime == 0
    cli(*command, "--embedders=random")
    assert Path("o/a/report.html").stat().st_mtime > 0


def test_a_folder_holds_one_kind_of_run(cli, soloist, catalogue):
    cli("bench", "--data", soloist, *QUICK, "--out=o")
    cli("bench", "--data", soloist, "--data", soloist, *QUICK, "--out=o")
    assert [*bioembed.load_suite("o").sets] == ["soloist", "soloist-2"]
    assert not Path("o/results.json").exists()
    cli("bench", "--data", catalogue, *QUICK, "--out=o")
    assert not Path("o/suite.json").exists()


def test_compare_and_history_take_a_suite(cli, soloist, catalogue):
    for seed in range(3):
        sets = "--data", soloist, "--data", catalogue
        cli("bench", *sets, *QUICK, "--seed", seed, "--out", seed)
    cli("compare", "--accept", "base.json", 0, 1, 2)
    assert "Passed" in cli("compare", "base.json", 0).stdout
    worse = read_json("0/suite.json")
    worse["sets"]["catalogue"]["results"]["results"][1]["metrics"]["retrieval_map"]["value"] -= 0.1
    Path("worse.json").write_text(json.dumps(worse))
    shown = cli("compare", "base.json", "worse.json", "--junit=j.xml", status=1).stdout
    assert "1 cell (catalogue/lagcov)" in shown
    assert ElementTree.parse("j.xml").getroot().get("failures") == "1"
    cli("compare", "base.json", "worse.json", "--tolerance=lagcov.retrieval_map=0.2")
    del worse["sets"]["catalogue"]
    Path("fewer.json").write_text(json.dumps(worse))
    assert "catalogue is missing" in cli("compare", "base.json", "fewer.json", status=1).stdout
    assert "is one set" in cli("compare", "base.json", "0/soloist", status=2).stderr

    for commit, run in (("first", 0), ("first", 0), ("second", "worse.json")):
        cli("history", "add", "h.jsonl", run, "--commit", commit)
    lines = [json.loads(line) for line in Path("h.jsonl").read_text().splitlines()]
    means = [line["scores"]["lagcov"]["retrieval_map"] for line in lines[2::3]]
    assert len(lines) == 6
    assert means[0] - means[1] == pytest.approx(0.05)
    cli("history", "plot", "h.jsonl", "--out=h.svg")
    texts = set(ElementTree.parse("h.svg").getroot().itertext())
    assert {"soloist", "catalogue", "retrieval mAP", "suite: the mean of its sets"} <= texts
