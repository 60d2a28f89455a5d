"""What `cluster` records of its input and its software, so that the methods can be written."""

import platform
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from bioembed._util.files import read_versioned_json
from bioembed._util.output import Output
from bioembed.data.clips import Dataset
from bioembed.errors import InputError

# Each library by the module that shows it to be in use.
_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "umap": "umap-learn",
    "hdbscan": "hdbscan",
    "torch": "torch",
    "transformers": "transformers",
    "ai_edge_litert": "ai-edge-litert",
}
_SEGMENTS = "segments.json"


def run_record(data: Dataset) -> dict[str, Any]:
    return {
        "segmentation": _segmentation(data),
        "packages": _packages(),
    }


def _packages() -> dict[str, str]:
    packages = {"Python": platform.python_version()}
    for name in (name for module, name in _LIBRARIES.items() if module in sys.modules):
        with suppress(PackageNotFoundError):
            packages[name] = version(name)
    return packages


def _segmentation(data: Dataset) -> dict[str, Any] | None:
    """The settings of `segment`, which are empty if its clips came without their folder."""
    source = Path(data.source)
    folder = source.parent if source.name == "manifest.csv" else source
    with suppress(InputError):
        record = read_versioned_json(folder / _SEGMENTS, "a folder of segment", sys.maxsize)
        edited = Output(folder, _SEGMENTS, record["format"], ("manifest.csv",)).edited()
        # Lists and tables there are for finding files again, and are not settings.
        settings = {name: v for name, v in record.items() if not isinstance(v, list | dict)}
        return {**settings, "species": record["species"], "edited": bool(edited)}
    return {} if any("prominence_db" in clip.extra for clip in data.clips) else None
