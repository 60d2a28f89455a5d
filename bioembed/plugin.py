"""Helpers for plugin authors. Part of the public API."""

from typing import TYPE_CHECKING

import lazy_loader

from bioembed._util.files import (
    atomic_path,
    cache_folder,
    cache_root,
    file_digest,
    offline,
    require_writable,
    write_csv,
)
from bioembed._util.progress import progress
from bioembed._util.threads import default_threads, side_by_side
from bioembed.core.devices import torch_device
from bioembed.core.precision import choose_precision
from bioembed.data.clips import RemoteFile

if TYPE_CHECKING:
    from bioembed.clustering.sharpening import Sharpening
    from bioembed.core.spectrogram import log_mel, mel_filters
    from bioembed.data.archived import ArchivedFile
    from bioembed.data.download import download, remote_size
    from bioembed.data.retrying import retried
    from bioembed.models.run import rows_of_clips
else:
    _HOMES = {
        "data.archived": ["ArchivedFile"],
        "data.download": ["download", "remote_size"],
        "data.retrying": ["retried"],
        "models.run": ["rows_of_clips"],
        "clustering.sharpening": ["Sharpening"],
        "core.spectrogram": ["log_mel", "mel_filters"],
    }
    __getattr__, *_ = lazy_loader.attach("bioembed", submod_attrs=_HOMES)

__all__ = [
    "ArchivedFile",
    "RemoteFile",
    "Sharpening",
    "atomic_path",
    "cache_folder",
    "cache_root",
    "choose_precision",
    "default_threads",
    "download",
    "file_digest",
    "log_mel",
    "mel_filters",
    "offline",
    "progress",
    "remote_size",
    "require_writable",
    "retried",
    "rows_of_clips",
    "side_by_side",
    "torch_device",
    "write_csv",
]
