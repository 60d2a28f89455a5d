"""Clips as songs. The clips of one event are one song, heard on several microphones."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed.clustering.labels import NOISE, Labels
from bioembed.tables.cells import TEXT
from bioembed.tables.manifest_frame import interval_of

NO_SONG = -1
_WHERE = {"path": object, "onset_s": float, "offset_s": float}


def with_songs(
    table: pd.DataFrame, clusters: Labels, rejected: NDArray[np.bool_] | None = None
) -> pd.DataFrame:
    """The clip table with `cluster`, `song` and `song_cluster`. A rejected clip has `NO_SONG`.

    A song is of the type that most of its clips have. It is noise only if all of them are.
    """
    clips = table.reset_index(drop=True).assign(cluster=clusters)
    kept = clips if rejected is None else clips[~rejected]
    # Each individual may count its own events from 1.
    alone = pd.Series(kept.index, kept.index).where(kept["event"].isna())
    same = kept.groupby(["individual", "event", alone], dropna=False, sort=False)
    clips["song"] = same.ngroup().reindex(clips.index, fill_value=NO_SONG)
    typed = clips[(clips["song"] != NO_SONG) & (clips["cluster"] != NOISE)]
    votes = typed.groupby(["song", "cluster"], sort=False).size().reset_index(name="clips")
    won = votes.sort_values("clips", ascending=False, kind="stable").drop_duplicates("song")
    by_song = won.set_index("song")["cluster"]
    return clips.assign(song_cluster=by_song.reindex(clips["song"], fill_value=NOISE).to_numpy())


def songs_in(clips: pd.DataFrame) -> pd.DataFrame:
    """A row for each song, by its number: its first clip's, with the song's own `cluster`."""
    first = clips[clips["song"] != NO_SONG].drop_duplicates("song").set_index("song")
    return first.assign(cluster=first["song_cluster"])


def type_names(clusters: pd.Series, names: tuple[str, ...]) -> "pd.Categorical[Any]":
    """They sort as the project lists them, and noise is missing."""
    return pd.Categorical.from_codes(
        np.asarray(clusters, dtype=np.intp), pd.Index(names, dtype=TEXT)
    )


def whereabouts(clips: pd.DataFrame) -> pd.DataFrame:
    """Each clip's file, and its times as that plays."""
    rows = [(str(a.path / (a.member or "")), *interval_of(a)) for a in clips["audio"]]
    return pd.DataFrame(rows, clips.index, list(_WHERE), object).astype(_WHERE)


def usage_table(songs: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    typed = songs.assign(type=type_names(songs["cluster"], names)).dropna(subset="type")
    counts = typed.groupby(["individual", "site", "type"], dropna=False).size()
    return counts.reset_index(name="songs")
