"""How many types each individual has, and whether more recording would find more."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed._util.text import counted
from bioembed.clustering.labels import NOISE, Labels
from bioembed.repertoire.richness import chao1, expected_types, least_coverage
from bioembed.repertoire.songs import NO_SONG, songs_in, with_songs

FEWEST_SONGS = 10
# The reasons to withhold an estimate.
TOO_FEW = f"under {FEWEST_SONGS} songs"
ONE_TYPE = "one unconfirmed type in all"
MOSTLY_NOISE = "mostly noise"
UNCHECKED = "rests on unchecked songs"
_NOTES = {
    TOO_FEW: f"Coverage and estimated size are withheld for {{}} of {TOO_FEW}.",
    ONE_TYPE: "Coverage and estimated size are withheld for {}: there is one type in all, as "
    "there would be for plain background. Listen to it, and confirm it if it is a vocalization.",
    MOSTLY_NOISE: "The estimated size is withheld for {} in which most songs are noise. Give them "
    "types, or reject them.",
    UNCHECKED: "The estimated size is withheld for {} in which it would rest on a few unchecked "
    "songs: those of no type, or of a type heard once. Give them types, confirm or reject them.",
}
# Chao1 grows with the square of the types heard once. Unchecked ones may multiply it by this.
_MOST_FROM_UNCHECKED = 1.5
_POINTS_ON_A_CURVE = 60


@dataclass(frozen=True, kw_only=True)
class Repertoire:
    """One individual's types. `individual` is None for the clips that name none.

    songs: its clustered clips, with those of one `event` counted once.
    noise: its other songs, which are in no cluster. A clusterer cannot tell a type that was heard
        once from a poor copy of a known one, and leaves both here.
    coverage: the Good-Turing chance that its next song is of a type already heard. Each song
        that is noise counts as a type of its own. `coverage_low` is its 95% lower bound.
    curve: (songs, the mean number of types among that many of its songs, drawn at random).
    estimated_types: Chao1, again with each song that is noise as a type of its own. The 95%
        interval spans both readings: for `estimated_low`, none of them is a new type.
    withheld: why the estimates that are NaN would mean nothing.
    """

    individual: str | None
    clips: int
    songs: int
    noise: int
    types: int
    types_heard_once: int
    coverage: float
    curve: tuple[tuple[int, float], ...]
    coverage_low: float = math.nan
    estimated_types: float = math.nan
    estimated_low: float = math.nan
    estimated_high: float = math.nan
    withheld: str = ""


def repertoires(
    table: pd.DataFrame,
    clusters: Labels,
    *,
    rejected: NDArray[np.bool_] | None = None,
    confirmed: NDArray[np.bool_] | None = None,
) -> tuple[Repertoire, ...]:
    """Rejected clips count for nothing. A person vouches for each that is `confirmed`."""
    clips = with_songs(table[["individual", "event"]], clusters, rejected)
    clips = clips.assign(confirmed=False if confirmed is None else confirmed)
    by_song = clips[clips["song"] != NO_SONG].groupby("song")
    songs = songs_in(clips).assign(clips=by_song.size(), confirmed=by_song["confirmed"].any())
    typed = songs[songs["cluster"] != NOISE]
    # Plain background makes one cluster just as one song does. Only a contrast shows types.
    unproven = typed["cluster"].nunique() == 1 and not typed["confirmed"].any()
    return tuple(
        _repertoire(name if isinstance(name, str) else None, own, unproven)
        for name, own in songs.groupby("individual", dropna=False)
    )


def repertoire_frames(found: Sequence[Repertoire]) -> dict[str, pd.DataFrame]:
    """The tables of sizes and of curves, by the names of their files."""
    columns = [field.name for field in fields(Repertoire) if field.name != "curve"]
    sizes = [[getattr(each, name) for name in columns] for each in found]
    curves = [(each.individual, *point) for each in found for point in each.curve]
    return {
        "repertoire.csv": pd.DataFrame(sizes, columns=columns).round(6),
        "accumulation.csv": pd.DataFrame(curves, columns=["individual", "songs", "types"]).round(6),
    }


def withheld_notes(found: Sequence[Repertoire], noun: str = "song") -> list[str]:
    reasons = Counter(each.withheld for each in found if each.withheld)
    notes = (_NOTES[reason].format(counted(n, "repertoire")) for reason, n in reasons.items())
    return [note.replace("song", noun) for note in notes]


def _repertoire(individual: str | None, sung: pd.DataFrame, unproven: bool) -> Repertoire:
    types = sung["cluster"].to_numpy()
    counts = np.unique(types[types != NOISE], return_counts=True)[1].tolist()
    songs, once = sum(counts), counts.count(1)
    with_noise = counts + [1] * (len(sung) - songs)
    drawn = np.unique(np.geomspace(1, songs, _POINTS_ON_A_CURVE).round()) if songs else ()
    heard = Repertoire(
        individual=individual,
        clips=int(sung["clips"].sum()),
        songs=songs,
        noise=len(sung) - songs,
        types=len(counts),
        types_heard_once=once,
        coverage=(songs - once) / len(sung),
        coverage_low=least_coverage(with_noise),
        curve=tuple((int(count), expected_types(counts, int(count))) for count in drawn),
    )
    if counts and (unproven or len(sung) < FEWEST_SONGS):
        reason = ONE_TYPE if unproven else TOO_FEW
        return replace(heard, coverage=math.nan, coverage_low=math.nan, withheld=reason)
    if heard.noise > songs:
        return replace(heard, withheld=MOSTLY_NOISE)
    estimate, _, high = chao1(with_noise)
    alone = (types == NOISE) | ~sung["cluster"].duplicated(keep=False)
    sure = [count for count in counts if count > 1] + [1] * int(sung["confirmed"][alone].sum())
    if not sure or estimate > _MOST_FROM_UNCHECKED * chao1(sure)[0]:
        return replace(heard, withheld=UNCHECKED)
    _, low, high_without_noise = chao1(counts)
    return replace(
        heard,
        estimated_types=estimate,
        estimated_low=low,
        estimated_high=max(high, high_without_noise),
    )
