import csv
import unicodedata
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed import InputError
from data_support import reasons, understood, write_rows
from support import write_song

CLEAN = "path,individual,label,onset_s,offset_s\nx/a.wav,007,é,0.5,1.25\nx/b.wav,NA,B,0,2\n"
EXPECTED = [("a.wav", 0.5, 1.25, "007", "é"), ("b.wav", 0.0, 2.0, "NA", "B")]
EUROPEAN = CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1,25")


@pytest.fixture(autouse=True)
def recordings(in_a_folder_of_its_own):
    for seed, name in enumerate("ab"):
        write_song(Path(f"x/{name}.wav"), seed=seed, seconds=2)


def saved(content, name="m.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def headed(header):
    return f"{header}\n{CLEAN.partition(chr(10))[2]}"


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": EUROPEAN,
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("1.25", '"1,250"'),
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Songs of spring, 2024\nRecording\n\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "padding": CLEAN.replace(",", " , "),
    "repeated header": CLEAN.replace("x/b", CLEAN.splitlines()[0] + "\nx/b"),
    "other headings": headed("File,Bird ID,Song type,Start (s),End time"),
    "backslashes": CLEAN.replace("/", "\\"),
    "another machine's paths": CLEAN.replace("x/", "C:\\Users\\me\\x\\"),
    "bare names": CLEAN.replace("x/", "").replace("a.wav", "A.WAV").replace("b.wav", "b"),
    "guarded text": CLEAN.replace("007", '="007"'),
    "units": CLEAN.replace("1.25", "1.25 s"),
    "milliseconds": "file,bird,type,start_ms,end_ms\nx/a.wav,007,é,500,1250\nx/b.wav,NA,B,0,2000",
    "durations": headed("path,individual,label,start,duration").replace("1.25", "0.75"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_manifest_reads_as_the_clean_one(form):
    assert understood(saved(FORMS[form])) == EXPECTED
    assert not bioembed.load_data("m.csv").skipped


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def test_a_workbook_reads_as_it_is_shown():
    rows = [["Spring"], [], ["File", "Bird ID", "Label", "Onset", "Offset"]]
    rows += [["x/a.wav", 7, 1.0, 0.5, 1.25], ["x/b.wav", None, "B", 0, 2]]
    book = workbook(About=[["Notes on the season"]], Songs=rows)
    book["Songs"]["B4"].number_format = "000"
    book["Songs"].merge_cells("B4:B5")
    book.save("m.xlsx")
    assert understood("m.xlsx") == [("a.wav", 0.5, 1.25, "007", "1"), ("b.wav", 0, 2, "007", "B")]


def test_several_sheets_of_clips_need_a_choice(cli):
    workbook(May=[["path"], ["x/a.wav"]], June=[["path"], ["x/b.wav"]]).save("m.xlsx")
    assert "--sheet" in cli("data", "check", "m.xlsx", status=2).stderr
    assert understood("m.xlsx", sheet="June")[0][0] == "b.wav"


def test_007_7_and_na_are_three_individuals():
    saved("path,individual\nx/a.wav,007\nx/b.wav,7\nx/a.wav,NA\n")
    assert [clip.individual for clip in bioembed.load_data("m.csv").clips] == ["007", "7", "NA"]


@pytest.mark.parametrize(
    ("header", "cause", "flag"),
    [
        ("File,Bird,Ring,start,end", "'Bird' or 'Ring'", "individual=Bird"),
        ("File,bird,Class,Type,end", "'Class' or 'Type'", "label=Class"),
    ],
)
def test_doubtful_headings_name_the_flag_that_settles_them(cli, header, cause, flag):
    message = cli("data", "check", saved(headed(header)), status=2).stderr
    assert cause in message
    assert f"--column {flag.partition('=')[0]}=" in message
    assert "007" in cli("data", "check", "m.csv", "--column", flag).stdout


def test_a_column_can_be_switched_off_and_is_carried_along():
    saved("path,start\nx/a.wav,05:30\n")
    with pytest.raises(InputError, match=r"line 2: start is '05:30'.*--column onset_s="):
        bioembed.load_data("m.csv")
    (clip,) = bioembed.load_data("m.csv", columns={"onset_s": ""}).clips
    assert (clip.onset_s, clip.extra) == (None, {"start": "05:30"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.5,1.25", "1.25,0.5"), "m.csv, line 2: the interval runs from 1.25"),
        (CLEAN.replace("0,2", "0,2.5"), "m.csv, line 3: .* past the end"),
        (CLEAN.replace("0,2", '0,"1,500"'), "line 3: .* decimals or thousands"),
        (CLEAN.replace("0.5", "0,5"), "line 2 has more cells"),
        (CLEAN.replace("007", '"007'), "line 2 has an unpaired quote"),
        (headed("path,label,label,start,end"), "column 'label' or 'label'"),
        (b"\xd0\xcf\x11\xe0 an old workbook", "Save it as CSV or xlsx"),
        ("", "is empty"),
        ("path\n", "holds no clips"),
    ],
)
def test_a_fault_is_named(content, message):
    with pytest.raises(InputError, match=message):
        bioembed.load_data(saved(content))


def test_unread_times_and_half_intervals_get_a_warning(caplog):
    bioembed.load_data(saved("path,t0,t1\nx/a.wav,0,1\nx/a.wav,1,2\n"))
    assert "--column onset_s=" in caplog.text
    bioembed.load_data(saved(CLEAN.replace("0.5", "NA")))
    assert "Only one end is given for 1 interval" in caplog.text


@pytest.mark.parametrize("folder", ["", "D:/field/"])
def test_a_missing_file_is_never_replaced_by_its_namesake(folder):
    data = bioembed.load_data(saved(f"path\n{folder}x/a.wav\n{folder}y/a.wav\n"))
    assert len(data.clips) == 1
    assert reasons(data) == {f"{folder}y/a.wav": "file not found"}


def test_a_name_that_two_files_have_is_not_guessed():
    write_song(Path("y/a.wav"))
    assert "could be" in reasons(bioembed.load_data(saved("path\na.wav\nb.wav\n")))["a.wav"]
    assert bioembed.load_data("m.csv", audio="y").clips[0].path == Path("y/a.wav")


def test_a_row_without_a_file_is_listed():
    write_rows("m.tsv", [("path", "note"), ("x/a.wav", '"loud'), ("", "total")])
    assert reasons(bioembed.load_data("m.tsv")) == {"m.tsv, line 3": "the row names no file"}


@given(
    names=st.lists(
        st.text('aé鳥07,;|" \n', max_size=6).map("{}x".format).map(str.strip), min_size=1
    ),
    onset_ms=st.integers(0, 1900),
    delimiter=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_and_time_survive_any_dialect(names, onset_ms, delimiter, mark, encoding):
    times = [f"{ms / 1000:.4f}".replace(".", mark) for ms in (onset_ms, 2000)]
    with open("m.csv", "w", newline="", encoding=encoding) as stream:
        rows = [["x/a.wav", name, *times] for name in names]
        csv.writer(stream, delimiter=delimiter).writerows([["file", "bird", "start", "end"], *rows])
    assert understood("m.csv") == [("a.wav", onset_ms / 1000, 2, name, None) for name in names]


def test_a_ring_number_is_no_comment_and_na_is_no_event(tmp_path):
    write_song(tmp_path / "a.wav")
    (tmp_path / "m.csv").write_text("Bird ID,File,event,site\n# a remark\n#12,a.wav,NA,NA\n")
    data = bioembed.load_data(tmp_path / "m.csv")
    assert [(c.individual, c.event, c.site) for c in data.clips] == [("#12", None, None)]
    assert not data.skipped
