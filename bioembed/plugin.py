"""Helpers for plugin authors. Part of the public API."""

from typing import TYPE_CHECKING

from bioembed.data.clips import RemoteFile
from bioembed.devices import torch_device
from bioembed.files import (
    atomic_path,
    cache_folder,
    cache_root,
    file_digest,
    offline,
    require_writable,
    write_csv,
)
from bioembed.lazy import imported_on_use
from bioembed.precision import choose_precision
from bioembed.progress import progress
from bioembed.threads import side_by_side

if TYPE_CHECKING:
    from bioembed.download import download, remote_size
    from bioembed.spectrogram import log_mel
else:
    __getattr__ = imported_on_use(
        __name__, {"download": "download", "remote_size": "download", "log_mel": "spectrogram"}
    )

__all__ = [
    "RemoteFile",
    "atomic_path",
    "cache_folder",
    "cache_root",
    "choose_precision",
    "download",
    "file_digest",
    "log_mel",
    "offline",
    "progress",
    "remote_size",
    "require_writable",
    "side_by_side",
    "torch_device",
    "write_csv",
]
