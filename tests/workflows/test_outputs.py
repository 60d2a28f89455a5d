"""No command replaces a file that it did not write, or that has been changed since."""

import os
import shutil
from pathlib import Path

import pytest

from bioembed._util.output import Output

STORED = Path(__file__).parents[1] / "stored" / "format-1"
RUN = STORED / "results.json"
MINE = "Chapter 3, in my own words.\n"
BENCH = "bench", "--embedders", "random", "--tasks", "retrieval", "--no-report", "--out", "o"
EMBED = "embed", "--embedder", "mel-stats", "--out"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (BENCH, "results.md"),
        (BENCH, "results.csv"),
        ((*EMBED, "o/e.npz"), "e.npz"),
        ((*EMBED, "o/e.csv"), "e.csv"),
        ((*EMBED, "o/e.csv"), "e.csv.json"),
        (("compare", RUN, RUN, "--markdown", "o/notes.md"), "notes.md"),
        (("history", "plot", STORED / "history.jsonl", "--out", "o/plot.svg"), "plot.svg"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_file_is_replaced_only_while_it_is_as_written(cli, choir, command, name):
    command = [*command, *["--data", choir] * (command[0] in ("bench", "embed"))]
    path = Path("o", name)
    path.parent.mkdir()
    path.write_text(MINE)
    assert str(path) in cli(*command, status=2).stderr
    assert path.read_text() == MINE
    path.unlink()
    cli(*command)
    cli(*command)
    assert not Path("o/replaced").exists()
    path.write_bytes(edited := path.read_bytes() + b"\n")
    cli(*command, status=2)
    assert path.read_bytes() == edited


def test_a_report_of_the_users_is_neither_removed_nor_replaced(cli, choir):
    Path("o").mkdir()
    for name in ("report.html", "skipped.csv"):
        Path("o", name).write_text(MINE)
    for _ in range(2):
        assert "skipped.new.csv" in cli(*BENCH, "--data", choir).stderr
    assert Path("o/report.html").read_text() == Path("o/skipped.csv").read_text() == MINE
    assert [path.name for path in Path("o").glob("*.new*")] == ["skipped.new.csv"]


def test_an_earlier_releases_files_are_set_aside_once(cli, choir):
    Path("o").mkdir()
    shutil.copy(RUN, "o")
    shutil.copy(STORED / "embeddings.npz", "o")
    Path("o/results.md").write_text(MINE)
    for _ in range(2):
        cli(*BENCH, "--data", choir)
        cli(*EMBED, "o/embeddings.npz", "--data", choir)
    assert sorted(os.listdir("o/replaced")) == ["embeddings.npz", "results.json", "results.md"]
    assert Path("o/replaced/results.md").read_text() == MINE
    assert Path("o/results.md").read_text() != MINE


@pytest.mark.parametrize("failing", range(10))
def test_a_failure_at_any_move_leaves_every_file_and_lets_a_rerun_through(monkeypatch, failing):
    output = Output(Path("o"), "record.json", 1, ("a.txt", "folder"))

    def write(text):
        with output.writing({}) as scratch:
            (scratch / "folder").mkdir()
            for name in ("a.txt", "folder/b.txt", "report.html"):
                (scratch / name).write_text(text)

    def texts():
        return {Path("o", name).read_text() for name in ("a.txt", "folder/b.txt", "report.html")}

    write("old")
    moves, replace = [], os.replace

    def replace_or_fail(source, target):
        assert Path("o/report.html").exists()
        moves.append(target)
        if len(moves) == failing + 1:
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_or_fail)
        if failing < 9:
            with pytest.raises(KeyboardInterrupt):
                write("new")
        else:
            write("new")
    assert texts() == ({"new"} if failing >= 8 else {"old"})
    write("newer")
    assert texts() == {"newer"}


def test_another_programs_file_among_the_annotations_is_no_edit_and_stays(cli, choir):
    cli("cluster", "--data", choir, "--embedder", "mel-stats", "--no-report", "--out", "o")
    workspace = Path("o/raven/today.wsp")
    workspace.write_text(MINE)
    cli("project", "rename", "o", "0", "teacher")
    assert any("teacher" in table.read_text() for table in Path("o/raven").rglob("*.txt"))
    assert workspace.read_text() == MINE
