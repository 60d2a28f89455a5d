"""A project's own embedder, which gives later clips the vectors that it gave the first."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed.core.embedder import EmbedderSpec
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.embedding.compute import compute_vectors
from bioembed.embedding.model import Model
from bioembed.embedding.model_folder import existing_model, load_trained
from bioembed.embedding.request import Request, Settings, single_request
from bioembed.errors import InputError
from bioembed.tables.clips import Item, Skipped

log = logging.getLogger("bioembed")

# Another processor or decoder moves a vector by less than this.
_SAME_COSINE = 0.999


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the user says on opening a project, for an embedder that its record cannot rebuild."""

    spec: EmbedderSpec | None = None
    options: Settings | None = None


def files_of(model: Model) -> dict[str, bytes]:
    """What a learner fitted. An embedder that learns nothing has no files."""
    if (folder := model.folder) is None:
        return {}
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def stored_request(about: Mapping[str, Any], overrides: Overrides) -> Request:
    if about["embedder"] == "custom" and overrides.spec is None:
        raise InputError(
            "This project was made in Python with an embedder that is not installed. "
            "Open it with `bioembed.open_project(folder, embedder=spec)`."
        )
    chosen = overrides.spec or about["embedder"]
    defaults = single_request(chosen, {}).options
    known = {name: value for name, value in about["options"].items() if hasattr(defaults, name)}
    return single_request(chosen, {**known, **(overrides.options or {})})


class StoredEmbedder:
    """A learner's files are unpacked into a temporary folder that lasts until `close`."""

    def __init__(
        self, request: Request, species: Species, files: Mapping[str, bytes], resources: Resources
    ) -> None:
        self._resources = resources
        self._unpacked = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        if not request.spec.learns or request.weights is not None:
            self.model = existing_model(request, species, resources.device)
        elif files:
            folder = _unpack(files, Path(self._unpacked.name).resolve())
            self.model = load_trained(request, folder, None, resources.device)
        else:
            raise InputError(
                f"This project holds no fitted {request.name}. Train it with `bioembed train`, "
                "and give that folder as its weights."
            )

    def embed(self, items: Sequence[Item]) -> tuple[list[Item], Array, list[Skipped]]:
        """The usable clips, their vectors of unit length, and the other clips."""
        computed = compute_vectors([self.model], items, self._resources)
        return computed.items, unit_rows(computed.rows(self.model.request.name)), computed.skipped

    def is_as_recorded(self, about: Mapping[str, Any]) -> bool:
        now = self.model.describe()
        return now["code"] is not None and all(now[name] == about[name] for name in now)

    def check_against(self, items: Sequence[Item], stored: Array, folder: Path) -> None:
        """After an upgrade or with other weights, see that it still gives the stored vectors."""
        usable, unit, _ = self.embed(items)
        if not usable:
            log.warning(
                "The embedder has been updated since %s was made. Without the project's audio "
                "there is no telling whether it still gives the same vectors.",
                folder,
            )
            return
        before = stored[[items.index(item) for item in usable]]
        if unit.shape != before.shape or np.einsum("ij,ij->i", unit, before).min() < _SAME_COSINE:
            raise InputError(
                f"{self.model.request.name} no longer gives the vectors that {folder} holds: its "
                "code, options or weights have changed. `bioembed project embed` renews them, and "
                "keeps every name and edit."
            )

    def close(self) -> None:
        self._unpacked.cleanup()


def _unpack(files: Mapping[str, bytes], folder: Path) -> Path:
    for name, content in files.items():
        path = (folder / name).resolve()
        if not path.is_relative_to(folder):
            raise InputError(f"The project is damaged: its model names the file {name}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder
