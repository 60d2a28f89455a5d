"""Who sang each song of a study, and on which occasion."""

import pandas as pd

from bioembed.errors import InputError
from bioembed.repertoire.captures import Captures, NamingError, cross_date_error
from bioembed.repertoire.songs import type_names, whereabouts
from bioembed.repertoire.subject import Subject
from bioembed.tables.groups import categories_of


def captures_of(
    subject: Subject, *, by_type: bool, occasion: str | None, min_songs: int
) -> Captures | None:
    """None if nobody is named."""
    if by_type and (not subject.typed or subject.types_apart):
        raise InputError(
            "--identity type needs types that were sorted with all clips together. Give a project "
            "that `bioembed cluster` made without --per-individual."
        )
    clips = subject.kept.drop_duplicates("song")
    who = (
        type_names(clips["song_cluster"], subject.names)
        if by_type
        else categories_of(clips, "individual")
    )
    songs = clips[["date"]].assign(
        who=who, occasion=_occasions(clips, occasion), file=whereabouts(clips)["path"]
    )
    if songs["who"].isna().all():
        return None
    error = subject.assigned or NamingError()
    if subject.assigned is None and subject.vectors is not None:
        error = cross_date_error(songs, subject.vectors)
    return Captures(
        songs=songs,
        min_songs=min_songs,
        inferred=by_type or subject.assigned is not None,
        error=error,
        count_range=subject.found.count_range if by_type and subject.found else None,
    )


def _occasions(clips: pd.DataFrame, column: str | None) -> pd.Series:
    """Dates that could be read in two ways have no order, and so give none."""
    dates = clips["date"].dropna()
    if column or (len(dates) and dates.str.fullmatch(r"\d{4}-\d\d-\d\d").all()):
        return categories_of(clips, column or "date")
    return pd.Series(None, clips.index, "category")
