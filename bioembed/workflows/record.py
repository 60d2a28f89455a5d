"""What `cluster` records of its input and its software, so that the methods can be written."""

import platform
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from bioembed._util.files import read_versioned_json
from bioembed._util.output import Output
from bioembed.errors import InputError
from bioembed.project.as_data import is_project, project_about
from bioembed.tables.clip_table import own_columns
from bioembed.tables.dataset import Dataset
from bioembed.tables.readers.exports import SEGMENTS_RECORD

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
        if is_project(source):
            return project_about(source).get("segmentation")
        record = read_versioned_json(folder / SEGMENTS_RECORD, "a folder of segment", sys.maxsize)
        edited = Output(folder, SEGMENTS_RECORD, record["format"], ("manifest.csv",)).edited()
        settings = record.get("settings") or _first_settings(record)
        return {"bioembed": record["bioembed"], "settings": settings, "edited": bool(edited)}
    return {} if "prominence_db" in own_columns(data.table) else None


def _first_settings(record: dict[str, Any]) -> dict[str, Any]:
    """The first release kept them in the species."""
    species = record["species"]
    return {
        "unit": "song",
        "band_hz": [species["fmin_hz"], species["fmax_hz"]],
        "threshold_db": record["threshold_db"],
        "gap_s": species["song_gap_s"],
        "min_duration_s": species["min_song_s"],
        "max_duration_s": species["max_duration_s"],
    }
