"""DataFrames and lists of paths as data, and `to_frame()`."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed.tables.cells import restored, texts_of, type_of
from support import rows_of, write_manifest

COUNT = 12


@pytest.fixture
def frame(choir):
    days = pd.date_range("2024-05-01 05:30", periods=COUNT, freq="D")
    own = {
        "id": np.arange(COUNT),
        "mass_g": np.linspace(-1.25, 19.1, COUNT),
        "gain": np.linspace(0, 1, COUNT, dtype=np.float32),
        "eggs": pd.array([None, *range(COUNT - 1)], dtype="Int64"),
        "paired": [True, False] * (COUNT // 2),
        "date": days,
        "utc": days.tz_localize("Europe/London"),
        "waited": pd.to_timedelta(np.arange(COUNT) / 8, unit="s").as_unit("us"),
        "age": pd.Categorical(["young", "old", None] * (COUNT // 3), ["young", "old"], True),
        "ring code": ["007", "7", " =1+1"] * (COUNT // 3),
        "recording": ["1", "2"] * (COUNT // 2),
    }
    return pd.DataFrame(rows_of(choir)[:COUNT])[["path", "individual", "label"]].assign(**own)


def test_own_columns_keep_their_values_and_types(frame):
    own = list(frame.columns[3:])
    for made in (bioembed.load_data(frame), bioembed.embed(frame, "mel-stats")):
        pd.testing.assert_frame_equal(made.to_frame()[own], frame[own], check_dtype=False)
        assert list(map(str, made.to_frame()[own].dtypes)) == list(map(str, frame[own].dtypes))
    assert made.to_frame()["clip_id"].tolist() == list(made.ids)
    np.testing.assert_array_equal(made.to_frame().filter(regex=r"^e\d+$"), made.vectors)


def test_a_frame_a_list_and_a_file_give_the_same_clips(frame):
    frame.to_csv("m.csv", index=False)
    keys = [item.audio.key for item in bioembed.load_data("m.csv").items]
    paths = frame["path"]
    again = bioembed.load_data(frame).to_frame()
    for data in (frame, list(paths), paths, map(Path, paths), frame.set_index("path"), again):
        assert [item.audio.key for item in bioembed.load_data(data).items] == keys
    assert len(bioembed.load_data(["m.csv", paths[0]]).clips) == COUNT + 1


def test_a_frame_has_other_tools_headings_and_pandas_missing_values(frame):
    table = pd.DataFrame(
        {"File": frame["path"][:2], "Bird": [7, None], "Start": [0.125, 0], "End": [0.25, 0.3]}
    )
    clips = bioembed.load_data(table).clips
    assert [(c.individual, c.onset_s, c.offset_s) for c in clips] == [
        ("7", 0.125, 0.25),
        (None, 0, 0.3),
    ]


def test_a_files_columns_get_the_type_of_their_cells_and_keep_their_text(choir):
    own = {"n": ["3", "NA"], "mass": ["1.50", "-2"], "ring2": ["007", "8"], "ok": ["TRUE", "false"]}
    rows = [
        {"path": row["path"], **{name: cells[n] for name, cells in own.items()}}
        for n, row in enumerate(rows_of(choir)[:2])
    ]
    data = bioembed.load_data(write_manifest(Path("m.csv"), rows))
    found = data.to_frame()
    assert list(map(str, found[list(own)].dtypes)) == ["Int64", "float64", "str", "bool"]
    assert found.loc[0, list(own)].tolist() == [3, 1.5, "007", True]
    assert data.clips[0].extra == {name: cells[0] for name, cells in own.items()}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"who": ["a"]}), "no 'path' column"),
        (pd.DataFrame({"path": []}), "holds no clips"),
        (pd.DataFrame([["a.wav", 1, 2]], columns=["path", "n", "n"]), "two columns called 'n'"),
        (pd.DataFrame({"path": ["a.wav"], "onset_s": ["soon"]}, index=[9]), "row 9: onset_s"),
        (["absent.wav"], "file not found"),
        ([], "holds no clips"),
        ([np.zeros(9)], "holds a ndarray"),
        (7, "holds a int"),
    ],
)
def test_bad_data_is_named(data, message):
    with pytest.raises(bioembed.InputError, match=message):
        bioembed.load_data(data)


def test_results_are_the_table_that_bench_writes(choir):
    results = bioembed.bench(
        pd.DataFrame(rows_of(choir)), ["random"], tasks="retrieval", out="r", report=False
    )
    frame, written = results.to_frame(), pd.read_csv("r/results.csv")
    assert list(frame) == list(written)
    assert frame[results.main][0] == results["random"].metrics[results.main].value
    assert written[results.main][0] == pytest.approx(frame[results.main][0])


@given(
    st.sampled_from(
        [
            (st.floats(), "float64"),
            (st.none() | st.integers(-(2**63), 2**63 - 1), "Int64"),
            (st.none() | st.booleans(), "boolean"),
            (st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2100, 1, 1)), "datetime64[us]"),
            (st.dates(), "object"),
            (st.integers(0, 3), "category"),
        ]
    ).flatmap(lambda kind: st.lists(kind[0], min_size=1).map(lambda v: pd.Series(v, dtype=kind[1])))
)
def test_a_column_is_restored_from_its_text(column):
    pd.testing.assert_series_equal(
        restored(texts_of(column), type_of(column)), column, check_exact=True
    )


def test_pythons_own_values_and_bins_pass_through_a_project(frame):
    own = {
        "day": frame["date"].dt.date,
        "clock": frame["date"].dt.time,
        "price": [Decimal("1.10")] * COUNT,
        "bin": pd.cut(frame["mass_g"], 3),
        "hertz": np.linspace(1000, 5000, COUNT, dtype=np.float32),
    }
    frame = frame.assign(**own)
    bioembed.cluster(frame, "mel-stats", keep_labels=True, out="p", report=False)
    with Path("p/clusters.csv").open("a") as table:
        table.write("\n")
    with bioembed.open_project("p") as project:
        assert project.import_table() == []
        pd.testing.assert_frame_equal(project.to_frame()[[*own]], frame[[*own]])


def test_columns_of_the_users_are_not_taken_for_an_exports(frame):
    own = {"confidence": 0.5, "checked": "yes", "reviewer": "Ann", "clip_id": "k1"}
    data = bioembed.load_data(frame[["path"]].assign(cluster="unknown", **own))
    assert data.to_frame().loc[0, [*own]].to_dict() == own
