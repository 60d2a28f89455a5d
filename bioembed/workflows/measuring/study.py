"""All that `measure` can find out, each part computed when it is first needed."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from bioembed._util.text import counted
from bioembed._util.threads import one_thread_each
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.core.species import Species
from bioembed.inference.between import Between
from bioembed.inference.grouping import Grouping, grouping_of
from bioembed.repertoire.acoustics import MEASURES, Acoustics, chosen_species, measure_clip
from bioembed.repertoire.captures import Captures
from bioembed.repertoire.comparisons import Comparisons, compare_groups
from bioembed.repertoire.geography import Geography, geography_of
from bioembed.repertoire.sequences import Sequences, sequences_of
from bioembed.repertoire.songs import songs_in
from bioembed.repertoire.subject import Subject
from bioembed.report import measure_methods as methods
from bioembed.report.methods import Methods
from bioembed.report.plates import Plates, plan_plates
from bioembed.structure.alignment import cross_correlation, warped
from bioembed.structure.inside import Inside, look_inside
from bioembed.structure.rhythm import note_measures, note_table, song_table
from bioembed.structure.stereotypy import Pair, stereotypy_table
from bioembed.workflows.measuring.groups import between_groups
from bioembed.workflows.measuring.individuals import captures_of
from bioembed.workflows.measuring.sounds import lost_audio, of_each_clip

NOT_ASKED = "not asked for"


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The arguments of `measure`."""

    bout_gap_s: float | None
    min_songs: int
    coordinates: Path | None
    acoustics: bool
    by: str | None
    within: str | None
    identity: str
    occasion: str | None
    seed: int
    threads: int


