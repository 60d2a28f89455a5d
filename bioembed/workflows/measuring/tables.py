"""The tables of `measure`. Each is long: a row is one observation, and a blank cell is unknown."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bioembed.errors import unknown_name
from bioembed.repertoire.accumulation import repertoire_frames
from bioembed.repertoire.acoustics import MEASURES
from bioembed.repertoire.agreement import agreement_tables
from bioembed.repertoire.captures import Captures
from bioembed.repertoire.songs import songs_in, usage_table, whereabouts
from bioembed.structure.rhythm import PITCH
from bioembed.workflows.measuring.study import Study

Rows = pd.DataFrame | Iterable[pd.DataFrame]

TYPES, VECTORS, GROUPS = "types", "vectors", "groups"
_DECIMALS = 6
_CLIPS_AT_ONCE = 500


@dataclass(frozen=True)
class Table:
    """`make` gives None where the table does not apply. `{}` in the title is the clips' unit.

    needs: `TYPES` and `VECTORS`, which data may lack, and `GROUPS`, which come from --by.
    """

    name: str
    title: str
    make: Callable[[Study], Rows | None]
    needs: tuple[str, ...] = ()

    def rows(self, study: Study) -> Rows | None:
        made = self.make(study)
        if not isinstance(made, pd.DataFrame):
            return made
        return study.subject.with_data(_rounded(made)) if "clip_id" in made else _rounded(made)


def tables_named(names: str | Iterable[str]) -> list[Table]:
    """Parted by commas or spaces, in any case, with or without `.csv`."""
    words = (
        (names if isinstance(names, str) else ",".join(names)).replace(",", " ").casefold().split()
    )
    wanted = {word.removesuffix(".csv").replace("-", "_") for word in words} or {""}
    for name in wanted - {table.name for table in TABLES}:
        raise unknown_name("table", name, [table.name for table in TABLES])
    return [table for table in TABLES if table.name in wanted]


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Times are as fine as is needed to find the same samples again."""
    floats = table.select_dtypes(float).columns.drop(["onset_s", "offset_s"], errors="ignore")
    return table.round(dict.fromkeys(floats, _DECIMALS))


def _of_repertoires(name: str) -> Callable[[Study], Rows | None]:
    def make(study: Study) -> Rows | None:
        found = study.subject.found
        return repertoire_frames(found.repertoires)[f"{name}.csv"] if found else None

    return make


def _of_agreement(name: str) -> Callable[[Study], Rows | None]:
    def make(study: Study) -> Rows | None:
        checks = study.subject.found.agreements if study.subject.found else ()
        table = next(
            (each for file, _, each in agreement_tables(checks) if file == f"{name}.csv"), None
        )
        return None if table is None else [table]

    return make


def _clip_measures(study: Study) -> pd.DataFrame:
    index = study.acoustics.index
    return pd.concat(
        [study.subject.who(index), whereabouts(study.subject.clips.loc[index]), study.acoustics],
        axis=1,
    )


def _type_measures(study: Study) -> pd.DataFrame:
    members = _clip_measures(study).groupby("type", observed=False)
    sung = songs_in(study.subject.clips)["cluster"].to_numpy()
    sizes = {
        "clips": members.size(),
        "songs": np.bincount(sung + 1, minlength=len(study.subject.names) + 1)[1:],
        "individuals": members["individual"].nunique(),
    }
    return pd.DataFrame(sizes).join(members[["duration_s", *MEASURES]].median()).reset_index()


def _song_notes(study: Study) -> Iterator[pd.DataFrame]:
    subject, every = study.subject, study.song_notes
    pitch = ["peak_freq_hz", *PITCH, "pitch_slope_hz_per_s"]
    for first in range(0, max(len(every), 1), 20 * _CLIPS_AT_ONCE):
        notes = every.iloc[first : first + 20 * _CLIPS_AT_ONCE]
        clips = subject.clips.loc[notes.index]
        speed = np.array([audio.expansion for audio in clips["audio"]])
        table = subject.who(notes.index).assign(
            note=notes["note"].to_numpy(),
            path=whereabouts(clips)["path"].to_numpy(),
            onset_s=(notes["start"] * speed).round(7).to_numpy(),
            offset_s=(notes["stop"] * speed).round(7).to_numpy(),
            **{
                name: notes[name].to_numpy()
                for name in ("duration_s", "gap_s", "interval_s", "interval_ratio")
            },
            **{name: notes[name].round(2).to_numpy() for name in (*pitch, "voiced")},
        )
        yield subject.with_data(_rounded(table))


def _contours(study: Study) -> Iterator[pd.DataFrame]:
    clips, indices = study.subject.clips, list(study.insides)
    for first in range(0, max(len(indices), 1), _CLIPS_AT_ONCE):
        some = indices[first : first + _CLIPS_AT_ONCE]
        pairs = [
            (study.insides[n], audio) for n, audio in zip(some, clips["audio"][some], strict=True)
        ]
        times = [(inside.seconds + a.start / a.sample_rate) * a.expansion for inside, a in pairs]
        codes = np.repeat(np.arange(len(some)), [len(each) for each in times])
        yield pd.DataFrame(
            {
                "clip_id": pd.Categorical.from_codes(codes, pd.Index(clips["clip_id"][some])),
                "time_s": np.concatenate([[], *times]).round(_DECIMALS),
                "pitch_hz": np.concatenate([[], *(inside.pitch_hz for inside, _ in pairs)]).round(
                    2
                ),
            }
        )


