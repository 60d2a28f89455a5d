"""What a data set downloads."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RemoteFile:
    """One file of a data set's download. `name` is its path inside the data set's folder.

    `checksum` is `sha256:HEX` or `git-blob:HEX`. `unpack` extracts a zip archive beside itself.
    """

    name: str
    url: str
    checksum: str | None = None
    unpack: bool = False
