"""The columns that colour and filter the map."""

from pathlib import Path

import bioembed
from bioembed.review.columns import column_of
from project_support import ByTurn, make_project, write_season
from support import rows_of, write_manifest


def test_measurements_become_ranges_while_dates_and_rings_stay_names():
    rows = rows_of(write_season(Path("audio").absolute()))
    for n, row in enumerate(rows):
        row |= {"metres": 5 * n, "date": 20240401 + n, "site": n, "note": "wind" * (n == 3)}
    data = bioembed.load_data(write_manifest(Path("m.csv"), rows), species="generic")
    bioembed.cluster(data, "lagcov", clustering=ByTurn(), out="project", report=False)
    with bioembed.open_project("project") as project:
        columns = {name: column_of(name, cells) for name, cells in project.facts().items()}
    assert (len(columns["metres"].values), columns["metres"].ranges) == (7, True)
    assert columns["metres"].codes.tolist() == sorted(columns["metres"].codes)
    assert columns["date"].values[0] == "20240401"
    assert columns["site"].values == [str(n) for n in range(24)]
    assert columns["note"].codes.tolist() == [0 if n == 3 else -1 for n in range(24)]


def test_clips_that_assign_added_are_listed_until_that_is_undone():
    with bioembed.open_project(make_project()) as project:
        before = set(project.ids())
        assert project.added_later() == []
        later = write_season(Path("later"), birds=["green"], songs=3, seed=100)
        bioembed.assign(project, later, add=True)
        assert set(project.added_later("doubt")) == set(project.ids()) - before != set()
        project.undo()
        assert project.added_later() == []
