"""A project's own embedder, which gives later clips the vectors that it gave the first."""

import logging
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed.core.embedder import EmbedderLike
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.embedding.compute import compute_vectors
from bioembed.embedding.model import Model
from bioembed.embedding.model_folder import existing_model, load_trained
from bioembed.embedding.request import (
    Request,
    Settings,
    newest_request,
    stored_request,
)
from bioembed.embedding.shared_fit import SharedFit
from bioembed.errors import InputError
from bioembed.project import renewal
from bioembed.project.fit import stored_fit
from bioembed.project.store import Store
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.opening import open_clips
from bioembed.tables.screening import without_short

log = logging.getLogger("bioembed")

_PROBES = 3
_NETWORK_OF_BLEND = "drl-base"


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the user says on opening a project, for an embedder that its record cannot rebuild."""

    spec: EmbedderLike | None = None
    options: Settings | None = None


def project_request(about: Mapping[str, Any], overrides: Overrides) -> Request:
    if about["weights"].get("given") and overrides.spec is None:
        raise InputError(
            f"This project was made from vectors that were made elsewhere ({about['embedder']}), "
            "so bioembed cannot embed a new sound or box for it. Make vectors for all the clips "
            "and run `cluster --vectors` on them, or give the function that made them as "
            "`bioembed.open_project(folder, embedder=function)`."
        )
    if about["embedder"] == "custom" and overrides.spec is None:
        raise InputError(
            "This project was made in Python with an embedder that is not installed. Open it "
            "with `bioembed.open_project(folder, embedder=spec)`, or with its function."
        )
    return stored_request(overrides.spec or about["embedder"], about["options"], overrides.options)


class ProjectEmbedder:
    """It is loaded on first use, and again if the project's vectors have been renewed."""

    def __init__(self, store: Store, overrides: Overrides, resources: Resources) -> None:
        self._store, self._overrides, self._resources = store, overrides, resources
        # For a learner's files.
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)

    def embed(self, items: Sequence[Item]) -> tuple[list[Item], Array, list[Skipped]]:
        """The usable clips, their vectors of unit length, and the other clips."""
        store = self._store
        with store.reading():
            about, space = store.about, store.vector_space
            store.embedded_as = space
        if not items:
            return [], np.empty((0, 0), dtype=np.float32), []
        model, fit = store.cached("model", space, self._checked)
        items, short = without_short(items, Species(**about["species"]))
        usable, unit, unusable = self._vectors(model, fit, items)
        return usable, unit, [*short, *unusable]

    def embed_all(self, clips: Iterable[Clip], remedy: str) -> tuple[list[Item], Array]:
        """A clip that cannot be used is an error."""
        items, skipped = open_clips(list(clips))
        items, unit, unusable = self.embed(items)
        for first in (*skipped, *unusable):
            raise InputError(f"Cannot use {first.id}: {first.reason}. {remedy}")
        return items, unit

    def unfitted(self, items: Sequence[Item]) -> Array:
        """Vectors of unit length with no label-free fit. For `blend`, those of its network."""
        renewal.check_audio(items)
        with self._store.reading():
            about = self._store.about
        if about.get("fit"):
            model = self._load()
        else:
            species, device = Species(**about["species"]), self._resources.device
            request = stored_request(_NETWORK_OF_BLEND, about["options"], None)
            model = existing_model(request, species, device)
        _, unit, skipped = self._vectors(model, None, items)
        for first in skipped:
            raise InputError(f"Cannot embed {first.id}: {first.reason}. Restore its recording.")
        return unit

    def renew_vectors(self) -> None:
        with self._store.reading():
            about, overrides = self._store.about, self._overrides
        project_request(about, overrides)  # it refuses what cannot be embedded again
        embedder = overrides.spec or about["embedder"]
        wanted = newest_request(embedder, about["options"], overrides.options or {})
        renewal.renew_vectors(self._store, wanted, self._load, self._resources)

    def close(self) -> None:
        self._scratch.cleanup()

    def _load(self) -> Model:
        with self._store.reading():
            about, files = self._store.about, self._store.model_files()
        request, device = project_request(about, self._overrides), self._resources.device
        if not request.spec.learns or request.weights is not None:
            return existing_model(request, Species(**about["species"]), device)
        if not files:
            raise InputError(
                f"This project holds no fitted {request.name}. Train it with `bioembed train`, "
                "and give that folder as its weights."
            )
        folder = Path(tempfile.mkdtemp(dir=self._scratch.name)).resolve()
        return load_trained(request, _unpack(files, folder), None, device)

    def _vectors(
        self, model: Model, fit: SharedFit | None, items: Sequence[Item]
    ) -> tuple[list[Item], Array, list[Skipped]]:
        computed = compute_vectors([model], items, self._resources)
        rows = computed.rows(model.request.name)
        if fit is not None and len(rows) and rows.shape[1] != fit.width:
            raise self._changed(model)
        return computed.items, unit_rows(rows) if fit is None else fit(rows), computed.skipped

    def _checked(self) -> tuple[Model, SharedFit | None]:
        """After an upgrade or with other weights, see that they still give the stored vectors."""
        store, model, fit = self._store, self._load(), stored_fit(self._store)
        now = model.describe()
        with store.reading():
            if now["code"] is not None and now.items() <= store.about.items():
                return model, fit
            places = np.linspace(0, len(store.ids) - 1, _PROBES).astype(np.intp)
            items, stored = store.items(places), store.vectors()[places]
        usable, unit, _ = self._vectors(model, fit, items)
        if not usable:
            log.warning(
                "The embedder has been updated since %s was made. Without the project's audio "
                "there is no telling whether it still gives the same vectors.",
                store.folder,
            )
            return model, fit
        before = stored[[items.index(item) for item in usable]]
        if (
            unit.shape != before.shape
            or np.einsum("ij,ij->i", unit, before).min() < renewal.SAME_COSINE
        ):
            raise self._changed(model)
        return model, fit

    def _changed(self, model: Model) -> InputError:
        return InputError(
            f"{model.request.name} no longer gives the vectors that {self._store.folder} holds: "
            "its code, options or weights have changed. `bioembed project embed` renews them, and "
            "keeps every name and edit."
        )


def _unpack(files: Mapping[str, bytes], folder: Path) -> Path:
    for name, content in files.items():
        path = (folder / name).resolve()
        if not path.is_relative_to(folder):
            raise InputError(f"The project is damaged: its model names the file {name}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder
