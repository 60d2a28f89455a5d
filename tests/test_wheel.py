"""The built wheel, outside the checkout, with plugins installed beside it."""

import hashlib
import os
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from plugin_support import ROOT, code_blocks
from support import read_json

pytestmark = [pytest.mark.wheel, pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")]

PACKAGES = [ROOT / "bioembed", *sorted((ROOT / "plugins").glob("bioembed_*"))]


def run(*command, **arguments):
    done = subprocess.run(command, capture_output=True, text=True, **arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, so that a file missing from either is noticed."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def site_packages(wheel, tmp_path_factory):
    """Those of a new environment that holds the wheel and borrows all else from this one."""
    home = tmp_path_factory.mktemp("venv")
    venv.create(home, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", home / "bin" / "python")
    run(*pip, "install", "--no-index", "--no-deps", wheel)
    folder = next(home.glob("lib/*/site-packages"))
    # Python skips the .pth files in a borrowed folder, and with them an editable checkout.
    (folder / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return folder


@pytest.fixture
def shell(site_packages, empty_cache):
    """Run commands as a user of that environment would, but with no package index."""
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith("PYTHON")},
        "PATH": os.pathsep.join([str(site_packages.parents[2] / "bin"), os.environ["PATH"]]),
        "BIOEMBED_OFFLINE": "1",
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one the wrong way round
    }
    return lambda script: run("sh", "-ec", script, env=environment)


def test_the_wheel_holds_the_core_the_plugins_and_the_templates_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    wanted = {
        path.relative_to(package.parent).as_posix()
        for package in PACKAGES
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert held == wanted
    assert {"bioembed/cli/scaffold/templates/pyproject.toml.tmpl", "bioembed/py.typed"} <= held
    assert not any(name.startswith(("example", "bioembed_example")) for name in held)


def test_it_is_the_wheels_code_that_runs_and_every_entry_point_loads(shell, site_packages):
    names = [package.name for package in PACKAGES]
    script = "; ".join(f"import {name}; print({name}.__file__)" for name in names)
    files = shell(f"python -c '{script}'").stdout.splitlines()
    assert [Path(file) for file in files] == [site_packages / n / "__init__.py" for n in names]
    assert Path(shell("command -v bioembed").stdout).parents[1] == site_packages.parents[2]
    assert shell("bioembed --help; bioembed list").stderr == ""


def test_the_tutorial_takes_a_new_plugin_to_bench_with_no_change_to_the_core(shell, site_packages):
    def core():
        files = sorted((site_packages / "bioembed").rglob("*.py"))
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()

    before = core()
    installed, checked, benched = (shell(block) for block in code_blocks("Tutorial", "sh"))
    assert "An imaginary whistler" in installed.stdout
    assert "12 passed, 3 skipped in" in checked.stdout
    assert "The embedder 'wren' of bioembed-wren" in checked.stdout
    assert "simulated" in benched.stdout.lower()
    results = read_json("wren-results/results.json")
    assert results["data"]["species"]["name"] == "wren"
    wren, baseline = results["results"]
    assert (wren["embedder"], wren["options"]) == ("wren", {"percentile": 95})
    assert (baseline["embedder"], baseline["status"]) == ("mel-stats", "ok")
    assert wren["metrics"]["nmi"]["value"] > 0.8
    assert core() == before


def test_the_example_installs_and_passes_its_checks(shell):
    shutil.copytree(ROOT / "plugins" / "example", "example")
    said = shell("python -m pip install ./example; bioembed plugin check example").stdout
    assert said.count("of bioembed-example\n") == 3
    assert said.endswith("18 passed, 3 skipped\n")
