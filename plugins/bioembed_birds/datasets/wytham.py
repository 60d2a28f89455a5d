"""The great tits of Wytham Woods, from zip archives or from an unpacked folder."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from bioembed import Clip, InputError, Skipped
from bioembed.plugin import RemoteFile
from bioembed_birds.datasets.published import published_rows

URL = "https://osf.io/download/{id}/"
# Each file's id and SHA-256. Every part is a complete zip archive.
FILES = {
    "great-tit-hits.csv": (
        "9a56y",
        "580fee8440d7e213b7c8507903818d7748efaf4052ed94740a25ec8c1e5ccb80",
    ),
    "main.csv": ("tnj2y", "497cc05221f93cef597f95390ea7a8122cd42d7da5dba6cc9ed0dab3d475f4d9"),
    "song-files.zip.part1": (
        "xywcm",
        "b10173d9810aba0049755c7cb0167ebfe3903b95dfb08984d9a7c6556357037c",
    ),
    "song-files.zip.part2": (
        "5ytvd",
        "ad9aab5253bf7a8f70c32db17b3e92f5dfb3df18581a080c7f29e01bb6b36ec5",
    ),
    "song-files.zip.part3": (
        "cez45",
        "caaa0a78de733ac83ababa1b9d8e1cc977ee34abc9e442b0aaf609bb28261bb9",
    ),
    "song-files.zip.part4": (
        "6x243",
        "2cc2fdc7da1e76ed60d3217a251404e916b810973620de7cbdd3a570bd2d444d",
    ),
}
_PARTS = {name for name in FILES if ".zip." in name}
# What the publishers' instructions join the parts into.
_JOINED = "song-files.zip"
# An attempt's ID is its year, its number in that year, and then the nest box.
_BOX = slice(5, None)


def files(folder: Path) -> Iterator[RemoteFile]:
    for name, (identifier, sha256) in FILES.items():
        yield RemoteFile(name=name, url=URL.format(id=identifier), checksum=f"sha256:{sha256}")


def read(folder: Path, *, individuals: str, lengths: str) -> Iterator[Clip | Skipped]:
    """`lengths` is applied by the spec's `keep`: pykanto's `length_s` need not be the WAV's."""
    hits = published_rows(_table(folder, "great-tit-hits.csv"), ("", "ID", "class_id"))
    rings = _rings(folder) if individuals == "ring" else {}
    songs = _songs(folder)
    for where, row in hits:
        stem, attempt, kind = row[""], row["ID"], row["class_id"]
        name = f"WAV/{stem}.wav"
        if stem not in songs:
            yield Skipped(name, "in no zip archive or folder of this copy")
            continue
        path, member = songs[stem]
        yield Clip(
            path=path,
            member=member,
            name=name,
            individual=attempt[_BOX] if individuals == "paper" else rings.get(attempt, attempt),
            label=(kind[_BOX] if individuals == "paper" else kind) or None,
            extra={"attempt": attempt, "datetime": row.get("datetime", "")},
            origin=where,
        )


def _table(folder: Path, name: str) -> Path:
    for place in (folder, folder / "metadata", folder.parent, folder.parent / "metadata"):
        if (place / name).is_file():
            return place / name
    raise InputError(
        f"{folder} has no {name}. Put it there or under metadata/, "
        "or run `bioembed data fetch wytham`."
    )


def _rings(folder: Path) -> dict[str, str]:
    rows = published_rows(_table(folder, "main.csv"), ("pnum", "father"))
    rings = {row["pnum"]: row["father"].strip().lower() for _, row in rows}
    return {attempt: ring for attempt, ring in rings.items() if ring not in ("", "na")}


def _songs(folder: Path) -> dict[str, tuple[Path, str | None]]:
    """By stem, a file or an archive's member. A file is quicker to read, so it wins."""
    unpacked: dict[str, tuple[Path, str | None]] = {}
    zipped: dict[str, tuple[Path, str | None]] = {}
    for parent, children, names in os.walk(folder):
        children[:] = sorted(child for child in children if child != "JSON")
        # With every part at hand, it does not matter how well they were joined.
        archives = _PARTS if _PARTS.issubset(names) else {*_PARTS, _JOINED}
        for path in (Path(parent, name) for name in sorted(names)):
            if path.suffix.lower() == ".wav":
                unpacked[path.stem] = path, None
            elif path.name in archives:
                zipped |= {stem: (path, member) for stem, member in _members(path)}
    return zipped | unpacked


def _members(path: Path) -> list[tuple[str, str]]:
    try:
        with ZipFile(path) as archive:
            names, start = (
                archive.namelist(),
                min((e.header_offset for e in archive.filelist), default=0),
            )
    except BadZipFile as error:
        raise InputError(
            f"{path} is not a complete zip archive. Delete it, and run "
            f"`bioembed data fetch wytham --out {path.parent}`."
        ) from error
    if start:
        raise InputError(
            f"{path} is the parts put end to end, of which only the last can be read. Mend it with "
            f"`zip -FF`, as the publishers say, or put the four parts in {path.parent}."
        )
    return [(PurePosixPath(name).stem, name) for name in names if name.lower().endswith(".wav")]
