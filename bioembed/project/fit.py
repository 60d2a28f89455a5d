"""The label-free fit that a project keeps, so that later clips get what its first ones got."""

from typing import Any

from bioembed._util.arrays import Array, unit_rows
from bioembed.embedding.shared_fit import SharedFit
from bioembed.errors import InputError
from bioembed.project.store import Store

_NAME = "fit"


def with_fit(rows: Array, wanted: bool) -> tuple[Array, SharedFit | None]:
    """A project's vectors, and the fit that made them. Without one, `rows` are scaled in place."""
    if not wanted:
        return unit_rows(rows, in_place=True), None
    fit = SharedFit.fit(rows)
    return fit(rows), fit


def fit_record(fit: SharedFit | None) -> dict[str, Any]:
    """What `about` says of it."""
    return {"fit": fit and fit.id}


def put_fit(store: Store, fit: SharedFit) -> None:
    store.database.execute("REPLACE INTO arrays VALUES (?, ?)", (_NAME, fit.to_bytes()))


def stored_fit(store: Store) -> SharedFit | None:
    """None if the vectors are the embedder's own."""
    with store.reading():
        if not (id_ := store.about.get("fit")):
            return None
        content = store.array(_NAME, "u1")
    fit = SharedFit.from_bytes(b"" if content is None else content.tobytes(), str(store.folder))
    if fit.id != id_:
        raise InputError(
            f"{store.folder} holds another fit than that of its vectors. "
            "`bioembed project embed` renews both, and keeps every name and edit."
        )
    return fit
