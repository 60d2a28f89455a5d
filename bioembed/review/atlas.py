"""The map: a point for every clip, and the columns that colour and filter them."""

from bioembed.clustering.sampling import spread_over
from bioembed.project.columns import Column, columns_of, type_codes
from bioembed.report.maps import QuickMap
from bioembed.review.desk import Desk
from bioembed.review.walls import Json

_LANDMARKS = 2000


def points(desk: Desk) -> Json:
    project = desk.project
    with project.unchanging():
        ids, unit, codes = project.ids(), project.vectors(), type_codes(project)
    seed = project.about["seed"]
    # It is laid out once, so that no point moves when a box is added or a type is changed.
    layout = desk.kept(
        "map", unit.shape[1], lambda: QuickMap(unit[spread_over(codes, _LANDMARKS, seed)], seed)
    )
    x, y = desk.kept("points", ids, lambda: layout.place(unit)).astype(float).round(2).T.tolist()
    return {"ids": ids, "version": _version(ids), "x": x, "y": y}


def types(desk: Desk) -> Json:
    project = desk.project
    with project.unchanging():
        return {
            "version": _version(project.ids()),
            "values": [each.name for each in project.types()],
            "codes": type_codes(project).tolist(),
        }


def column_names(desk: Desk) -> Json:
    return {"names": list(_columns(desk, desk.project.ids()))}


def column(desk: Desk, name: str) -> Json:
    ids = desk.project.ids()
    found = _columns(desk, ids)[name]
    return {"values": found.values, "codes": found.codes.tolist(), "ranges": found.ranges}


def _columns(desk: Desk, ids: list[str]) -> dict[str, Column]:
    return desk.kept("columns", ids, lambda: columns_of(desk.project, ids))


def _version(ids: list[str]) -> str:
    """It tells the page whether the points that it holds are still the project's clips."""
    return str(hash(tuple(ids)))
