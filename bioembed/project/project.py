"""`Project`: all that can be read from a project or done to it. Other modules do the work."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.catalogue.assigning import Assignment, By, NewClips
from bioembed.catalogue.search import LeaveOut
from bioembed.clustering.labels import NOISE, Labels
from bioembed.clustering.protocol import Clusterer
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.errors import BioembedError
from bioembed.project import (
    answers,
    assignment,
    edits,
    exports,
    facts,
    importing,
    new_clips,
    reading,
    regrouping,
    relocation,
    score_check,
)
from bioembed.project.blind_checks import BlindChecks
from bioembed.project.creation import NewProject
from bioembed.project.embedder import Overrides, ProjectEmbedder
from bioembed.project.log import Edit, history, reviewer_name, step
from bioembed.project.migration import migrate
from bioembed.project.reading import Order, ProjectClip, ProjectType
from bioembed.project.recordings import (
    ListedRecording,
    in_recording,
    recording_list,
    whole_recording,
)
from bioembed.project.schema import DELETED, UNSORTED
from bioembed.project.search import Match, Query, search
from bioembed.project.state import NOISE_NAME
from bioembed.project.store import Store
from bioembed.project.summary import present_clusters
from bioembed.questions.queue import Choice, Question, Queue
from bioembed.repertoire.clusters import About, Clusters, dataset_of
from bioembed.tables.cells import TEXT
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.dataset import Dataset

log = logging.getLogger("bioembed")


class Project:
    """An open project, as `open_project` returns it. Types go by name and clips by id.

    An edit is on disk when it returns, and it returns None if it would change nothing. The exported
    files follow at `export()` and at `close()`. Threads may share a project, several programs may
    have it open at once, and every call sees the latest edit by anyone.

    blind: the blind checks, by which a second person's agreement with the types is measured.
    """

    def __init__(
        self,
        folder: Path,
        exporter: exports.Exporter,
        overrides: Overrides,
        resources: Resources,
        from_tables: NewProject | None = None,
    ) -> None:
        self.folder, self._exporter = folder, exporter
        self._store = store = Store(folder)
        self._embedder = ProjectEmbedder(store, overrides, resources)
        self._told_behind: tuple[str, bool] | None = None  # opening and closing both try
        self.blind = BlindChecks(store)
        try:
            if from_tables is not None:
                migrate(store, self._embedder, from_tables)
            relocation.follow_moves(store)
            exports.adopt_types_table(store)
            with store.reading():  # so that the first search is as quick as the next
                store.vectors()
                store.recordings()
        except BaseException:
            self.release()
            raise

    # Reading

    @property
    def revision(self) -> int:
        """A number that rises with every change, an undo too."""
        with self._store.reading():
            return self._store.revision

    @property
    def about(self) -> About:
        """The embedder, the species and the settings of `cluster`."""
        with self._store.reading():
            return self._store.about

    @property
    def reviewer(self) -> str:
        """Whose name goes into the edits that are made through this object. It can be set."""
        return reviewer_name(self._store.reviewer)

    @reviewer.setter
    def reviewer(self, name: str) -> None:
        self._store.reviewer = reviewer_name(name)

    @property
    def species(self) -> Species:
        """The profile with which its clips are heard."""
        return Species(**self.about["species"])

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """Inside, every call sees the same revision. Others' edits wait, so keep it brief."""
        with self._store.reading():
            yield

    def score_sample(self) -> score_check.ScoreSample | None:
        """Clips from all over a detector's scores, and the precision that their verdicts show."""
        return score_check.sample_of_scores(self._store)

    def accept(self, id: str) -> None:
        """Record that a clip of that sample is the animal. `reject` says that it is not."""
        score_check.accept(self._store, id)

    def present(self, ids: Iterable[str]) -> list[str]:
        """Those of `ids` that are clips of the project now."""
        with self._store.reading() as state:
            places = self._store.places
            return [id for id in ids if id in places and state.numbers[places[id]] != DELETED]

    def types(self) -> list[ProjectType]:
        """In the order in which they were made."""
        with self._store.reading() as state:
            return reading.types(state)

    def type_codes(self) -> Labels:
        """For each of `ids()`, its type's place in `types()`, -1 for noise or -2 if rejected."""
        with self._store.reading() as state:
            numbers = np.where(state.numbers < 0, state.numbers, state.clusters())
            return np.compress(numbers != DELETED, numbers)

    def ids(self, type: str | None = None, *, order: Order = "input") -> list[str]:
        """The clips of a type, of `"noise"`, of `"rejected"`, or by default all of these.

        `doubt` puts the least sure first, and confirmed clips last. `typicality` puts the nearest
        to the type's centre first. `time` goes by recording, then by onset.
        """
        with self._store.reading() as state:
            return self._ids(reading.of_type(state, type), order)

    def ids_in(self, recording: Path) -> list[str]:
        """The clips of one of `recordings()`, by onset."""
        with self._store.reading():
            return self.present(self._ids(in_recording(self._store, recording), "time"))

    def added_later(self, order: Order = "input") -> list[str]:
        """The clips that `assign` added, and boxes that were drawn or resized."""
        with self._store.reading():
            return self._ids(reading.added_later(self._store), order)

    def clips(self, ids: Iterable[str] | None = None) -> list[ProjectClip]:
        """By default all of them, in the input's order. For a page, give a slice of `ids()`."""
        with self._store.reading():
            return reading.clips(self._store, self._store.places_of(ids))

    def audio_of(self, id: str) -> Audio:
        """Where a clip's samples are, even if it has been deleted."""
        with self._store.reading():
            place = self._store.places.get(id)
            places = self._store.places_of([id]) if place is None else np.array([place])
            return self._store.items(places)[0].audio

    def facts(self) -> pd.DataFrame:
        """For each of `ids()`, the cells of its row, its file's name and its duration, as text."""
        return facts.facts(self._store)

    def vectors(self, ids: Iterable[str] | None = None) -> Array:
        """A read-only row of unit length for each clip, in the order of `clips(ids)`."""
        with self._store.reading():
            return self._store.vectors_of(ids)

    def confidence(self, ids: Iterable[str] | None = None) -> Array:
        """1 at the centre of a clip's type, and 0 where another type is as near, or for noise."""
        with self._store.reading():
            return reading.type_centres(self._store).confidence(self._store.places_of(ids))

    def runners_up(self, ids: Iterable[str] | None = None) -> list[str | None]:
        """For each clip, the nearest type that is not its own."""
        with self._store.reading() as state:
            nearest, _ = reading.type_centres(self._store).rivals(self._store.places_of(ids))
            names = state.names()
            return [None if each == NOISE else names[each] for each in nearest.tolist()]

    def centres(self) -> Array:
        """The mean vector of each type, in the order of `types()`."""
        with self._store.reading():
            return reading.type_centres(self._store).means

    def recordings(self) -> list[Path]:
        """The files that hold the clips. For a member of an archive, its name follows the path."""
        return list(dict.fromkeys(Path(each.path) for each in self.recording_list() if each.clips))

    def recording_list(self) -> list[ListedRecording]:
        """The same files and those with no clips, each with a short name."""
        with self._store.reading():
            return recording_list(self._store)

    def whole_recording(self, id: str) -> tuple[Clip, str]:
        """By a clip's id or one of `recording_list()`: all of that file, and its SHA-256."""
        with self._store.reading():
            return whole_recording(self._store, id)

    def missing_recordings(self) -> list[Path]:
        """The files that are not where the project last saw them."""
        with self._store.reading():
            used = np.unique(np.take(self._store.recording_numbers, self._store.places_of(None)))
            paths = dict.fromkeys(self._store.recordings()[number].path for number in used)
        return [Path(path) for path in paths if not os.path.isfile(path)]

    def history(self) -> list[Edit]:
        """Oldest first. Those that are undone come last, and go when a new edit is made."""
        with self._store.reading():
            return history(self._store)

    def clusters(self) -> Clusters:
        """The present state in the form that `cluster` returns, with the repertoires."""
        return present_clusters(self._store)[0]

    def to_frame(self) -> pd.DataFrame:
        """The rows of `clusters.csv`, but a clip with no type has a missing `cluster`."""
        return self.clusters().to_frame()

    def dataset(self) -> Dataset:
        """The clips that are not rejected, each labelled with its type. No file is opened."""
        with self._store.reading() as state:
            places = np.flatnonzero(state.numbers >= UNSORTED)
            labels = np.array([*state.names(), None], dtype=object)[state.clusters()[places]]
            table = self._store.table(places).assign(label=pd.Series(labels, dtype=TEXT))
            return replace(dataset_of(table, self._store.about), labels="shared")

    # Editing

    @contextmanager
    def at_revision(self, revision: int) -> Iterator[None]:
        """Inside, the first edit raises `StaleError` unless the project is still at `revision`."""
        with self._store.expecting(revision):
            yield

    def rename(self, type: str, name: str) -> Edit | None:
        """Give a type another name."""
        return edits.rename(self._store, type, name)

    def set_note(self, type: str, note: str) -> Edit | None:
        """Describe a type."""
        return edits.set_note(self._store, type, note)

    def merge(self, types: Iterable[str], into: str | None = None) -> Edit | None:
        """`into` is one of them, another type or a new name. By default it is the first."""
        return edits.merge(self._store, types, into)

    def move(self, ids: Iterable[str], to: str, *, confirm: bool | None = True) -> Edit | None:
        """`to` is a type, a new name, or `"noise"` for a vocalization of no type.

        confirm: None leaves each clip as confirmed as it was.
        """
        return edits.move(self._store, ids, to, confirm)

    def reject(self, ids: Iterable[str]) -> Edit | None:
        """Mark clips as not vocalizations. `move` takes them back."""
        return edits.reject(self._store, ids)

    def confirm(self, ids: Iterable[str], *, confirmed: bool = True) -> Edit | None:
        """Say that clips are in the right place, or take that back. `ids(type)` is a whole type."""
        return edits.confirm(self._store, ids, confirmed)

    def delete(self, ids: Iterable[str]) -> Edit | None:
        """Take clips out of the project and its exports. Their recordings are not touched."""
        return edits.delete(self._store, ids)

    def preview_split(
        self, type: str, parts: int | None = None, *, among: Iterable[str] | None = None
    ) -> list[list[str]]:
        """The ids of each part, largest part first and each with its most typical clips first.

        Without `parts` the clusterer chooses their number, and cuts in two if it sees only one.
        `among` limits it to some clips, here and in questions and searches.
        """
        return regrouping.preview_split(self._store, type, parts, among)

    def split(self, type: str, parts: int | Sequence[Iterable[str]] | None = None) -> Edit | None:
        """`parts` is their number, or their ids as `preview_split` gives them.

        The first part keeps the name `A`, and the others become `A_1`, `A_2` and so on.
        """
        if parts is None or isinstance(parts, int):
            parts = self.preview_split(type, parts)
        return edits.split(self._store, type, parts)

    def recluster(
        self, merge: float | None = None, clustering: Clusterer | None = None
    ) -> Edit | None:
        """Cluster the machine's own guesses again.

        Clips that a person has placed stay, as do types that were named, noted, merged or split.
        """
        return regrouping.recluster(self._store, merge, clustering)

    @property
    def has_hierarchy(self) -> bool:
        """Whether a cut is instant. If not, it takes as long as `recluster`."""
        with self._store.reading():
            return self._store.hierarchy() is not None

    def preview_cut(self, merge: float) -> int:
        """How many types `cut(merge)` would leave."""
        with self._store.reading():
            return len(regrouping.state_after_cut(self._store, merge).types)

    def moved_by_cut(self, merge: float) -> list[str]:
        """The clips to which `cut(merge)` would give another type."""
        with self._store.reading() as state:
            after = regrouping.state_after_cut(self._store, merge)
            return self._store.ids_at(np.flatnonzero(after.numbers != state.numbers))

    def cut(self, merge: float) -> Edit | None:
        """Make the machine's own guesses coarser (above 1) or finer (below 1) than at first."""
        return regrouping.cut(self._store, merge)

    def add_box(
        self,
        recording: str | os.PathLike[str],
        onset_s: float,
        offset_s: float,
        type: str = NOISE_NAME,
    ) -> str:
        """Add an interval of one of `recordings()` or of any audio file, and return its id.

        It takes its individual, site, channel, bout, date and place from the nearest clip of that
        recording, and any other column in which that recording's clips agree.
        """
        path = Path(os.path.abspath(recording))
        return new_clips.add_box(self._store, self._embedder, path, onset_s, offset_s, type)

    def resize(self, id: str, onset_s: float, offset_s: float) -> str:
        """Give a clip other times, and embed it again. It is another sound, so it has a new id."""
        return new_clips.resize(self._store, self._embedder, id, onset_s, offset_s)

    def undo(self) -> Edit | None:
        """Returns the edit that was undone, or None if there is none."""
        return step(self._store, forwards=False)

    def redo(self) -> Edit | None:
        """Make the edit again that was last undone."""
        return step(self._store, forwards=True)

    # Questions

    def queue(self, among: Iterable[str] | None = None) -> Queue:
        """All that could be asked now."""
        return answers.queue_of(self._store, among)

    def next_question(self, among: Iterable[str] | None = None) -> Question | None:
        """The one whose answer is expected to improve the types most, or None if none is left."""
        return self.queue(among).best()

    def answer(self, question: Question, choice: Choice, *, merges: bool = True) -> Edit:
        """`choice` is a place in `question.options`, or a word:

        `new`: none of them, but a type of its own. `mixed`: the clips are not all one type.
        `reject`: they are not vocalizations. `skip`: not sure.

        Every answer is an edit that can be undone. It raises `StaleError` if the project has
        changed since the question was asked.

        merges: if false, only `question.ids` are moved, as befits a question `among` some clips.
        """
        return answers.answer(self._store, question, choice, merges)

    # Other sounds

    def embed(self, clips: Iterable[Clip]) -> Array:
        """Vectors of unit length for any clips, as the project would give them. None is added."""
        return self._embedder.embed_all(clips, "Choose another sound.")[1]

    def similar(
        self,
        query: Query,
        top: int = 20,
        *,
        leave_out: Collection[LeaveOut] = (),
        among: Iterable[str] | None = None,
    ) -> list[Match]:
        """The nearest clips that are not rejected, best first.

        query: an audio file, with `#onset-offset` in seconds if wanted; a `Clip`; a clip's id; or
            a type's name.
        leave_out: any of `recording`, `individual` and `type`, to skip the query's own. A recording
            includes other files with the same `event`, or the same value in a column `recording`.
        """
        return search(self._store, self._embedder, query, top, leave_out, among)[1]

    def search(
        self, query: Query, top: int, leave_out: Collection[LeaveOut]
    ) -> tuple[Item | None, list[Match]]:
        """The query's own sound, if it has one, and what `similar` returns."""
        return search(self._store, self._embedder, query, top, leave_out, None)

    def assigned(self, new: NewClips, by: By, threshold: float) -> Assignment:
        """For `assign`: the names that this project's clips give the new ones."""
        return assignment.assigned(self._store, self._embedder, new, by, threshold)

    def new_clips(self, data: Dataset) -> tuple[NewClips, list[Skipped]]:
        """For `assign`: the usable clips of `data` with their vectors, and the others."""
        return assignment.new_clips(self._store, self._embedder, data.table)

    def add_assigned(self, new: NewClips, types: Assignment, source: str) -> int:
        """For `assign`: take clips in, unconfirmed, and return how many were not there before.

        Each candidate group becomes a type. A sound that the project has, or that a person has
        deleted from it, is left out, even if its box has moved or its file has been converted.
        """
        return assignment.add_assigned(self._store, self._embedder, new, types, source)

    # Files

    def relocate(self, audio: str | os.PathLike[str]) -> int:
        """Point at the recordings below `audio`, known by their content. Returns how many are."""
        return relocation.relocate(self._store, Path(audio))

    def embed_again(self) -> None:
        """Renew every vector with the embedder's newest model. Types and edits stay as they are."""
        self._embedder.renew_vectors()

    @property
    def exported(self) -> bool:
        """Whether `clusters.csv` and the other exports show the latest edit."""
        return exports.is_exported(self._store)

    def export(self, *, report: bool | None = None) -> None:
        """Write `clusters.csv` and the other files anew. Edits can go on meanwhile.

        report: whether to write `report.html`, which takes longest. The default is as `cluster`
            was told. Without it, an earlier report stays.
        """
        exports.export(self._store, self._exporter, report)

    def export_tables(self) -> None:
        """Bring all exports but the report up to date. That follows at `close()`."""
        if not self.exported:
            exports.export(self._store, self._exporter, False, last=not self.about["report"])

    def import_table(
        self, table: str | os.PathLike[str] | None = None, *, overrule: bool = False
    ) -> list[Edit]:
        """Take in a corrected `clusters.csv`, `types.csv`, Raven table, Audacity track or folder.

        Only what was changed since the table's export counts. By default, each export in the
        project's folder that has been edited becomes one edit, and a copy is kept in `imported/`.

        overrule: let the table win where a person has decided otherwise in the project. Without
            it, such rows are left out and listed in a warning.
        """
        path = None if table is None else Path(table).expanduser()
        return importing.import_table(self._store, self._embedder, path, overrule)

    def catch_up(self, *, report: bool | None = None) -> None:
        """Export if the files are behind, or an export was cut short. A failure is a warning."""
        try:
            if exports.is_due(self._store):
                self.export(report=report)
        except (BioembedError, OSError) as error:
            if self._told_behind == (state := (str(error), self._store.has_written)):
                return
            self._told_behind = state
            log.log(
                logging.WARNING if self._store.has_written else logging.INFO,
                "The edits are saved, but the exported files do not show them yet. %s "
                "Then run `bioembed project export`.",
                error if isinstance(error, BioembedError) else f"{error.strerror}: put that right.",
            )

    def close(self, *, report: bool | None = None) -> None:
        """Bring the exports up to date, and let go of the file."""
        try:
            if self._store.is_open:
                self.catch_up(report=report)
        finally:
            self.release()

    def release(self) -> None:
        """Close it with no export."""
        self._store.close()
        self._embedder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ids(self, places: Labels, order: Order) -> list[str]:
        return self._store.ids_at(reading.ordered(self._store, places, order))
