"""Run batches on a dask.distributed cluster whose workers see the same files."""

import logging
import threading
import uuid
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from bioembed.core.species import Species
from bioembed.embedding.batch import Batch, decoded, embedded
from bioembed.errors import BioembedError, InputError, as_ours
from bioembed.models.model import Model, build_model
from bioembed.models.request import Request, code_digest
from bioembed.models.stored import load_trained

log = logging.getLogger("bioembed")

_CONNECT_S = 15
_BATCHES_FOR_EACH_WORKER = 4

# On a worker: the models of the latest run. Embedders need not be safe for threads.
_loaded: dict[str, dict[str, Model]] = {}
_turn = threading.Lock()


@dataclass(frozen=True)
class _Plan:
    """What a worker needs to load a model for itself, and the key that it must arrive at."""

    request: Request
    species: Species
    folder: Path | None
    key: str | None


def run_on_cluster(
    batches: Iterable[Batch], models: Mapping[str, Model], address: str, device: str
) -> Generator[Batch, None, None]:
    """Results come in any order. The scheduler gives a dead worker's batches to the others."""
    import distributed

    plans = {name: _Plan(m.request, m.species, m.folder, m.key) for name, m in models.items()}
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No dask scheduler answers at {address} ({error}). Check the address, as in "
            "tcp://HOST:8786, and that `dask scheduler` is running there."
        ) from error
    run, waiting = uuid.uuid4().hex, iter(batches)
    with client:
        if not client.nthreads():
            log.info("The scheduler has no workers yet. Waiting for one.")
        running = distributed.as_completed(loop=client.loop)

        def top_up() -> None:
            room = _BATCHES_FOR_EACH_WORKER * max(len(client.nthreads()), 1) - running.count()
            for batch in islice(waiting, max(room, 0)):
                audios = [replace(audio, path=audio.path.absolute()) for audio in batch.audios]
                arguments = run, plans, device, replace(batch, audios=audios)
                running.add(client.submit(_on_worker, *arguments, pure=False))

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


def _on_worker(run: str, plans: Mapping[str, _Plan], device: str, batch: Batch) -> Batch:
    for audio in batch.audios:
        if not audio.path.exists():
            raise InputError(
                f"A worker cannot see {audio.path}. Keep the recordings on a file system that "
                "every machine mounts at the same place."
            )
    with _turn:
        if run not in _loaded:
            _loaded.clear()
            _loaded[run] = {name: _load(plan, device) for name, plan in plans.items()}
        models = _loaded[run]
    batch = decoded(batch, models)
    with _turn:
        done = embedded(batch, models)
    # A plugin's own exceptions may not survive the way back.
    outcomes = done.vectors.items()
    sendable = {n: as_ours(o, n) if isinstance(o, Exception) else o for n, o in outcomes}
    return replace(done, vectors=sendable)


def _load(plan: _Plan, device: str) -> Model:
    request = plan.request
    request = replace(request, code=request.code and code_digest(request.spec, request.options))
    if plan.folder is None:
        model = build_model(request, plan.species, device)
    else:
        model = load_trained(request, plan.folder, None, device)
    if model.key != plan.key:
        raise BioembedError(
            f"A worker's {request.name} differs from this machine's in its code, weights or "
            "precision. Install the same packages everywhere, and pass --precision float32 if "
            "the processors differ."
        )
    return model
