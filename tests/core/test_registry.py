"""A plugin that fails to import, or takes a name in use, spoils nothing else."""

import json

import pytest

import bioembed
from plugin_support import visible
from support import install_plugin, read_json, run_process

GROUPS = ("embedders", "species", "datasets", "commands")
FAULTS = {
    "missing import": ("import absent_package", "No module named 'absent_package'"),
    "syntax": ("def (", "SyntaxError"),
    "exits": ("raise SystemExit('goodbye')", "SystemExit: goodbye"),
    "no such name": ("", "has no attribute 'THING'"),
    "wrong type": ("THING = 3", "is of type int, not "),
}
EMBEDDER = """
import bioembed, support
THING = bioembed.EmbedderSpec(load=support.spec_of(support.spectrum).load, summary=__name__)
"""


def broken(folder, source):
    points = "".join(f"[bioembed.{group}]\nbroken = faulty:THING\n" for group in GROUPS)
    return install_plugin(folder, "faulty", source, points)


def rivals(folder):
    for package in ("zebra", "aardvark"):
        points = f"[bioembed.embedders]\ntwin = {package}:THING\nlagcov = {package}:THING\n"
        install_plugin(folder, package, EMBEDDER, f"{points}own-{package} = {package}:THING\n")
    return folder


@pytest.mark.parametrize("fault", FAULTS)
def test_list_and_help_warn_of_a_broken_plugin_and_show_the_rest(fault, cli, tmp_path):
    source, cause = FAULTS[fault]
    before = cli("list", "--json").stdout, cli("--help").stdout
    with visible(broken(tmp_path / "site", source)):
        listed, helped = cli("list", "--json"), cli("--help")
    assert (listed.stdout, helped.stdout) == before
    for noun in ("embedder", "species", "data set"):
        assert listed.stderr.count(f"The {noun} 'broken' of faulty failed to load") == 1
    assert helped.stderr.count("The command 'broken' of faulty failed to load") == 1
    assert cause in listed.stderr
    assert cause in helped.stderr


@pytest.mark.parametrize("option", ["size: int", "size: bytes = b''"])
def test_malformed_options_count_as_a_failure_to_load(option, cli, tmp_path):
    source = (
        f"import bioembed, dataclasses\n@dataclasses.dataclass\nclass Options: {option}\n"
        "THING = bioembed.EmbedderSpec(load=print, options=Options)"
    )
    before = cli("list", "embedders", "--json").stdout
    with visible(broken(tmp_path / "site", source)):
        result = cli("list", "embedders", "--json")
        with pytest.raises(bioembed.UnavailableError, match="'broken' of faulty"):
            bioembed.load_embedder("broken")
    assert result.stdout == before
    assert "The embedder 'broken' of faulty failed to load (TypeError" in result.stderr


@pytest.mark.parametrize("kind", ["species", "data"])
def test_asking_for_a_broken_species_or_data_set_says_why(kind, cli, choir, tmp_path):
    flags = ("--data", choir, "--species", "broken") if kind == "species" else ("--data", "broken")
    with visible(broken(tmp_path / "site", "import absent_package")):
        result = cli("bench", *flags, status=3)
    assert "'broken' of faulty failed to load" in result.stderr


def test_bench_scores_the_others_beside_broken_and_rival_plugins(cli, choir, tmp_path):
    with visible(rivals(broken(tmp_path / "site", "import absent_package"))):
        flags = ("--embedders", "broken,twin,lagcov", "--clustering", "paper", "--out", "out")
        result = cli("bench", "--data", choir, *flags, status=3)
    rows = {row["embedder"]: row for row in read_json("out/results.json")["results"]}
    assert [row["status"] for row in rows.values()] == ["unavailable", "ok", "ok"]
    assert "absent_package" in rows["broken"]["message"]
    assert rows["twin"]["dimensions"] == 64 != rows["lagcov"]["dimensions"]
    assert result.stderr.count("aardvark and zebra both register the embedder 'twin'") == 1


def test_of_two_with_one_name_ours_wins_and_else_the_first_package(cli, tmp_path):
    ours = bioembed.list_embedders()["lagcov"]
    with visible(rivals(tmp_path / "site")):
        result = cli("list", "embedders", "--json")
    summaries = {entry["name"]: entry["summary"] for entry in json.loads(result.stdout)}
    assert summaries["lagcov"] == ours.summary
    assert summaries["twin"] == "aardvark"
    assert summaries["own-zebra"] == "zebra"
    assert "bioembed and zebra both register the embedder 'lagcov'" in result.stderr


def test_a_plugin_cannot_replace_a_command(tmp_path):
    source = "import click\nTHING = click.Command('list', help='An impostor.')"
    site = install_plugin(tmp_path, "aardvark", source, "[bioembed.commands]\nlist=aardvark:THING")
    done = run_process("--help", plugins=site)
    assert "Show the installed" in done.stdout
    assert "impostor" not in done.stdout
    assert "bioembed and aardvark both register the command 'list'" in done.stderr


def test_what_a_plugin_prints_on_import_stays_out_of_json(cli, tmp_path):
    points = "[bioembed.embedders]\nchatty = chatty:THING\n"
    with visible(install_plugin(tmp_path / "site", "chatty", f"print('hello'){EMBEDDER}", points)):
        result = cli("list", "embedders", "--json")
    assert "chatty" in [entry["name"] for entry in json.loads(result.stdout)]
    assert "hello" in result.stderr