def _songs(study: Study) -> pd.DataFrame:
    """A song that is a bout of notes goes by its first, and is spelt by their types."""
    subject, songs, notes = study.subject, study.songs, study.song_notes
    table = pd.concat(
        [subject.who(songs.index), whereabouts(subject.clips.loc[songs.index])], axis=1
    )
    if subject.unit == "note":
        last = (
            whereabouts(subject.clips.loc[notes.index])["offset_s"]
            .groupby(notes["song"].to_numpy())
            .max()
        )
        names = (
            subject.who(notes.index)["type"]
            .astype(object)
            .fillna("?")
            .groupby(notes["song"].to_numpy())
        )
        table = table.assign(offset_s=last.to_numpy()).drop(columns="type")
        if subject.typed:
            table["sequence"] = names.agg(" > ".join).to_numpy()
    return table.join(songs.astype({"phrase_notes": "Int64", "phrase_repeats": "Int64"}))


def _on_plates(study: Study) -> pd.DataFrame:
    pages = enumerate(study.plates.pages, 1)
    plate_of = {clip: number for number, page in pages for clip in page if clip is not None}
    shown = study.subject.who(pd.Index(list(plate_of), dtype=int)).assign(
        plate=list(plate_of.values())
    )
    return shown[["plate", "type", "individual", "clip_id"]]


def _precision(study: Study) -> pd.DataFrame | None:
    curve = study.subject.precision
    return curve if curve is not None and len(curve) else None


def _of_captures(
    make: Callable[..., pd.DataFrame], *, dated: bool = True
) -> Callable[[Study], Rows | None]:
    def table(study: Study) -> Rows | None:
        found = study.captures
        return make(found) if found and (not dated or found.heard.size) else None

    return table


_BOTH = TYPES, VECTORS
TABLES = (
    Table("repertoire", "Repertoire sizes", _of_repertoires("repertoire"), _BOTH),
    Table("accumulation", "Types against {}s", _of_repertoires("accumulation"), _BOTH),
    Table(
        "usage",
        "Who sings what",
        lambda s: usage_table(songs_in(s.subject.clips), s.subject.names),
        (TYPES,),
    ),
    Table(
        "sharing",
        "Sharing between individuals",
        lambda s: s.comparisons.sharing_table("individual"),
        (TYPES,),
    ),
    Table(
        "site_sharing",
        "Sharing between sites",
        lambda s: s.comparisons.sharing_table("site"),
        (TYPES,),
    ),
    Table(
        "mantel", "Mantel tests against distance", lambda s: s.geography.mantel_table(), (VECTORS,)
    ),
    Table(
        "same_site",
        "Pairs from one site against the others",
        lambda s: s.geography.same_site_table(),
        (VECTORS,),
    ),
    Table(
        "similarity",
        "Similarity between types and between individuals",
        lambda s: s.comparisons.cosine_table(),
        (VECTORS,),
    ),
    Table(
        "dendrogram", "The dendrograms' leaves", lambda s: s.comparisons.leaf_table(), (VECTORS,)
    ),
    Table("sequences", "The {}s of each bout, in order", lambda s: s.sequences.steps),
    Table(
        "bouts",
        "Bouts",
        lambda s: (
            s.sequences.bout_table()
            if s.subject.typed
            else s.sequences.bout_table().drop(columns=["types", "sequence"])
        ),
    ),
    Table("transitions", "Transitions", lambda s: s.sequences.transitions, (TYPES,)),
    Table("entropy", "Entropy of sequences", lambda s: s.sequences.entropy_table(), (TYPES,)),
    Table("acoustics", "Each clip's acoustic measures", _clip_measures),
    Table("types", "Each type's size and median measures", _type_measures, (TYPES,)),
    Table("song_notes", "Each note's times and pitch", _song_notes),
    Table("contours", "The pitch through time", _contours),
    Table("songs", "Notes, tempo, rhythm and trills", _songs),
    Table("stereotypy", "How alike the renditions of a type are", lambda s: s.stereotypy, _BOTH),
    Table("groups", "Tests between the groups", lambda s: s.between.tests, (GROUPS, VECTORS)),
    Table("group_means", "Each group's means", lambda s: s.between.mean_table(), (GROUPS,)),
    Table(
        "group_differences",
        "Differences between the groups",
        lambda s: s.between.difference_table(),
        (GROUPS,),
    ),
    Table(
        "group_units",
        "The means that were compared",
        lambda s: s.between.cell_table,
        (GROUPS, VECTORS),
    ),
    Table(
        "individuals",
        "The number of individuals heard",
        _of_captures(Captures.count_table, dated=False),
        (VECTORS,),
    ),
    Table("captures", "Capture histories", _of_captures(Captures.history_table)),
    Table("occasions", "The occasions of those histories", _of_captures(Captures.occasion_table)),
    Table("precision", "The detector's precision, from a reviewer's sample", _precision),
    Table("agreement", "Agreement between reviewers", _of_agreement("agreement")),
    Table("confusions", "The types that reviewers confused", _of_agreement("confusions")),
    Table("blind_names", "The names given in blind checks", _of_agreement("blind_names")),
    Table("plates", "The clips on the plates", _on_plates, (VECTORS,)),
)
