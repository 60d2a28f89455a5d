"""Run batches on a dask.distributed cluster whose workers see the same files."""

import logging
import os
import socket
import sys
import threading
import uuid
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from threadpoolctl import threadpool_limits

from bioembed.core.devices import check_device
from bioembed.core.embedder import Embedder
from bioembed.core.precision import Chosen, precision_choices
from bioembed.core.species import Species
from bioembed.embedding.batch import Batch, decoded, embedded
from bioembed.embedding.model import Model, build_model
from bioembed.embedding.model_folder import load_trained
from bioembed.embedding.request import Request, code_digest
from bioembed.errors import BioembedError, InputError, as_ours

log = logging.getLogger("bioembed")

_CONNECT_S = 15
_BATCHES_FOR_EACH_WORKER = 4
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")

# On a worker: the models of the latest run. Embedders need not be safe for threads.
_loaded: dict[str, dict[str, Model]] = {}
_turn = threading.Lock()


@dataclass(frozen=True)
class _ModelToLoad:
    """What a worker needs to load a model for itself, and the key that it must arrive at."""

    request: Request
    species: Species
    folder: Path | None
    precisions: tuple[Chosen, ...]
    key: str | None


@dataclass(frozen=True)
class _RemoteRun:
    """What the batches of one run have in common."""

    id: str
    to_load: Mapping[str, _ModelToLoad]
    method: str
    device: str
    working_folder: Path


def run_on_cluster(
    batches: Iterable[Batch],
    models: Mapping[str, Model],
    address: str,
    device: str,
    method: str = "embed",
) -> Generator[Batch, None, None]:
    """Results come in any order. The scheduler gives a dead worker's batches to the others."""
    import distributed

    to_load = {
        n: _ModelToLoad(m.request, m.species, m.folder, m.precisions, m.key)
        for n, m in models.items()
    }
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No dask scheduler answers at {address} ({error}). Check the address, as in "
            "tcp://HOST:8786, and that `dask scheduler` is running there."
        ) from error
    run, waiting = _RemoteRun(uuid.uuid4().hex, to_load, method, device, Path.cwd()), iter(batches)
    with client:
        if not client.nthreads():
            log.info("The scheduler has no workers yet. Waiting for one.")
        running = distributed.as_completed(loop=client.loop)

        def top_up() -> None:
            room = _BATCHES_FOR_EACH_WORKER * max(len(client.nthreads()), 1) - running.count()
            for batch in islice(waiting, max(room, 0)):
                audios = [replace(audio, path=audio.path.absolute()) for audio in batch.audios]
                task = partial(_on_worker, run, replace(batch, audios=audios))
                running.add(client.submit(task, pure=False))

        top_up()
        for future in running:
            yield _result(future, address)
            top_up()


def _result(future: Any, address: str) -> Batch:
    try:
        done: Batch = future.result()
    except BioembedError:
        raise
    except Exception as error:
        raise BioembedError(
            f"The cluster at {address} failed ({type(error).__name__}: {error}). See its workers' "
            "logs. Finished work is cached: the same command goes on from here."
        ) from error
    return done


def _on_worker(run: _RemoteRun, batch: Batch) -> Batch:
    for audio in batch.audios:
        if not audio.path.exists():
            raise InputError(
                f"A worker cannot see {audio.path}. Keep the recordings on a file system that "
                "every machine mounts at the same place."
            )
    with _turn:
        if run.id not in _loaded:
            _loaded.clear()
            with _in_senders_folder(run):
                _loaded[run.id] = {n: _load(wanted, run) for n, wanted in run.to_load.items()}
        models = _loaded[run.id]
    batch = decoded(batch, models)
    with _turn, _in_senders_folder(run):
        done = embedded(batch, models)
    # A plugin's own exceptions may not survive the way back.
    outcomes = done.vectors.items()
    sendable = {n: as_ours(o, n) if isinstance(o, Exception) else o for n, o in outcomes}
    return replace(done, vectors=sendable)


@contextmanager
def _in_senders_folder(run: _RemoteRun) -> Iterator[None]:
    """Any option of a plugin may be a relative path, so it runs in the sender's folder."""
    with ExitStack() as stack:
        with suppress(OSError):  # a folder that only the sender has is no bar to absolute paths
            stack.enter_context(chdir(run.working_folder))
        stack.enter_context(_with_the_workers_cores())
        yield


@contextmanager
def _with_the_workers_cores() -> Iterator[None]:
    """dask holds libraries to one thread, as it expects a task on each. Here tasks take turns."""
    import distributed

    named = os.environ.get("OMP_NUM_THREADS", "")
    threads = max(distributed.get_worker().state.nthreads, int(named) if named.isdecimal() else 1)
    with ExitStack() as stack:
        for variable in _THREAD_VARIABLES:  # for the libraries that are yet to be loaded
            if variable in os.environ:
                stack.callback(os.environ.__setitem__, variable, os.environ[variable])
            else:
                stack.callback(os.environ.pop, variable)
            os.environ[variable] = str(threads)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        stack.enter_context(threadpool_limits(threads))
        yield


def _load(wanted: _ModelToLoad, run: _RemoteRun) -> Model:
    request = wanted.request
    request = replace(request, code=request.code and code_digest(request.spec, request.options))
    try:
        check_device(run.device)
        with precision_choices(wanted.precisions):
            if wanted.folder is None:
                model = build_model(request, wanted.species, run.device)
            else:
                model = load_trained(request, wanted.folder, None, run.device)
    except BioembedError as error:
        raise type(error)(f"On the worker {socket.gethostname()}: {error}") from error
    if model.key != wanted.key:
        raise BioembedError(
            f"The {request.name} of the worker {socket.gethostname()} differs from this machine's "
            "in its code or weights. Install the same packages everywhere."
        )
    embed = getattr(model.embedder, run.method)
    embedder = SimpleNamespace(sample_rate=model.embedder.sample_rate, embed=embed)
    return replace(model, embedder=cast(Embedder, embedder))
