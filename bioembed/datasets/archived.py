"""Files of a data set that come in one archive, so that thousands cost one request."""

import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from bioembed._util.archives import ARCHIVE_ERRORS
from bioembed._util.files import atomic_path, digest, require_room
from bioembed.datasets.checksums import matches
from bioembed.datasets.download import download
from bioembed.datasets.remote_file import RemoteFile
from bioembed.errors import BioembedError


@dataclass(frozen=True, kw_only=True)
class ArchivedFile(RemoteFile):
    """A file that is `member` of the zip archive at `url`. `checksum` is the member's own."""

    member: str


class Archives(ExitStack):
    """Each archive is fetched into `folder` when a file first needs it, and kept until `remove`."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._opened: dict[Path, ZipFile] = {}

    def take(self, file: ArchivedFile, target: Path) -> None:
        archive = self._folder / f"archive-{digest(file.url)[:8]}.zip"
        try:
            if archive not in self._opened:
                self._opened[archive] = self.enter_context(ZipFile(download(file.url, archive)))
            self._copy(self._opened[archive], file, target)
        except (*ARCHIVE_ERRORS, KeyError) as error:
            self.close()
            archive.unlink(missing_ok=True)  # it has no hash, so a rerun would trust it
            cause = f"it lacks {file.member}" if isinstance(error, KeyError) else error
            raise BioembedError(
                f"What {file.url} sent is unusable: {cause}. Fetch again."
            ) from error

    def remove(self) -> None:
        self.close()
        for archive in self._opened:
            with suppress(OSError):  # Windows refuses while another run reads it
                archive.unlink()

    def _copy(self, archive: ZipFile, file: ArchivedFile, target: Path) -> None:
        require_room(self._folder, archive.getinfo(file.member).file_size)
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(target) as scratch:
            with archive.open(file.member) as packed, scratch.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
            if not matches(scratch, file.checksum):
                raise BadZipFile(f"{file.member} does not match the hash {file.checksum}")
