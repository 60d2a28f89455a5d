"""Individually identified Ovenbirds, with the publishers' test males."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bioembed import Clip, InputError
from bioembed.plugin import ArchivedFile, RemoteFile
from bioembed_birds.datasets.published import published_rows

log = logging.getLogger("bioembed")

LABELS = RemoteFile(
    name="labeled_clips.csv",
    url="https://raw.githubusercontent.com/sammlapp/"
    "ovenbird_2025_EDI_localization_dataset_labeled_clips/"
    "bda00e4954b5eed33787c740637993041b97a92e/labeled_clips.csv",
    checksum="sha256:96dfb6dfbf9771190e48e4a9926c2e8ec46d71f3bb0622d3144b79a4fb7bf70d",
)
_REPOSITORY = "sammlapp/ovenbird_individual_songs"
_COMMIT = "a06eddd7d3f6e60d76fc80d496948dd8dada91ba"
# No hashes are published for the audio, and GitHub may pack an archive anew at any time. But git's
# listing of the commit has one for each file.
LISTING = RemoteFile(
    name="git-tree.json",
    url=f"https://api.github.com/repos/{_REPOSITORY}/git/trees/{_COMMIT}?recursive=1",
)
ARCHIVE_URL = f"https://github.com/{_REPOSITORY}/archive/{_COMMIT}.zip"
_ARCHIVE_ROOT = f"{_REPOSITORY.partition('/')[2]}-{_COMMIT}"

_COLUMNS = ("rel_path", "aiid_label", "localization_event_id", "array", "data_split")
_SONG_S = (3.5, 6.5)
_VAL_SHARE = 0.25


def files(folder: Path) -> Iterator[RemoteFile]:
    yield LABELS
    yield LISTING
    blobs = _blobs(folder / LISTING.name)
    rows = published_rows(folder / LABELS.name, _COLUMNS)
    names = dict.fromkeys(row["rel_path"] for _, row in rows)
    if absent := [name for name in names if f"data/{name}" not in blobs]:
        log.warning("The publishers' audio lacks %d clips, such as %s.", len(absent), absent[0])
    for name in names:
        if blob := blobs.get(f"data/{name}"):
            member = f"{_ARCHIVE_ROOT}/data/{name}"
            yield ArchivedFile(
                name=name, url=ARCHIVE_URL, member=member, checksum=f"git-blob:{blob}"
            )


def read(folder: Path) -> Iterator[Clip]:
    rows = published_rows(folder / LABELS.name, _COLUMNS)
    val_males = _val_males([row for _, row in rows if row["data_split"] == "val"])
    for where, row in rows:
        male, split = row["aiid_label"], row["data_split"]
        yield Clip(
            path=folder / row["rel_path"],
            name=row["rel_path"],
            onset_s=_SONG_S[0],
            offset_s=_SONG_S[1],
            individual=male,
            label=male,
            split="train" if split == "val" and male not in val_males else split,
            event=row["localization_event_id"] or None,
            site=row["array"] or None,
            origin=where,
        )


def _val_males(rows: Sequence[dict[str, str]]) -> set[str]:
    """Whole arrays, the smallest first, until val has its share. The largest always trains."""
    home = {row["aiid_label"]: row["array"] for row in rows}
    sizes = Counter(home.values())
    chosen: set[str] = set()
    for array in sorted(sizes, key=lambda array: (sizes[array], array))[:-1]:
        if len(chosen) < _VAL_SHARE * len(home):
            chosen |= {male for male in home if home[male] == array}
    return chosen


def _blobs(listing: Path) -> dict[str, str]:
    try:
        content = json.loads(listing.read_bytes())
        if content.get("truncated"):
            raise ValueError("it is incomplete")
        return {entry["path"]: entry["sha"] for entry in content["tree"]}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        listing.unlink()  # it has no hash, so a rerun would trust it
        raise InputError(f"The list of audio files is unusable ({error}). Fetch again.") from error
