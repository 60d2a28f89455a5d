"""The clips of a wall."""

import os
from collections import Counter

from bioembed.project.reading import Order
from bioembed.project.state import NOISE_NAME, REJECTED_NAME
from bioembed.review.columns import Filter, facts_of, shown_ids
from bioembed.review.session import Json, ReviewSession

_FIRST_PAGE = 48


def wall(
    session: ReviewSession,
    order: Order,
    only: Filter | None = None,
    type: str | None = None,
    added: bool = False,
    ids: list[str] | None = None,
) -> Json:
    """Every id in order, so that a selection can reach past what has been scrolled to.

    A rejected clip is on no wall but that of `rejected`, so that no move takes it back unawares.
    """
    project = session.project
    with project.unchanging():
        if ids is not None or added:
            rejected = set(project.ids(REJECTED_NAME))
            listed = project.added_later(order) if ids is None else project.present(ids)
            ids = [id for id in listed if id not in rejected]
        elif type in (NOISE_NAME, REJECTED_NAME, *(each.name for each in project.types())):
            ids = project.ids(type, order=order)
        else:  # another tab has just renamed it, and this one is about to learn so
            ids = []
        if (among := shown_ids(session, only)) is not None:
            ids = [id for id in ids if id in among]
        return {"ids": ids, **clips(session, ids[:_FIRST_PAGE])}


def home(session: ReviewSession, ids: list[str]) -> Json:
    """The type that most of these clips now have, by which the page follows a rename or a merge."""
    project = session.project
    with project.unchanging():
        types = Counter(each.type for each in project.clips(project.present(ids)))
    return {"type": types.most_common(1)[0][0] if types else None}


def clips(session: ReviewSession, ids: list[str]) -> Json:
    """Those that have been deleted in the meantime are left out."""
    project = session.project
    with project.unchanging():
        ids = project.present(ids)
        found = zip(project.clips(ids), project.confidence(ids).tolist(), strict=True)
        described = [
            {
                "id": each.id,
                "type": each.type,
                "confirmed": each.confirmed,
                "rejected": each.rejected,
                "confidence": round(confidence, 2),
                "file": each.clip.member or each.clip.path.name,
                "onset": each.onset_s,
                "seconds": each.audio.duration_s,
                "facts": facts_of(each.clip),
                "missing": not os.path.isfile(each.audio.path),
            }
            for each, confidence in found
        ]
    return {"clips": described}
