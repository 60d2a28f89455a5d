"""The map: a point for every clip, and the columns that colour and filter them."""

from bioembed.clustering.sampling import spread_over
from bioembed.report.maps import QuickMap
from bioembed.review.columns import Column, columns_of
from bioembed.review.session import ReviewSession
from bioembed.review.walls import Json

_LANDMARKS = 2000


def points(session: ReviewSession) -> Json:
    project = session.project
    with project.unchanging():
        ids, unit, codes = project.ids(), project.vectors(), project.type_codes()
    seed = project.about["seed"]
    # It is laid out once, so that no point moves when a box is added or a type is changed.
    layout = session.cached(
        "map", unit.shape[1], lambda: QuickMap(unit[spread_over(codes, _LANDMARKS, seed)], seed)
    )
    x, y = (
        session.cached("points", ids, lambda: layout.place(unit)).astype(float).round(2).T.tolist()
    )
    return {"ids": ids, "version": _version(ids), "x": x, "y": y}


def types(session: ReviewSession) -> Json:
    project = session.project
    with project.unchanging():
        return {
            "version": _version(project.ids()),
            "values": [each.name for each in project.types()],
            "codes": project.type_codes().tolist(),
        }


def column_names(session: ReviewSession) -> Json:
    return {"names": list(_columns(session, session.project.ids()))}


def column(session: ReviewSession, name: str) -> Json:
    ids = session.project.ids()
    found = _columns(session, ids)[name]
    return {"values": found.values, "codes": found.codes.tolist(), "ranges": found.ranges}


def _columns(session: ReviewSession, ids: list[str]) -> dict[str, Column]:
    return session.cached("columns", ids, lambda: columns_of(session.project, ids))


def _version(ids: list[str]) -> str:
    """It tells the page whether the points that it holds are still the project's clips."""
    return str(hash(tuple(ids)))
