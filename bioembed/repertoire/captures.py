"""Which individuals were heard on which occasions, and how many there were."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from bioembed._util.arrays import Array, blocks, unit_rows
from bioembed.inference.design import group_sums


@dataclass(frozen=True)
class NamingError:
    """The shares of known individuals' songs that get a `wrong` name or none, when the songs of
    one `held_out` date or such are named from the others'."""

    held_out: str | None = None
    wrong: float = math.nan
    missed: float = math.nan


@dataclass(frozen=True, kw_only=True, eq=False)
class Captures:
    """songs: for each, `who` sang it if that is known, its `occasion` and its `file`.
    inferred: the names come from the sound, and not from the user.
    count_range: the clusterer's, where types stand for individuals.
    """

    songs: pd.DataFrame
    min_songs: int
    inferred: bool
    error: NamingError
    count_range: tuple[int, int] | None = None

    @cached_property
    def heard(self) -> pd.DataFrame:
        """Individuals by occasions, true for a capture. An occasion with none is kept."""
        counts = self.songs.groupby(["who", "occasion"], observed=False).size().unstack()
        caught = counts >= self.min_songs
        return caught[caught.any(axis=1)]

    def history_table(self) -> pd.DataFrame:
        histories = ["".join(map(str, row)) for row in self.heard.to_numpy(int).tolist()]
        return pd.DataFrame(
            {"ch": histories, "freq": 1, "individual": self.heard.index.astype(object)}
        )

    def mark_text(self) -> str:
        """Program MARK's input, which RMark's `convert.inp` reads."""
        table = self.history_table()
        names = (re.sub(r"[^\w.-]+", "_", name) for name in table["individual"])
        rows = enumerate(zip(names, table["ch"], strict=True), 1)
        return "".join(f"/* {number} {name} */ {history} 1;\n" for number, (name, history) in rows)

    def occasion_table(self) -> pd.DataFrame:
        heard = self.heard
        return pd.DataFrame(
            {
                "position": np.arange(1, heard.shape[1] + 1),
                "occasion": heard.columns.astype(object),
                "songs": self.songs["occasion"].value_counts(sort=False).to_numpy(),
                "individuals": heard.sum().to_numpy(),
                "new": np.diff(heard.cummax(axis=1).sum().to_numpy(int), prepend=0),
            }
        )

    def count_table(self) -> pd.DataFrame:
        """The range runs from the names with more songs than mistakes would give them, up to one
        more individual for each file in which nobody was named."""
        counts = self.songs["who"].value_counts()
        low = high = heard = int((counts > 0).sum())
        if self.inferred:
            mistakes = np.nan_to_num(self.error.wrong) * counts.sum() / max(len(counts), 1)
            several = counts[counts > 1].to_numpy()
            low = int((pdtrc(several - 1, mistakes) < 0.05).sum())
            high += int((self.songs.groupby("file")["who"].count() == 0).sum())
        least, most = self.count_range or (low, high)
        row = {"heard": heard, "low": min(low, least), "high": max(high, most)}
        row |= {"songs": len(self.songs), "unnamed_songs": len(self.songs) - int(counts.sum())}
        return pd.DataFrame([row | vars(self.error)])


def cross_date_error(songs: pd.DataFrame, unit: Array) -> NamingError:
    """Each song gets the name whose mean on the other dates is nearest. `unit` has its rows."""
    known = songs.dropna(subset=["who", "date"])
    who, rows = known["who"].factorize()[0], unit[known.index].astype(float)
    count, outcomes = int(who.max(initial=-1)) + 1, []
    if count < 2:
        return NamingError()
    sums, sizes = group_sums(who[None], rows, count)[0], np.bincount(who)
    for own in known.groupby("date").indices.values():
        elsewhere = sizes > np.bincount(who[own], minlength=count)
        centres = unit_rows(
            (sums - group_sums(who[None, own], rows[own], count)[0]).astype(np.float32)
        )
        tried = np.asarray(own)[elsewhere[who[own]]]
        for some in blocks(len(tried), count):
            nearest = np.where(elsewhere, rows[tried[some]] @ centres.T, -2).argmax(axis=1)
            outcomes += (nearest != who[tried[some]]).tolist()
    return NamingError("date", float(np.mean(outcomes)), 0) if outcomes else NamingError()
