"""Every example in the manual runs as written, in its page's order, on simulated great tits.

Each page starts in a folder of its own, which holds the files that the manual speaks of. They are
small, and so is the copy of `simulated-great-tit` that these tests put in their own cache.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import chdir
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
import pandas as pd
import pytest
import soundfile
from manual_support import PAGES, ROOT, Example, examples

import bioembed
from bioembed.cli.main import main
from bioembed_birds.simulator import VERSION
from bioembed_birds.simulator.corpus import simulate

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")

EXAMPLES = {name: examples(path.read_text("utf-8")) for name, path in PAGES.items()}

# These commands are processes of their own, as for a user, and so is every `review`. The other
# `bioembed` commands run in the tests' process, which saves importing the libraries each time.
MAIN_CHAIN = {
    "README.md": ("bioembed segment", "bioembed cluster"),
    "docs/guide/project.md": ("bioembed cluster", "bioembed project rename"),
}

SETTING_UP = ("python3 -m venv ", ".venv/bin/pip ", ".venv/bin/tox")

# Examples that do not run here, by page and by a piece of their text.
WHEEL, QUOTED = "tests/test_wheel.py runs it", "tests/cli/test_plugin_kit.py holds it to the source"
NOT_HERE = {
    ("docs/guide/install.md", "py -m venv"): "needs Windows",
    ("docs/reference/datasets.md", "--data wytham"): "needs 11 GB of songs and a GPU",
    ("docs/reference/performance.md", "SLURMCluster"): "needs Slurm",
    ("docs/authors/plugins.md", "pip install -e ./wren"): WHEEL,
    ("docs/authors/plugins.md", "pytest ./wren"): WHEEL,
    ("docs/authors/plugins.md", "plugin check wren"): WHEEL,
    ("docs/authors/plugins.md", "--data simulated-wren"): WHEEL,
    ("docs/authors/plugins.md", "class LoudBands"): QUOTED,
    ("docs/authors/plugins.md", "def test_conformance"): QUOTED,
}


def runs_here(page, example):
    excused = any(name == page and piece in example.text for name, piece in NOT_HERE)
    return not excused and not example.text.startswith(SETTING_UP)


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    folder, cache = tmp_path_factory.mktemp("practice"), tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch, chdir(folder):
        patch.setenv("BIOEMBED_CACHE", str(cache))
        patch.setenv("BIOEMBED_OFFLINE", "1")
        patch.setenv("BROWSER", "true")
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        corpus = cache / "datasets" / f"simulated-great-tit-v{VERSION}"
        labelled = pd.read_csv(simulate(corpus, birds=18, songs=240))
        labelled["path"] = [corpus / path for path in labelled["path"]]
        labelled.to_csv("labelled.csv", index=False)
        script = f"python {shlex.quote(str(ROOT))}/docs/guide/practice.py"
        in_a_shell(f"{script} recordings --songs 4 --boxes boxes.csv")
        in_a_shell(f"{script} next-season --songs 1 --seed 1")
        bioembed.segment("recordings", out="songs")
        bioembed.segment("next-season", out="new-songs")
        bioembed.cluster("songs", out="types", report=False)
        for bird in sorted(Path("next-season").iterdir())[2:]:
            sound, rate = soundfile.read(bird / "dawn.wav")
            Path("finches", bird.name).mkdir(parents=True)
            for number, half in enumerate(np.array_split(sound, 2)):
                soundfile.write(f"finches/{bird.name}/{number}.wav", half, rate)
        Path(".venv").symlink_to(sys.prefix)
        Path("docs").symlink_to(ROOT / "docs")
        yield folder


@pytest.mark.parametrize("page", [page for page, found in EXAMPLES.items() if found])
def test_a_page_runs_as_written(page, practice, cli):
    made = {name for example in EXAMPLES[page] for name in outputs(example)}
    shutil.copytree(practice, ".", symlinks=True, ignore=lambda *_: made, dirs_exist_ok=True)
    boxes = pd.read_csv("boxes.csv").head(8)
    boxes["path"] = [Path(path).relative_to(practice) for path in boxes["path"]]
    boxes.to_csv("boxes.csv", index=False)
    names = {}
    for example in EXAMPLES[page]:
        if runs_here(page, example):
            print(f"At {sum(os.times()[:4]):.1f} processor seconds: {example.text}")
            own_process = example.text.startswith(MAIN_CHAIN.get(page, ()))
            run(example, names, cli, own_process)
            assert [name for name in outputs(example) if not Path(name).exists()] == []


def outputs(example):
    pattern = r'(?:--out |--sheet |--markdown |--junit |out="|practice\.py )([\w.-]+)'
    return re.findall(pattern, example.text)


def run(example, names, cli, own_process):
    match example:
        case Example("python", source):
            exec(source, names)
        case Example("sh", command) if command.startswith("bioembed review"):
            review(command)
        case Example("sh", command):
            if command.startswith("bioembed ") and not own_process:
                cli(*shlex.split(command)[1:])
            else:
                in_a_shell(command)
            check_report(command)
        case Example("toml", text):
            tomllib.loads(text)
            if named := re.match(r"# (\S+\.toml)\n", text):
                Path(named[1]).write_text(text)
        case Example("csv", text):
            Path("table.csv").write_text(text)
            assert len(bioembed.load_data("table.csv").clips) == len(text.splitlines()) - 1
        case _:
            assert example.language == "text", "give the block a language that can be run"


def in_a_shell(command):
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def check_report(command):
    """A failed export is only a warning, because the edit itself is saved."""
    if "bioembed bench" in command and "--out" not in command:
        command += " --out bioembed-results"
    pattern = r"bioembed (?:(?:cluster|bench) .*--out|project \w+|assign(?=.* --add)) (\S+)"
    if (folder := re.search(pattern, command)) and "--no-report" not in command:
        assert Path(folder[1], "report.html").stat().st_size > 1000


def review(command):
    """Open the address that it prints, and press Ctrl-C."""
    with subprocess.Popen(shlex.split(command), stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
            with browser.open(address, timeout=60) as answer:
                assert b"<script" in answer.read()
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()


def test_ci_installs_and_tests_with_the_manuals_commands():
    script = (ROOT / ".ci/run").read_text()
    readme = PAGES["README.md"].read_text("utf-8")
    first, test = re.findall(r"^python3 -m venv .*", readme, re.MULTILINE)
    install = first.partition(" && .venv/bin/bioembed")[0]
    assert re.search(rf"^ *{re.escape(install)}$", script, re.MULTILINE)
    assert script.endswith(f"\n{test}\n")
    shown = {each.text for found in EXAMPLES.values() for each in found}
    in_ci = {*install.split(" && "), *test.split(" && ")}
    assert {text for text in shown if text.startswith(SETTING_UP)} == in_ci


@pytest.mark.parametrize(("page", "piece"), NOT_HERE)
def test_an_excuse_covers_one_example_whose_flags_exist(page, piece):
    (example,) = [each for each in EXAMPLES[page] if piece in each.text]
    if example.language == "python":
        compile(example.text, page, "exec")
    elif example.text.startswith("bioembed "):
        _, name, *arguments = shlex.split(example.text)
        main.get_command(None, name).make_context(name, arguments)


def test_examples_are_found_wherever_they_stand():
    page = (
        "```sh\na 1#2 \\\n  3 && b  # why\n```\n\n- item\n\n  ```python\n  c\n  ```\n\nx\n\n    d\n"
    )
    assert examples(page) == [
        Example("sh", "a 1#2 3"),
        Example("sh", "b"),
        Example("python", "c\n"),
        Example("", "d\n"),
    ]
