"""Songs in their order in time, cut into bouts, and which type follows which."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bioembed._util.text import counted
from bioembed.clustering.labels import NOISE
from bioembed.repertoire.songs import NO_SONG, type_names, whereabouts
from bioembed.segmentation.gaps import bout_gap

# The gaps within one song can form two heaps of their own, as a Bengalese finch's do.
SHORTEST_PAUSE_S = 0.5


@dataclass(frozen=True, kw_only=True, eq=False)
class Sequences:
    """Each bout is one individual's, in one recording.

    steps: a row for each song in a bout, indexed as its clip is. `previous` is the type of the
        song before if a transition leads here, and `gap_s` the silence since that song.
    gap_s: a longer silence ends a bout. None if the `bout` column decided throughout.
    from_column: the bouts that the `bout` column gave.
    unordered: the songs in no bout, as they are alone in their files.
    """

    steps: pd.DataFrame
    gap_s: float | None
    gap_measured: bool
    from_column: int
    unordered: int

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """`probability` is that of `to`, given that something follows `from`."""
        pairs = self.steps.rename(columns={"previous": "from", "type": "to"}).dropna(subset="from")
        counts = pairs.groupby(["individual", "from", "to"], dropna=False).size()
        table = counts.reset_index(name="count")
        leaving = table.groupby(["individual", "from"], dropna=False)["count"].transform("sum")
        return table.assign(probability=table["count"] / leaving)

    def entropy_table(self) -> pd.DataFrame:
        rows = []
        for individual, steps in self.steps.groupby("individual", dropna=False):
            types, before = (steps[name].cat.codes.to_numpy(int) for name in ("type", "previous"))
            sung, pairs = types[types != NOISE], np.c_[before, types][before != NOISE]
            repeats = np.mean(pairs[:, 0] == pairs[:, 1]) if len(pairs) else math.nan
            # The doubt about the next type when the present one is known: H(from, to) - H(from).
            bits = _bits(sung), abs(_bits(pairs) - _bits(pairs[:, 0]))
            rows.append(
                (individual, steps["bout"].nunique(), len(sung), len(pairs), *bits, repeats)
            )
        scores = "type_entropy_bits", "transition_entropy_bits", "repeat_share"
        return pd.DataFrame(rows, columns=["individual", "bouts", "songs", "transitions", *scores])

    def bout_table(self) -> pd.DataFrame:
        steps = self.steps.assign(name=self.steps["type"].astype(object).fillna("?"))
        table = steps.groupby("bout", as_index=False).agg(
            individual=("individual", "first"),
            songs=("position", "size"),
            types=("type", "nunique"),
            path=("path", "first"),
            onset_s=("onset_s", "first"),
            offset_s=("offset_s", "last"),
            sequence=("name", " > ".join),
        )
        return table[["individual", *table.columns.drop("individual")]]

    def notes(self, noun: str) -> list[str]:
        notes = []
        if self.unordered:
            notes.append(
                f"Left {counted(self.unordered, noun)} out of the sequences: a clip that is "
                "alone in its file has no order in time. Give clips as intervals of whole "
                "recordings."
            )
        if self.from_column:
            notes.append(f"The column bout gave {counted(self.from_column, 'bout')}.")
        if self.gap_s is not None:
            how = "as measured from the gaps; --bout-gap sets it" if self.gap_measured else "as set"
            notes.append(f"A silence of over {self.gap_s:g} s ends a bout ({how}).")
        if self.steps["individual"].isna().any():
            notes.append(
                "In sequences, a recording's clips with no individual are taken to be one singer's."
            )
        return notes


def sequences_of(
    clips: pd.DataFrame, names: tuple[str, ...], *, gap_s: float | None, least_gap_s: float
) -> Sequences:
    """`clips` have songs and a `clip_id`. With no `gap_s`, the `bout` column decides, or else a
    measured gap of at least `least_gap_s`."""
    heard = _tracks(clips)
    heard["bout"] = heard["bout"].fillna("") if gap_s is None else ""
    before = heard.groupby("track")[["start", "stop", "bout", "breaks", "song_cluster"]].shift()
    gaps = heard["start"] - before["stop"]
    open_gaps = gaps[(heard["bout"] == "") & (before["bout"] == "")]
    limit = None
    if len(open_gaps):
        limit = gap_s or bout_gap(open_gaps.to_numpy(), max(least_gap_s, SHORTEST_PAUSE_S))
    begins = (heard["bout"] != before["bout"]) | (open_gaps > (limit or 0)).reindex(
        heard.index, fill_value=False
    )
    # Clips that mostly overlap are two voices, or one sound twice.
    at_once = heard["start"] < (before["start"] + before["stop"]) / 2
    unbroken = heard["breaks"] == before["breaks"]
    follows = ~begins & ~at_once & unbroken & (heard["song_cluster"] != NOISE)
    bouts = begins.cumsum()
    steps = {
        "individual": heard["individual"],
        "bout": bouts,
        "position": bouts.groupby(bouts).cumcount() + 1,
        "type": type_names(heard["song_cluster"], names),
        "previous": type_names(before["song_cluster"].where(follows, NOISE), names),
        "gap_s": gaps.where(~begins),
        "clip_id": heard["clip_id"],
    }
    return Sequences(
        steps=pd.DataFrame(steps, heard.index).join(whereabouts(heard)),
        gap_s=limit,
        gap_measured=gap_s is None,
        from_column=int((begins & (heard["bout"] != "")).sum()),
        unordered=int(clips["song"].max() + 1 if len(clips) else 0) - len(heard),
    )


def _tracks(clips: pd.DataFrame) -> pd.DataFrame:
    """Each individual's songs in each recording, in order. The fullest recording of a song gets it.

    `breaks` rises at every clip that may hide a song: one that is rejected, or counted elsewhere.
    """
    audios = clips["audio"]
    rows = clips.assign(
        file=whereabouts(clips)["path"],
        start=np.array([a.start / a.sample_rate for a in audios]),
        stop=np.array([a.stop / a.sample_rate for a in audios]),
    )
    rows = rows[rows.duplicated("file", keep=False)]
    rows["track"] = rows.groupby(["file", "individual"], dropna=False, sort=False).ngroup()
    rows = rows.sort_values(["track", "start"], kind="stable")
    sung = rows[rows["song"] != NO_SONG]
    sizes = sung.groupby("track")["song"].transform("nunique")
    fullest = sung.iloc[np.argsort(-sizes.to_numpy(), kind="stable")].drop_duplicates("song")
    owner = fullest.set_index("song")["track"].reindex(rows["song"]).to_numpy()
    own = rows["track"] == owner
    return rows.assign(breaks=(~own).cumsum())[own].drop_duplicates("song")


def _bits(observed: np.ndarray) -> float:
    if not len(observed):
        return math.nan
    shares = np.unique(observed, axis=0, return_counts=True)[1] / len(observed)
    return float(shares @ np.log2(1 / shares))
