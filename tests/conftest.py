import os

# Tests run in parallel processes, whose thread pools would only fight each other.
for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ.setdefault(_pool, "1")

from pathlib import Path  # noqa: E402

import pytest  # noqa: E402
from click.testing import CliRunner  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

from bioembed.cli.main import main  # noqa: E402
from support import write_choir  # noqa: E402

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no process is left to run one of them alone."""
    slowest = {"examples", "gate", "report", "wheel", "drl", "bench", "faults"}
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in slowest)


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """No test touches the user's cache. Tests share one, so that projections are made once."""
    with pytest.MonkeyPatch.context() as patch:
        cache = os.environ.get("BIOEMBED_TEST_CACHE") or tmp_path_factory.mktemp("cache")
        patch.setenv("BIOEMBED_CACHE", str(cache))
        patch.delenv("BIOEMBED_OFFLINE", raising=False)
        yield


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOEMBED_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `data/` (real recordings) and `reference/`."""
    folder = os.environ.get("BIOEMBED_TEST_DATA")
    if not folder:
        pytest.skip("needs real recordings: set BIOEMBED_TEST_DATA")
    assert Path(folder, "data").is_dir(), f"BIOEMBED_TEST_DATA={folder} has no data/ folder"
    return Path(folder)


@pytest.fixture(scope="session")
def choir(tmp_path_factory):
    """The manifest of a small synthetic population. Tests must not change its files."""
    return write_choir(tmp_path_factory.mktemp("choir"))


@pytest.fixture
def cli():
    """Run the command line in this process, and check its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "Traceback" not in result.output
        return result

    return run
