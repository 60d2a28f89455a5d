"""One browser for all tests, and for each a copy of one small project with a server of its own."""

import shutil
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

import bioembed
from browser_support import chromium
from project_support import ByTurn, write_season
from review_support import served
from review_tab import Tab
from support import read_csv, write_manifest

PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """The birds blue and red sing the types 0, 1 and 2 four times each, in one bout."""
    root = tmp_path_factory.mktemp("review")
    rows = read_csv(table := write_season(root / "audio"))
    for n, row in enumerate(rows):
        row |= {"bout": row["individual"], "date": f"2024-05-0{1 + n // 12}", "site": "wood"}
        row |= {"latitude": 51.77, "longitude": -1.33, "metres": "NA" if n == 5 else 5 * n}
        row |= {"score": (n + 1) / 25, "take": "early" if n % 12 < 6 else "late"}
    data = bioembed.load_data(write_manifest(table, rows), species="generic")
    bioembed.cluster(data, "lagcov", clustering=ByTurn(), out=root / "project", report=False)
    return root


@pytest.fixture
def folder(template):
    return Path(shutil.copytree(template, "study"), "project")


@pytest.fixture
def project(folder):
    """The project as another program sees it."""
    opened = bioembed.open_project(folder)
    yield opened
    opened.release()


@pytest.fixture(scope="module")
def window():
    with chromium() as browser:
        from playwright.sync_api import expect

        expect.set_options(timeout=PATIENCE_MS)
        look = {"viewport": {"width": 1280, "height": 720}, "reduced_motion": "reduce"}
        with browser.new_context(**look) as context:
            context.set_default_timeout(PATIENCE_MS)
            yield context.new_page()


@pytest.fixture
def open_tab(window):
    """The page may log no error but the `allowed`, show no alert, and ask no other server."""

    @contextmanager
    def opened(project, place, allowed):
        problems = []
        with served(project.folder) as server:
            own = f"http://127.0.0.1:{server.port}/", "blob:", "data:"
            listeners = {
                "console": lambda said: said.type == "error" and problems.append(said.text),
                "pageerror": lambda error: problems.append(error.stack),
                "dialog": lambda dialog: problems.append(dialog.message) or dialog.accept(),
                "request": lambda asked: asked.url.startswith(own) or problems.append(asked.url),
            }
            for event, listener in listeners.items():
                window.on(event, listener)
            try:
                window.goto(f"{server.address}#{place}")
                yield Tab(window, server).settled()
            finally:
                for event, listener in listeners.items():
                    window.remove_listener(event, listener)
                window.goto("about:blank")
        assert [each for each in problems if not any(word in each for word in allowed)] == []

    with ExitStack() as stack:
        yield lambda project, place="", allowed=(): stack.enter_context(
            opened(project, place, allowed)
        )
