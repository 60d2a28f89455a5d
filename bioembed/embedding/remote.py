"""Run batches on a dask.distributed cluster whose workers see the same files."""

import socket
import threading
import uuid
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import cast

from bioembed._util.dask_cluster import connected, in_senders_folder, require_visible, result_of
from bioembed.core.devices import check_device
from bioembed.core.embedder import Embedder
from bioembed.core.precision import Chosen, precision_choices
from bioembed.core.species import Species
from bioembed.embedding.batch import Batch, decoded, embedded
from bioembed.embedding.model import Model, build_model
from bioembed.embedding.model_folder import load_trained
from bioembed.embedding.request import Request, code_digest
from bioembed.errors import BioembedError, as_ours

_BATCHES_FOR_EACH_WORKER = 4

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
    """Results come in any order."""
    import distributed

    to_load = {
        n: _ModelToLoad(m.request, m.species, m.folder, m.precisions, m.key)
        for n, m in models.items()
    }
    run, waiting = _RemoteRun(uuid.uuid4().hex, to_load, method, device, Path.cwd()), iter(batches)
    with connected(address) as client:
        running = distributed.as_completed(loop=client.loop)

        def top_up() -> None:
            room = _BATCHES_FOR_EACH_WORKER * max(len(client.nthreads()), 1) - running.count()
            for batch in islice(waiting, max(room, 0)):
                audios = [replace(audio, path=audio.path.absolute()) for audio in batch.audios]
                task = partial(_on_worker, run, replace(batch, audios=audios))
                running.add(client.submit(task, pure=False))

        top_up()
        for future in running:
            yield result_of(future, address)
            top_up()


def _on_worker(run: _RemoteRun, batch: Batch) -> Batch:
    for audio in batch.audios:
        require_visible(audio.path)
    with _turn:
        if run.id not in _loaded:
            _loaded.clear()
            with in_senders_folder(run.working_folder):
                _loaded[run.id] = {n: _load(wanted, run) for n, wanted in run.to_load.items()}
        models = _loaded[run.id]
    batch = decoded(batch, models)
    with _turn, in_senders_folder(run.working_folder):
        done = embedded(batch, models)
    # A plugin's own exceptions may not survive the way back.
    outcomes = done.vectors.items()
    sendable = {n: as_ours(o, n) if isinstance(o, Exception) else o for n, o in outcomes}
    return replace(done, vectors=sendable)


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
