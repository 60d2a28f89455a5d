"""What a project does with audio: new clips, new boxes, and recordings that have moved."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from bioembed._util.arrays import Array
from bioembed._util.text import counted
from bioembed.audio.recordings import Recording, found_below, seen_at
from bioembed.core.resources import Resources
from bioembed.errors import BioembedError, InputError
from bioembed.project import schema
from bioembed.project.edits import ProjectEdits, number_for
from bioembed.project.embedder import Overrides, StoredEmbedder, stored_request
from bioembed.project.schema import DELETED, UNSORTED
from bioembed.project.state import NOISE_NAME, State
from bioembed.project.store import clip_ids
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.opening import open_clips
from bioembed.tables.screening import without_short

_PROBES = 3


class ProjectSounds(ProjectEdits):
    def __init__(self, folder: Path, overrides: Overrides, resources: Resources) -> None:
        super().__init__(folder)
        self._overrides, self._resources = overrides, resources
        self._loaded: tuple[object, StoredEmbedder] | None = None

    def add_box(
        self,
        recording: str | os.PathLike[str],
        onset_s: float,
        offset_s: float,
        type: str = NOISE_NAME,
    ) -> str:
        """Add an interval of one of `recordings()` or of any audio file, and return its id.

        It takes its individual, site and channel from the nearest clip of that recording.
        """
        path = Path(os.path.abspath(recording))
        neighbours = self.clips(self.ids_in(path))
        clip = Clip(path=path, name=path.name)
        if neighbours:
            clip = like_neighbour(min(neighbours, key=lambda c: abs(c.onset_s - onset_s)).clip)
        item, unit = self._embedded_one(replace(clip, onset_s=onset_s, offset_s=offset_s))
        with self._editing() as state:
            state, id_, place = self._with_box(state, item, unit)
            state.numbers[place] = number_for(state, type)
            state.confirmed[place] = state.numbers[place] != UNSORTED
            self._record("add", f"Added a clip to {path.name}", state)
        return id_

    def resize(self, id: str, onset_s: float, offset_s: float) -> str:
        """Give a clip other times, and embed it again. It is another sound, so it has a new id."""
        (old,) = self.clips([id])
        item, unit = self._embedded_one(replace(old.clip, onset_s=onset_s, offset_s=offset_s))
        if item.audio.key == old.audio.key:
            return id
        with self._editing() as state:
            (before,) = self._places([id])
            state, id_, place = self._with_box(state, item, unit)
            state.numbers[place], state.numbers[before] = state.numbers[before], DELETED
            state.confirmed[place], state.confirmed[before] = state.confirmed[before], False
            self._record("resize", f"Resized a clip of {old.clip.path.name}", state)
        return id_

    def embed(self, clips: Iterable[Clip]) -> Array:
        """Vectors of unit length for any clips, as the project would give them. None is added."""
        items, skipped = open_clips(list(clips))
        _, unit, unusable = self._embed(items)
        for first in (*skipped, *unusable):
            raise InputError(f"Cannot use {first.id}: {first.reason}. Choose another sound.")
        return unit

    def missing_recordings(self) -> list[Path]:
        with self._store.reading():
            paths = dict.fromkeys(each.path for each in self._store.recordings())
        return [Path(path) for path in paths if not os.path.isfile(path)]

    def relocate(self, audio: str | os.PathLike[str]) -> int:
        """Point at the recordings below `audio`, known by their content. Returns how many are."""
        root = Path(os.path.abspath(Path(audio).expanduser()))
        if not root.exists():
            raise InputError(f"{root} does not exist. Give the folder of the recordings.")
        with self._store.reading():
            before = list(self._store.recordings())
        after = found_below(before, root, self.folder)
        self._keep_recordings(lambda now: [*after, *now[len(after) :]])
        return sum(
            Path(each.path).is_relative_to(root) and os.path.isfile(each.path) for each in after
        )

    def embed_again(self) -> None:
        """Renew every vector with the embedder as it is now. Types and edits stay as they are."""
        with self._store.reading() as state:
            revision, present = self._store.revision, state.numbers != DELETED
            items = self._store.items(range(len(present)))
        self._check_audio(items)
        embedder = self._new_embedder()
        try:
            _, unit, skipped = embedder.embed(items)
        finally:
            embedder.close()
        for first in skipped:
            raise InputError(f"Cannot embed {first.id}: {first.reason}. Restore its recording.")
        with self._editing():
            self._check_revision(revision)
            about = {**self._store.about, **embedder.model.describe()}
            self._store.put_meta(about=about, dimensions=unit.shape[1])
            self._store.put_vectors(range(len(unit)), unit)
            self._store.new_edition()

    def _check_audio(self, items: Sequence[Item]) -> None:
        opened, skipped = open_clips([item.clip for item in items])
        changed = [
            Skipped(old.clip.id, "its file has changed")
            for old, new in zip(items, () if skipped else opened, strict=False)
            if old.audio.sha256 != new.audio.sha256
        ]
        if lost := [*skipped, *changed]:
            raise InputError(
                f"The audio of {counted(len(lost), 'clip')} is not where it was, the first being "
                f"{lost[0].id} ({lost[0].reason}). `bioembed project relocate` finds it again."
            )

    def _follow_moves(self) -> None:
        """Record where the audio is, if the project has been moved along with it."""
        with self._store.reading():
            if self._store.meta("home") == os.path.abspath(self.folder):
                return
        with suppress(BioembedError):  # a read-only project finds its audio anew each time
            self._keep_recordings(lambda now: [self._from_here(each) for each in now])

    def _from_here(self, recording: Recording) -> Recording:
        if not os.path.isfile(recording.path):
            return recording
        return replace(
            recording, relative=seen_at(recording, Path(recording.path), self.folder).relative
        )

    def _keep_recordings(self, changed: Callable[[list[Recording]], list[Recording]]) -> None:
        with self._store.writing():
            stored = schema.read_recordings(self._store.database)
            recordings = changed(self._store.recordings())
            self._store.put_meta(home=os.path.abspath(self.folder))
            if moved := {n: each for n, each in enumerate(recordings) if each != stored[n]}:
                self._store.put_recordings(moved)
                self._store.new_edition()

    def _embed(self, items: Sequence[Item]) -> tuple[list[Item], Array, list[Skipped]]:
        about = self.about
        key = [about[name] for name in ("embedder", "code", "options", "weights", "species")]
        if self._loaded is None or self._loaded[0] != key:
            embedder = self._new_embedder()
            if not embedder.is_as_recorded(about):
                with self._store.reading():
                    places = np.linspace(0, len(self._store.ids) - 1, _PROBES).astype(int).tolist()
                    probes, stored = self._store.items(places), self._store.vectors()[places]
                embedder.check_against(probes, stored, self.folder)
            self._loaded = key, embedder
        items, short = without_short(items, self.species)
        usable, unit, unusable = self._loaded[1].embed(items)
        return usable, unit, [*short, *unusable]

    def _new_embedder(self) -> StoredEmbedder:
        with self._store.reading():
            files = self._store.model_files()
        request = stored_request(self.about, self._overrides)
        return StoredEmbedder(request, self.species, files, self._resources)

    def _embedded_one(self, clip: Clip) -> tuple[Item, Array]:
        items, skipped = open_clips([replace(clip, origin="")])
        items, unit, unusable = self._embed(items)
        for first in (*skipped, *unusable):
            raise InputError(f"Cannot use {first.id}: {first.reason}. Choose another interval.")
        return items[0], unit

    def _with_box(self, state: State, item: Item, unit: Array) -> tuple[State, str, int]:
        (id_,) = clip_ids([item])
        state, (place,) = self._stored(state, [id_], [item], unit)
        if state.numbers[place] != DELETED:
            raise InputError(f"That interval is the clip {id_} already. Choose other times.")
        return state, id_, place

    def _stored(
        self, state: State, ids: Sequence[str], items: Sequence[Item], unit: Array
    ) -> tuple[State, list[int]]:
        """Store those that are new, and return a state with room for them, and everyone's place."""
        store = self._store
        new = [index for index, id_ in enumerate(ids) if id_ not in store.places]
        if new:
            store.append([ids[n] for n in new], [items[n] for n in new], unit[new])
        return state.copy(len(store.ids)), [store.places[id_] for id_ in ids]


def like_neighbour(neighbour: Clip) -> Clip:
    """What a new box shares with another of its recording."""
    return replace(neighbour, band_hz=None, label=None, event=None, extra={}, origin="")
