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
)
from bioembed._util.output import output_files
from bioembed._util.progress import progress
from bioembed._util.threads import default_threads, side_by_side
from bioembed.core.devices import accelerator, torch_device
from bioembed.core.precision import choose_precision
from bioembed.datasets.remote_file import RemoteFile

if TYPE_CHECKING:
    from bioembed.audio.spectrogram import log_mel, mel_filters
    from bioembed.audio.stft import hann, stft
    from bioembed.datasets.archived import ArchivedFile
    from bioembed.datasets.download import download
    from bioembed.embedding.run import rows_of_clips
    from bioembed.tables.writer import write_csv
    from bioembed.vectors.axes import principal_axes
    from bioembed.vectors.neighbours import most_alike
    from bioembed.vectors.sharpening import Sharpening
    from bioembed.vectors.whitening import Whitening
else:
    _HOMES = {
        "tables.writer": ["write_csv"],
        "audio.stft": ["hann", "stft"],
        "vectors.axes": ["principal_axes"],
        "vectors.neighbours": ["most_alike"],
        "datasets.archived": ["ArchivedFile"],
        "datasets.download": ["download"],
        "embedding.run": ["rows_of_clips"],
        "vectors.sharpening": ["Sharpening"],
        "vectors.whitening": ["Whitening"],
        "audio.spectrogram": ["log_mel", "mel_filters"],
    }
    __getattr__, *_ = lazy_loader.attach("bioembed", submod_attrs=_HOMES)

__all__ = [
    "ArchivedFile",
    "RemoteFile",
    "Sharpening",
    "Whitening",
    "accelerator",
    "atomic_path",
    "cache_folder",
    "cache_root",
    "choose_precision",
    "default_threads",
    "download",
    "file_digest",
    "hann",
    "log_mel",
    "mel_filters",
    "most_alike",
    "offline",
    "output_files",
    "principal_axes",
    "progress",
    "require_writable",
    "rows_of_clips",
    "side_by_side",
    "stft",
    "torch_device",
    "write_csv",
]
