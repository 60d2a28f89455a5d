"""Text on its way into a spreadsheet, and out of a user's file."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bioembed
from bioembed.plugin import write_csv
from support import read_csv, write_song

WESTERN = ["é", "Mésange", "Ñandú", "µ", "5°", "“x”", "Æ", "ß", "€", "ÿ", "ÅÄÖ", "½"]
OTHER = ["シジュウカラ", "Dvořák", "синица", "🐦", "♂", "طائر"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def test_a_formula_is_guarded_and_a_negative_number_is_not():
    numbers = ["-1.3", "-1,3", "-1e-5", "-7", "-.5"]
    formulas = ["-1+1", "-A1", "-", "=1", "+1", "@x", "-1\n=2", "-1e", "-1.3;=2"]
    write_csv(Path("t.csv"), ["cell"], [[text] for text in numbers + formulas])
    cells = [row["cell"] for row in read_csv("t.csv")]
    assert cells == numbers + [f"'{text}" for text in formulas]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@settings(max_examples=8)
@given(data=st.data())
def test_a_table_of_few_letters_is_read_rightly(encoding, data):
    words = st.sampled_from(WESTERN + OTHER * (encoding in UNICODE))
    names = data.draw(st.lists(words, min_size=1, max_size=3))
    rows = [f"{write_song(Path(f'{n}.wav'), seed=n)},{name}" for n, name in enumerate(names)]
    Path("m.csv").write_bytes("\n".join(["path,bird", *rows]).encode(encoding))
    assert [clip.individual for clip in bioembed.load_data("m.csv").clips] == names
