"""The first state and edits of a project that is made from an earlier release's tables."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from bioembed.errors import InputError
from bioembed.project.corrections import wanted_name
from bioembed.project.creation import NewProject, fill
from bioembed.project.embedder import ProjectEmbedder
from bioembed.project.exports import EDITABLE, TABLE, edited_exports
from bioembed.project.importing import import_export, import_rows, read_rows
from bioembed.project.matching import match
from bioembed.project.schema import DELETED, UNSORTED
from bioembed.project.state import NOISE_NAME
from bioembed.project.store import Store
from bioembed.tables.clips import Clip

log = logging.getLogger("bioembed")


def migrate(store: Store, embedder: ProjectEmbedder, new: NewProject) -> None:
    """Hand edits become the project's edits, if an untouched export shows what they were."""
    folder = store.folder
    edited = {path.name for path in edited_exports(folder)}
    untouched = (folder / name for name in EDITABLE if name not in edited)
    original = next((path for path in untouched if path.exists()), None)
    if TABLE in edited and original is None:
        new = replace(new, about={**new.about, "kept_labels": True})
    with store.writing(anew=True):
        if store.holds_project():  # another program was quicker
            return
        fill(store, new)
        dropped = _begin_from(store, read_rows(original)) if original and TABLE in edited else []
        with store.reading() as state:
            store.put_exported(0, state)
        if TABLE in edited:
            import_rows(store, embedder, read_rows(folder / TABLE), folder / TABLE, is_export=True)
    try:
        for path in edited_exports(folder):
            import_export(store, embedder, path, dropped * (path.name != TABLE))
    except InputError as error:
        log.warning("%s Then run `bioembed project import`.", error)


def _begin_from(store: Store, rows: Sequence[Clip]) -> list[Clip]:
    """Take the types in `rows`, with no edit in the history. Returns the rows that have no clip."""
    with store.editing() as state:
        found = match(rows, store)
        state.numbers[:] = DELETED
        for row, place in found.same:
            name = wanted_name(row)
            number = UNSORTED if name == NOISE_NAME else state.find(name)
            state.numbers[place] = state.add_type(name) if number is None else number
        state.drop_empty_types()
        store.put_state(state)
    return [*found.strangers, *(row for row, _ in found.new_like)]
