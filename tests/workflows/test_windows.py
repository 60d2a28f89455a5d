"""Windows' refusals, mocked so that any system can check how they are met."""

import errno
import os
import stat
import tempfile
from pathlib import Path

import pytest

import bioembed
from bioembed._util.text import shell_text
from bioembed.embedding import spool
from support import write_song

BENCH = ["bench", "--tasks", "retrieval", "--no-report", "--out", "o", "--embedders"]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).glob("[!.]*.*")}


@pytest.fixture
def open_in_excel(monkeypatch):
    def hold(held, replace=os.replace):
        def refusing(source, target):
            if Path(held) in (Path(source), Path(target)):
                raise PermissionError(errno.EACCES, "Access is denied", str(source))
            replace(source, target)

        monkeypatch.setattr(os, "replace", refusing)

    return hold


@pytest.mark.parametrize(
    ("command", "sets", "held"),
    [
        (BENCH, 1, "o/results.csv"),
        (BENCH, 2, "o/results.csv"),
        (["embed", "--out", "o/e.csv", "--embedder"], 1, "o/e.csv"),
    ],
    ids=["bench", "suite", "embed"],
)
def test_an_open_table_is_named_and_no_new_file_joins_it(
    cli, choir, open_in_excel, command, sets, held
):
    data = [word for source in (choir, choir.parent)[:sets] for word in ("--data", source)]
    cli(*command, "mel-stats", *data)
    before = contents("o")
    open_in_excel(held)
    said = cli(*command, "random", *data, status=1).stderr
    assert f"Cannot replace {Path(held)}" in said
    assert "open in Excel" in said
    assert contents("o") == before


def test_the_open_file_is_named_and_not_its_scratch_copy(open_in_excel):
    from bioembed.plugin import write_csv

    open_in_excel("table.csv")
    with pytest.raises(PermissionError) as caught:
        write_csv(Path("table.csv"), ["a"], [])
    assert caught.value.filename == "table.csv"
    assert not list(Path().iterdir())


def test_tempfile_never_meets_a_folder_that_takes_no_file(cli, choir, monkeypatch):
    """There it would try new names for ever."""

    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: pytest.fail("it would hang"))
    monkeypatch.setattr(Path, "write_bytes", refuse)
    said = cli("embed", "--data", choir, "--out", "o/e.npz", status=2).stderr
    assert "Access is denied" in said
    monkeypatch.setattr(spool, "_MOST_BYTES_IN_MEMORY", 0)
    with pytest.raises(bioembed.BioembedError, match="BIOEMBED_CACHE"):
        bioembed.embed(bioembed.load_data(choir).clips[:2], "mel-stats")


def test_outputs_are_staged_in_folders_with_ordinary_rights(cli, monkeypatch):
    """On Windows a file keeps the rights of the folder where it was made."""
    Path("plain").mkdir()
    rights, replace = set(), os.replace

    def noting(source, target):
        if Path(target).absolute().is_relative_to(Path("o").absolute()):
            rights.update(stat.S_IMODE(p.stat().st_mode) for p in Path(source).parents[:-1])
        replace(source, target)

    monkeypatch.setattr(os, "replace", noting)
    for number in range(12):
        write_song(Path(f"songs/bird/{'ab'[number % 2]}/{number}.wav"), seed=number)
    flags = "--embedder", "mel-stats", "--species", "generic", "--keep-labels", "--no-report"
    cli("cluster", "--data", "songs", "--out", "o", *flags)
    assert rights == {stat.S_IMODE(Path("plain").stat().st_mode)}


def test_a_suggested_command_is_quoted_for_cmd(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        words = shell_text(r"wytham:C:\data"), shell_text(r"C:\my data")
    assert words == (r"wytham:C:\data", r'"C:\my data"')
