"""The map: a point for every clip, and the columns that colour and filter them."""

import numpy as np

from bioembed.clustering.sampling import spread_over
from bioembed.report.quick_map import QuickMap
from bioembed.review.columns import Filter, column_named, shown_flags
from bioembed.review.session import Json, ReviewSession

_LANDMARKS = 1000


def points(session: ReviewSession) -> Json:
    project = session.project
    with project.unchanging():
        ids, unit, codes = session.ids(), project.vectors(), project.type_codes()
    seed, space = project.about["seed"], session.vector_space()
    # It is laid out once, so that no point moves when a box is added or a type is changed.
    layout = session.cached(
        "map", space, lambda: QuickMap(unit[spread_over(codes, _LANDMARKS, seed)], seed)
    )
    placed = session.cached("points", (ids, space), lambda: layout.place(unit))
    x, y = np.rint(1000 * placed).astype(int).T.tolist()  # whole numbers are written faster
    return {"ids": ids, "version": _version(ids), "x": x, "y": y}


def types(session: ReviewSession, only: Filter | None = None) -> Json:
    """`shown` holds places among the points, and is None for all."""
    project = session.project
    with project.unchanging():
        return {
            "version": _version(session.ids()),
            "values": [each.name for each in project.types()],
            "codes": project.type_codes().tolist(),
            "shown": only and np.flatnonzero(shown_flags(session, only)).tolist(),
        }


def column_names(session: ReviewSession) -> Json:
    return {"names": list(session.project.facts())}


def column(session: ReviewSession, name: str, with_codes: bool = True) -> Json:
    found = column_named(session, name)
    codes = found.codes.tolist() if with_codes else None
    return {"values": found.values, "codes": codes, "ranges": found.ranges}


def _version(ids: list[str]) -> str:
    """It tells the page whether the points that it holds are still the project's clips."""
    return str(hash(tuple(ids)))