@dataclass(frozen=True, eq=False)
class Study:
    """Each part that is computed adds to the `notes`, and to the `steps` of the methods."""

    subject: Subject
    choices: Choices
    notes: list[str] = field(default_factory=list)
    steps: list[Methods] = field(default_factory=list)

    def has(self, part: str) -> bool:
        """Whether that part has been computed."""
        return part in vars(self)

    @cached_property
    def comparisons(self) -> Comparisons:
        choices = self.choices
        pairs = compare_groups(
            self.subject, min_songs=choices.min_songs, coordinates=choices.coordinates
        )
        self.notes.extend(pairs.notes)
        self.steps.extend(methods.of_comparisons(pairs, self.subject.unit))
        return pairs

    @cached_property
    def geography(self) -> Geography:
        found = geography_of(self.comparisons, songs_in(self.subject.clips), self.choices.seed)
        self.notes.extend(found.notes)
        self.steps.extend(methods.of_geography(found, self.comparisons.distance_unit))
        return found

    @cached_property
    def sequences(self) -> Sequences:
        subject = self.subject
        gaps = {"gap_s": self.choices.bout_gap_s, "least_gap_s": subject.species["song_gap_s"]}
        found = sequences_of(subject.clips, subject.names, **gaps)
        self.notes.extend(found.notes(subject.unit))
        self.steps.extend(methods.of_sequences(found, subject.unit, typed=subject.typed))
        return found

    @cached_property
    def acoustics(self) -> pd.DataFrame:
        """A row for each clip that is not rejected: its measures, or the `problem` that it has."""
        kept, species = self.subject.kept, chosen_species(self.subject.species)
        rows, problems = of_each_clip(
            lambda audio: measure_clip(audio, species),
            kept,
            self._unheard,
            "Measuring clips",
            self.choices.threads,
        )
        table = pd.DataFrame(list(rows.values()), list(rows), Acoustics._fields, float).reindex(
            kept.index
        )
        table.insert(0, "duration_s", np.array([audio.duration_s for audio in kept["audio"]]))
        self._tell_of(problems, "Only the duration is given for")
        self.steps.extend(methods.of_acoustics(table["window_s"], named=species is not None))
        return table.assign(problem=pd.Series(problems, dtype=object))

    @cached_property
    def insides(self) -> dict[int, Inside]:
        subject, species = self.subject, chosen_species(self.subject.species)
        band = (species.fmin_hz, species.fmax_hz) if species else None

        def look(audio: Audio) -> Inside:
            return look_inside(audio, audio.band_hz or band, one_note=subject.unit == "note")

        if not self.choices.acoustics:
            return {}
        with one_thread_each():
            found, problems = of_each_clip(
                look, subject.kept, self._unheard, "Finding notes", self.choices.threads
            )
        self._tell_of(problems, "There are no notes or contours for")
        if empty := [index for index, inside in found.items() if not len(inside.notes)]:
            self._tell_of(
                {empty[0]: "none was heard", **dict.fromkeys(empty[1:], "")},
                "No note is listed for",
            )
        self.steps.extend(methods.of_structure(subject.unit) if found else ())
        return found

    @cached_property
    def song_notes(self) -> pd.DataFrame:
        """Where each clip is a note, a bout is a song, and a note in none is a song by itself."""
        clips = self.subject.clips
        starts = pd.Series(
            [audio.start / audio.sample_rate for audio in clips["audio"]], clips.index, float
        )
        songs = clips.index.to_series()
        if self.subject.unit == "note":
            songs = self.sequences.steps["bout"].reindex(clips.index).fillna(songs + len(clips) + 1)
        measures = {index: note_measures(inside) for index, inside in self.insides.items()}
        return note_table(measures, starts, songs.astype(int))

    @cached_property
    def songs(self) -> pd.DataFrame:
        spelt = self.subject.unit == "note" and self.subject.typed
        return song_table(self.song_notes, self.subject.clips["cluster"] if spelt else None)

    @cached_property
    def renditions(self) -> pd.DataFrame:
        """One clip of each song."""
        kept = self.subject.kept
        own = kept[kept["cluster"] == kept["song_cluster"]].drop_duplicates("song")
        return self.subject.who(own.index).assign(recording=own["recording"])

    @cached_property
    def stereotypy(self) -> pd.DataFrame:
        subject, species = self.subject, Species(**self.subject.species)
        audios = subject.clips["audio"]
        assert subject.vectors is not None

        def check(pair: Pair) -> tuple[float, float]:
            if not all(index in self.insides for index in pair):
                return math.nan, math.nan
            warping, correlation = warped(*(self.insides[index] for index in pair)), math.nan
            with suppress(UnusableAudio):
                correlation = cross_correlation(audios[pair[0]], audios[pair[1]], species)
            return warping.cents if warping else math.nan, correlation

        table = stereotypy_table(self.renditions, subject.vectors, check, self.choices.seed)
        self.steps.extend(methods.of_stereotypy(table))
        return table

    @cached_property
    def grouping(self) -> Grouping:
        assert self.choices.by is not None
        return grouping_of(self.subject.kept, self.choices.by, self.choices.within)

    @cached_property
    def between(self) -> Between:
        measures = self.acoustics[["duration_s", *MEASURES]].join(self.songs)
        found = between_groups(
            self.subject, self.grouping, measures, self.renditions.index, self.choices.seed
        )
        self.notes.extend(self.grouping.notes)
        self.steps.extend(methods.of_groups(found))
        return found

    @cached_property
    def captures(self) -> Captures | None:
        subject, choices, by_type = self.subject, self.choices, self.choices.identity == "type"
        found = captures_of(
            subject, by_type=by_type, occasion=choices.occasion, min_songs=choices.min_songs
        )
        if (choices.occasion or by_type or subject.assigned) and not (found and found.heard.size):
            self.notes.append(
                "No capture history: it needs individuals, and an --occasion or a column 'date' "
                "that is written as 2024-05-31."
            )
        self.notes.extend(
            methods.capture_notes(found, subject.unit, by_type=by_type) if found else ()
        )
        return found

    @cached_property
    def plates(self) -> Plates:
        subject = self.subject
        typical = subject.found.typical if subject.found else None
        shown = (
            subject.kept
            if typical is None or self.has("_lost")
            else subject.clips.loc[[n for each in typical for n in each]]
        )
        lost = self._lost if self.has("_lost") else lost_audio(shown)
        if unshown := sum(all(index in lost for index in each) for each in typical or ()):
            self.notes.append(
                f"The plates lack {counted(unshown, 'type')} whose typical clips have no audio."
            )
        return plan_plates(subject, lost)

    @cached_property
    def _lost(self) -> dict[int, str]:
        return lost_audio(self.subject.kept)

    @property
    def _unheard(self) -> dict[int, str]:
        return (
            self._lost
            if self.choices.acoustics
            else dict.fromkeys(self.subject.kept.index, NOT_ASKED)
        )

    def closing_notes(self) -> list[str]:
        moved = "Some audio has moved or changed. `bioembed project relocate` finds it again."
        return [*self.notes, *[moved] * bool(self.has("_lost") and self._lost)]

    def _tell_of(self, problems: dict[int, str], opening: str) -> None:
        """A clip is named by its id, since its path would show the user's disk."""
        if failed := [index for index, problem in problems.items() if problem != NOT_ASKED]:
            first = self.subject.clips["clip_id"][failed[0]]
            self.notes.append(
                f"{opening} {counted(len(failed), 'clip')}, the first being {first}: "
                f"{problems[failed[0]]}."
            )
