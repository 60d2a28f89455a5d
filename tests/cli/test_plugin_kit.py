"""`bioembed plugin new` and `check`, and the manual's examples."""

import re
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

import bioembed
from plugin_support import MANUAL, ROOT, code_blocks, visible
from support import install_plugin

PARTS = """
from dataclasses import replace
from bioembed import DatasetSpec, EmbedderSpec, Species
from support import spec_of, spectrum

SPECIES = Species(name="owl", sample_rate=8000, fmin_hz=200, fmax_hz=3000)
MISNAMED = replace(SPECIES, name="hawk")
NO_EMBEDDER = replace(SPECIES, embedder="absent")
DEAF = replace(SPECIES, n_fft=64, hop=16)
DATASET = DatasetSpec(load=print, species="owl", options={"absent": {"size": 1}})
NO_LOADER = replace(DATASET, load="parts:absent")
NO_FILES = replace(DATASET, files="parts:SPECIES")
NO_SPECIES = replace(DATASET, species="dodo")
BAD_OPTION = replace(DATASET, options={"spectrogram": {"frame": 1}})
EMBEDDER = spec_of(spectrum)
REVERSED = spec_of(lambda waveforms: spectrum(waveforms)[::-1].cumsum(axis=0))
ABSENT = EmbedderSpec(load="absent_package:Model")
RATE_OF_OWL = EmbedderSpec(
    load=lambda context: spec_of(spectrum, 8000 * (context.species.name == "owl")).load(context)
)
"""


def owl(folder, species="SPECIES", datasets="DATASET", embedders="EMBEDDER"):
    chosen = {"species": species, "datasets": datasets, "embedders": embedders}
    points = "".join(f"[bioembed.{group}]\nowl = parts:{name}\n" for group, name in chosen.items())
    return visible(install_plugin(folder / "site", "parts", PARTS, points))


def failures(result):
    return re.findall(r"^  failed +(\w+):", result.stdout, re.MULTILINE)


def sources(folder):
    paths = (path for path in Path(folder).rglob("*") if path.suffix in (".py", ".toml", ".md"))
    named = {path.relative_to(folder).as_posix(): path for path in paths}
    return {name: path.read_text("utf-8") for name, path in named.items() if name[0] != "."}


def test_the_example_is_what_plugin_new_writes(cli):
    """After a change to the templates, delete plugins/example and write it again."""
    cli("plugin", "new", "example")
    files = sources("example")
    assert files == sources(ROOT / "plugins" / "example")
    code = [text for name, text in files.items() if name.startswith("bioembed_example/")]
    assert 0 < sum(len(text.splitlines()) for text in code) <= 80


def test_the_manual_quotes_what_plugin_new_writes(cli):
    cli("plugin", "new", "wren")
    files = sources("wren")
    assert code_blocks("Tutorial", "python")[0] in files["bioembed_wren/embedder.py"]
    assert code_blocks("Checks", "python")[0] in files["tests/test_plugin.py"]
    assert all(f"`{name}`" in MANUAL for name in files.keys() - {"README.md"})


@pytest.mark.parametrize("kind", [bioembed.EmbedderSpec, bioembed.Species, bioembed.DatasetSpec])
def test_the_manual_names_every_field(kind):
    page = (
        (ROOT / "docs/guide/species.md").read_text("utf-8") if kind is bioembed.Species else MANUAL
    )
    assert [field.name for field in fields(kind) if f"`{field.name}`" not in page] == []


def test_the_manuals_learner_and_command_work_and_it_names_every_check(cli, choir, tmp_path):
    source = code_blocks("Learners", "python")[0] + code_blocks("Commands", "python")[0]
    points = (
        "[bioembed.embedders]\ndictionary = manual:DICTIONARY\n"
        "[bioembed.commands]\nminutes = manual:minutes\n"
    )
    with visible(install_plugin(tmp_path / "site", "manual", source, points)):
        checked = cli("plugin", "check", "manual", "--set", "dictionary.steps=4").stdout
        assert cli("minutes", choir).stdout == "2.0\n"
        assert bioembed.embed(choir, "dictionary").vectors.shape == (240, 64)
    assert checked.endswith("\n16 passed\n")
    assert all(f"`{name}`" in MANUAL for name in re.findall(r"  passed +(\w+)", checked))


