import os
import shutil
from pathlib import Path

import pytest

import bioembed
from project_support import make_project


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("study")).parent


@pytest.fixture
def folder(study, monkeypatch):
    """A copy of `make_project()`. Its exports leave out the figure, which is most of their time."""
    monkeypatch.setattr("bioembed.report.cluster_files.write_accumulation", lambda *_: None)
    shutil.copytree(study, "study")
    bioembed.open_project("study/project").close()
    return Path("study/project")


@pytest.fixture
def killed(monkeypatch):
    """Run an action, and leave its folder as a kill before its nth move of a file would have."""

    def run(action, folder, nth):
        replace, moves = os.replace, iter(range(10**6))

        def watched(source, target):
            if next(moves) == nth:
                shutil.copytree(folder, "as-killed")
            replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", watched)
            action()
        if was_killed := Path("as-killed").exists():
            shutil.rmtree(folder)
            Path("as-killed").rename(folder)
        return was_killed

    return run
