"""What a data set plugin provides."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bioembed.datasets.remote_file import RemoteFile
from bioembed.tables.clips import Clip, Skipped


@dataclass(frozen=True, kw_only=True)
class DatasetSpec:
    """The light description that a `bioembed.datasets` entry point names.

    load: takes the PATH of `NAME:PATH`, or None, and returns the clips or a manifest's path.
        As text, `"module:attribute"`, it is imported only when the data set is used.
    options: option values that suit this data set, by embedder. Presets and users override them.
    data_options: the values that each `--data-option` may take, the default first. `load` gets
        them as keyword arguments.
    files: takes the folder that `data fetch` fills and yields what belongs in it. Each file is on
        disk before the next is asked for, so an index can name the rest. With `files`, `load` gets
        the fetched folder in place of None.
    keep: takes a clip's true length in seconds and the data options, and says if the clip counts.
    size_bytes: the size of the whole download.
    """

    load: str | Callable[..., Iterable[Clip | Skipped] | Path]
    summary: str = ""
    species: str = "generic"
    version: str = "1"
    licence: str = ""
    citation: str = ""
    simulated: bool = False
    options: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    data_options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    files: str | Callable[[Path], Iterable[RemoteFile]] | None = None
    keep: Callable[..., bool] | None = None
    size_bytes: int | None = None