@pytest.mark.parametrize("name", ["marsh-wren", "marsh_wren", "class", "x2"])
def test_a_new_plugin_is_valid_and_never_asks_pip_for_bioembed(name, cli):
    said = cli("plugin", "new", name).stdout
    files = sources(name)
    project = tomllib.loads(files["pyproject.toml"])["project"]
    assert not any("bioembed" in requirement for requirement in project["dependencies"])
    package = project["entry-points"]["bioembed.embedders"][name].partition(":")[0]
    assert package.isidentifier()
    compile(files[f"{package}/__init__.py"], package, "exec")
    assert f"pip install -e ./{name} " in said


@pytest.mark.parametrize("name", ["Wren", "2wren", "../wren", "wr en", "wren-", "", "w" * 41])
def test_a_bad_name_is_refused(name, cli, tmp_path):
    assert "cannot name a plugin" in cli("plugin", "new", name, status=2).stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["lagcov", "great-tit", "spectral"])
def test_a_name_in_use_is_refused(name, cli):
    assert "Choose another name" in cli("plugin", "new", name, status=2).stderr


def test_new_overwrites_nothing_but_fills_an_empty_folder(cli):
    cli("plugin", "new", "wren", "--out", ".")
    Path("README.md").write_text("mine")
    for place in (".", "README.md"):
        assert "is in use" in cli("plugin", "new", "wren", "--out", place, status=2).stderr
    assert Path("README.md").read_text() == "mine"


@pytest.mark.parametrize("name", ["owl", "parts"])
def test_check_covers_all_parts_by_their_name_or_their_packages(name, cli, tmp_path):
    with owl(tmp_path):
        said = cli("plugin", "check", name).stdout
    assert re.findall(r"^The (.+) 'owl' of parts$", said, re.M) == [
        "species",
        "data set",
        "embedder",
    ]
    assert said.endswith("18 passed, 3 skipped\n")


@pytest.mark.parametrize(
    ("parts", "check"),
    [
        ({"species": "MISNAMED"}, "names"),
        ({"species": "NO_EMBEDDER"}, "names"),
        ({"datasets": "NO_FILES"}, "loader"),
        ({"species": "DEAF"}, "bands"),
        ({"datasets": "NO_LOADER"}, "loader"),
        ({"datasets": "NO_SPECIES"}, "references"),
        ({"datasets": "BAD_OPTION"}, "references"),
        ({"embedders": "REVERSED"}, "order_independence"),
        ({"embedders": "NOTHING"}, "registration"),
    ],
)
def test_check_fails_a_broken_part(parts, check, cli, tmp_path):
    with owl(tmp_path, **parts):
        assert failures(cli("plugin", "check", "owl", status=1)) == [check]


def test_check_fails_a_package_whose_name_is_taken(cli, tmp_path):
    points = "[bioembed.embedders]\nlagcov = parts:EMBEDDER\n"
    with visible(install_plugin(tmp_path / "site", "parts", PARTS, points)):
        assert "bioembed has taken the name" in cli("plugin", "check", "parts", status=1).stdout
        assert "of parts" not in cli("plugin", "check", "lagcov").stdout


def test_check_uses_the_plugins_own_species_unless_told_otherwise(cli, tmp_path):
    with owl(tmp_path, embedders="RATE_OF_OWL"):
        cli("plugin", "check", "owl")
        Path("hawk.toml").write_text("sample_rate = 8000")
        result = cli("plugin", "check", "owl", "--species", "hawk.toml", status=1)
    assert failures(result) == ["loading"]


def test_check_says_what_is_unavailable(cli, tmp_path):
    with owl(tmp_path, embedders="ABSENT"):
        assert "absent_package" in cli("plugin", "check", "owl", status=3).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lagcow"], "Did you mean 'lagcov'?"),
        (["lagcov", "--set", "random.seed=1"], "not among the embedders to check"),
        (["lagcov", "--set", "lagcov.compact=2"], "must be true or false"),
        (["lagcov", "--species", "great-tot"], "Did you mean 'great-tit'?"),
    ],
)
def test_check_explains_bad_usage(arguments, message, cli):
    assert message in cli("plugin", "check", *arguments, status=2).stderr
