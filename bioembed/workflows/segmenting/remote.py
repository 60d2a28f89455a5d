"""Search recordings on a dask.distributed cluster, one task for each."""

import shutil
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bioembed._util.dask_cluster import connected, in_senders_folder, require_visible, result_of
from bioembed._util.version import __version__
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.errors import BioembedError, InputError
from bioembed.segmentation.boxes import Boxes, Tick
from bioembed.workflows.segmenting.detector import Detector, Learnt
from bioembed.workflows.segmenting.detector_folder import read_detector, write_detector
from bioembed.workflows.segmenting.running import Search

TASKS_AT_ONCE = 256

# On a worker: the detector of the latest run.
_loaded: dict[str, Detector] = {}
_turn = threading.Lock()


@dataclass(frozen=True)
class _RemoteRun:
    """`archive` is the detector's folder as a zip file."""

    id: str
    version: str
    archive: bytes
    device: str
    working_folder: Path


@contextmanager
def remote_search(detector: Detector, address: str, device: str) -> Iterator[Search]:
    if isinstance(detector.how, Learnt) and detector.how.model.request.name == "custom":
        raise InputError("Workers need an embedder that is installed. Drop --scheduler.")
    with tempfile.TemporaryDirectory() as scratch:
        write_detector(detector, folder := Path(scratch, "detector"))
        archive = Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
    with connected(address) as client:
        # As a task, it is sent once and is made again if its worker is lost.
        run = client.submit(_RemoteRun, uuid.uuid4().hex, __version__, archive, device, Path.cwd())

        def search(audio: Audio, tick: Tick) -> Boxes:
            future = client.submit(
                _on_worker, run, replace(audio, path=audio.path.absolute()), pure=False
            )
            while not future.done():
                with suppress(Exception):  # a timeout, or the error that is reported below
                    future.result(timeout=2)
                tick(0)
            found: Boxes | UnusableAudio = result_of(future, address)
            if isinstance(found, UnusableAudio):
                raise found
            return found

        yield search


def _on_worker(run: _RemoteRun, audio: Audio) -> Boxes | UnusableAudio:
    require_visible(audio.path)
    if run.version != __version__:
        raise BioembedError(
            f"A worker has bioembed {__version__}, and this machine {run.version}. Install the "
            "same everywhere."
        )
    with _turn:
        if run.id not in _loaded:
            _loaded.clear()
            with tempfile.TemporaryDirectory() as scratch, in_senders_folder(run.working_folder):
                (archive := Path(scratch, "detector.zip")).write_bytes(run.archive)
                shutil.unpack_archive(archive, folder := Path(scratch, "detector"))
                _loaded[run.id] = read_detector(folder, run.device)
        detector = _loaded[run.id]
    try:
        return detector.candidates(audio, lambda _: None)
    except UnusableAudio as problem:
        return problem.with_traceback(None)
