"""Vectors that were made elsewhere find their clips, or the error says why not."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed.core.resources import Resources
from bioembed.embedding.compute import compute_vectors
from bioembed.embedding.given import given_spec
from bioembed.embedding.model import build_model
from bioembed.embedding.request import single_request
from support import RATE, write_manifest, write_song

NAMES = [f"{bird}/{take}.wav" for bird in ("ash", "björk") for take in range(3)]
ROWS = np.arange(18, dtype=np.float32).reshape(6, 3) / 4 - 1
SHUFFLED = [4, 2, 0, 5, 1, 3]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("given")
    for seed, name in enumerate(NAMES):
        write_song(folder / name, 2000 + 200 * seed, seed)
    soundfile.write(folder / "silent.wav", np.zeros(RATE), RATE)
    return folder


@pytest.fixture(scope="module")
def data(folder):
    rows = [{"path": name, "id": 70 + row} for row, name in enumerate(NAMES)]
    return bioembed.load_data(write_manifest(folder / "manifest.csv", rows))


def served(vectors, data):
    model = build_model(single_request(given_spec(vectors, data), None), data.species, "cpu")
    return compute_vectors([model], data.items, Resources()).rows("custom")


def frame(**columns):
    return pd.DataFrame(columns).join(pd.DataFrame(ROWS).add_prefix("dim_")).iloc[SHUFFLED]


@pytest.mark.parametrize("suffix", ["npz", "csv", "parquet"])
def test_what_embed_writes_is_matched_by_id(data, suffix):
    made = bioembed.embed(data.with_items(data.items[::-1]), "mel-stats", out=f"v.{suffix}")
    for vectors in (f"v.{suffix}", made, made.to_frame()):
        assert np.array_equal(served(vectors, data), made.vectors[::-1])


@pytest.mark.parametrize(
    "vectors",
    [
        ROWS,
        ROWS.astype(np.float16).tolist(),
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS, NAMES).iloc[SHUFFLED],
        pd.DataFrame(ROWS, columns=["pitch", "length", "slope"]).assign(label=1),
        pd.DataFrame({"file": NAMES, "embedding": list(ROWS)}).iloc[SHUFFLED],
        frame(id=range(70, 76), year=2020),
        frame(sound=NAMES).iloc[:, ::-1],
        frame(path=["D:\\field\\" + name.replace("/", "\\") for name in NAMES]),
        frame(path=NAMES, onset_s=0.0, offset_s=0.5),
    ],
)
def test_tables_and_arrays(data, vectors):
    assert np.array_equal(served(vectors, data), ROWS)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("v.npy", lambda path: np.save(path, ROWS.astype(float))),
        ("v.npz", lambda path: np.savez(path, X=ROWS[::-1], paths=NAMES[::-1])),
        ("v.txt", lambda path: np.savetxt(path, ROWS)),
        ("v.csv", lambda path: np.savetxt(path, ROWS, delimiter=",")),
        ("v.csv", pd.DataFrame(ROWS).to_csv),
        ("v.csv", pd.DataFrame(ROWS, NAMES).iloc[SHUFFLED].to_csv),
        ("v.csv", lambda path: frame(id=NAMES).to_csv(path, header=False, index=False)),
        ("v.csv", lambda path: frame(id=NAMES).to_csv(path, sep=";", decimal=",", encoding="1252")),
        ("v.parquet", frame(id=NAMES).to_parquet),
    ],
)
def test_files_of_other_programs(data, name, save):
    save(name)
    assert np.array_equal(served(name, data), ROWS)


@given(st.lists(st.sampled_from(["used", "used", "gone", "unsure", "silent"]), max_size=5))
def test_order_holds_whichever_rows_are_left_out(folder, fates):
    fates = [*fates, "used"]
    names = {"gone": "gone.wav", "silent": "silent.wav"}
    table = pd.DataFrame(
        {
            "path": [folder / names.get(fate, NAMES[row]) for row, fate in enumerate(fates)],
            "confidence": [0.1 if fate == "unsure" else 0.9 for fate in fates],
        }
    )
    data, fate = bioembed.load_data(table, min_confidence=0.5), np.array(fates)
    rows = np.where((fate == "used")[:, None], ROWS[: len(fates)], np.nan)
    for listed in (fates, ["used", "silent"], ["used"]):
        assert np.array_equal(served(rows[np.isin(fate, listed)], data), rows[fate == "used"])


def test_intervals_of_one_recording_keep_apart(folder):
    onsets = np.arange(6) * 0.07
    table = pd.DataFrame({"path": folder / NAMES[0], "start": onsets, "end": onsets + 0.1})
    vectors = frame(filename=NAMES[0], start=onsets + 4e-4, end=onsets + 0.1)
    assert np.array_equal(served(vectors, bioembed.load_data(table)), ROWS)


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        (ROWS[:5], "5 rows, and .* lists 6 clips"),
        (ROWS[:, 0], r"shape \(6,\)"),
        (np.where(ROWS == 0, np.inf, ROWS), r"1 clip, the first in row 2 \(ash/1.wav\)"),
        (frame(id=NAMES)[1:], "no row for 1 of the 6 clips .* 'björk/1.wav'"),
        (frame(id=NAMES).iloc[[*range(6), 0]], "2 rows for the clip björk/1.wav: rows 1, 7"),
        (frame(id=[f"other/{n}.wav" for n in range(6)]), "no row for 6 .* 'other/4.wav'"),
        (frame(id=[name[-5:] for name in NAMES])[:3], "no row for 6"),
        (frame(id=NAMES).astype({"dim_1": object}).replace(0, "lost"), "missing, NaN"),
        ("nowhere.npy", "is not a file"),
    ],
)
def test_a_bad_row_is_an_error(data, vectors, message):
    with pytest.raises(bioembed.InputError, match=message):
        given_spec(vectors, data)


def test_no_pickle_is_loaded(data):
    np.save("v.npy", ROWS.astype(object))
    with pytest.raises(bioembed.InputError, match="Python objects"):
        given_spec("v.npy", data)
