"""The first state and edits of a project that is made from an earlier release's tables."""

import logging
from dataclasses import replace
from pathlib import Path

from bioembed.errors import InputError
from bioembed.project import export_states
from bioembed.project.creation import NewProject, fill
from bioembed.project.embedder import ProjectEmbedder
from bioembed.project.exports import OF_CLIPS, TABLE, edited_exports
from bioembed.project.importing import Source, import_source
from bioembed.project.matching import Matcher
from bioembed.project.schema import DELETED, UNSORTED
from bioembed.project.state import NOISE_NAME
from bioembed.project.store import Store
from bioembed.project.table_changes import type_changes
from bioembed.project.written_tables import read_written
from bioembed.tables.clips import Clip

log = logging.getLogger("bioembed")


def migrate(store: Store, embedder: ProjectEmbedder, new: NewProject) -> None:
    """Hand edits become the project's edits, if an untouched export shows what they were."""
    folder = store.folder
    edited = {path.name for path in edited_exports(folder)}
    untouched = (folder / name for name in OF_CLIPS if name not in edited)
    original = next((path for path in untouched if path.exists()), None)
    if TABLE in edited and original is None:
        new = replace(new, about={**new.about, "kept_labels": True})
    with store.writing(anew=True):
        if store.holds_project():  # another program was quicker
            return
        fill(store, new)
        dropped = _begin_from(store, original) if original and TABLE in edited else []
        store.put_meta(exported={"revision": 0})
        if TABLE in edited:
            import_source(store, embedder, Source(folder / TABLE, in_place=True), keep=False)
    try:
        for path in edited_exports(folder):
            source = Source(path, in_place=True)
            import_source(store, embedder, source, dropped * (path.name != TABLE))
    except InputError as error:
        log.warning("%s Then run `bioembed project import`.", error)


def _begin_from(store: Store, export: Path) -> list[Clip]:
    """Take an export's types, with no edit in the history. Returns the rows that have no clip."""
    dropped = []
    with store.editing() as state:
        matcher, state.numbers[:] = Matcher(store), DELETED
        for found in map(matcher.match, read_written(export)):
            rows = [row for row in found.listed if row not in found.resized]
            for place, (_, name) in type_changes(found.table, rows, state).items():
                number = UNSORTED if name == NOISE_NAME else state.find(name)
                state.numbers[place] = state.add_type(name) if number is None else number
            dropped += [*found.strangers, *(row for row, _ in (*found.resized, *found.new))]
        state.confirmed &= state.numbers >= 0
        state.drop_empty_types()
        store.put_state(state)
        store.database.execute("DELETE FROM exports")
        export_states.save(store.database, state)
    return dropped
