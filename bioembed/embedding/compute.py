"""Run any number of embedders over clips that are decoded once, and cache the vectors."""

import math
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from bioembed._util.arrays import Array
from bioembed._util.files import cache_folder, require_room
from bioembed._util.progress import progress
from bioembed._util.threads import MOST_SAMPLES_IN_FLIGHT, ahead
from bioembed._util.vector_cache import VectorCache
from bioembed.audio.excerpt import Audio
from bioembed.core.resources import Resources
from bioembed.embedding.batch import Batch, TimedVectors, decoded, embedded
from bioembed.embedding.given import GivenVectors
from bioembed.embedding.model import Model
from bioembed.embedding.remote import run_on_cluster
from bioembed.embedding.run import Workers
from bioembed.embedding.spool import in_blocks, new_rows
from bioembed.errors import BioembedError, InputError, as_ours
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.screening import screen, without_problems

_MOST_CLIPS = 32
_MOST_SAMPLES = 6_000_000


@dataclass(frozen=True)
class VectorsByModel:
    """For each model, a row for each of the usable `items`, or the error that stopped it."""

    items: list[Item]
    skipped: list[Skipped]
    by_model: dict[str, TimedVectors | Exception]

    def rows(self, name: str) -> Array:
        if isinstance(vectors := self.by_model[name], Exception):
            raise as_ours(vectors, name) from vectors
        return vectors.rows


@dataclass
class _Job:
    model: Model
    cache: VectorCache
    missing: set[str]
    error: Exception | None = None
    dimensions: int | None = None


def compute_vectors(
    models: Sequence[Model], items: Sequence[Item], resources: Resources
) -> VectorsByModel:
    """Embed what is not cached. Given vectors are looked up, for the same usable clips."""
    given = {m.request.name: m.embedder for m in models if isinstance(m.embedder, GivenVectors)}
    if not given:
        return _computed(models, items, resources)
    usable, skipped = screen(items, resources.threads)
    made = _computed([m for m in models if m.request.name not in given], usable, resources)
    found = {name: _looked_up(vectors, made.items) for name, vectors in given.items()}
    return VectorsByModel(made.items, [*skipped, *made.skipped], made.by_model | found)


def _looked_up(given: GivenVectors, items: Sequence[Item]) -> TimedVectors | Exception:
    try:
        return TimedVectors([item.audio.key for item in items], given.rows_of(items), math.nan)
    except InputError as error:
        return error


def _computed(
    models: Sequence[Model], items: Sequence[Item], resources: Resources
) -> VectorsByModel:
    audios = {item.audio.key: item.audio for item in items}
    with ExitStack() as stack:
        jobs = {}
        for model in models:
            cache = stack.enter_context(closing(VectorCache(model.key)))
            jobs[model.request.name] = _Job(model, cache, audios.keys() - cache.holds([*audios]))
        missing = [a for key, a in audios.items() if any(key in j.missing for j in jobs.values())]
        problems = _fill_caches(jobs, missing, resources) if missing else {}
        usable, skipped = without_problems(items, problems)
        by_model = {name: job.error or _gather(job, usable) for name, job in jobs.items()}
    return VectorsByModel(usable, skipped, by_model)


def workers_of(resources: Resources) -> Workers | None:
    if resources.scheduler is None:
        return None
    return partial(_rows_on_cluster, resources.scheduler, resources.device)


def _rows_on_cluster(
    address: str, device: str, model: Model, method: str, audios: Sequence[Audio]
) -> Array:
    """What an untrained learner's `method` makes of each clip. Nothing is cached."""
    name, rows = model.request.name, dict[str, Array]()
    batches = (Batch(some, {name: {audio.key for audio in some}}) for some in _in_groups(audios))
    results = run_on_cluster(batches, {name: model}, address, device, method)
    with closing(results), progress("Describing clips", len(audios)) as advance:
        for batch in results:
            for audio in (audio for audio in batch.audios if audio.key in batch.problems):
                problem = batch.problems[audio.key]
                raise InputError(f"{audio.path} is unusable: {problem}. Restore it.")
            if isinstance(made := batch.vectors[name], Exception):
                raise made
            rows.update(zip(made.keys, made.rows, strict=True))
            advance(len(batch.audios))
    return np.stack([rows[audio.key] for audio in audios])


def _fill_caches(
    jobs: dict[str, _Job], audios: Sequence[Audio], resources: Resources
) -> dict[str, str]:
    """Returns why each unusable clip is so."""
    problems: dict[str, str] = {}
    models = {name: job.model for name, job in jobs.items() if job.missing}
    batches = (_batch(some, jobs) for some in _in_groups(audios))
    if resources.scheduler is None:
        results = _run_here(batches, models, resources.threads)
    else:
        results = run_on_cluster(batches, models, resources.scheduler, resources.device)
    with closing(results), progress(f"Embedding ({', '.join(models)})", len(audios)) as advance:
        for batch in results:
            problems |= batch.problems
            for name, vectors in batch.vectors.items():
                _keep(jobs[name], vectors)
            advance(len(batch.audios))
            if all(job.error for job in jobs.values()):
                break
    return problems


def _run_here(
    batches: Iterable[Batch], models: Mapping[str, Model], threads: int
) -> Generator[Batch, None, None]:
    """Threads decode a bounded amount of audio ahead of the embedders."""
    rates = sum(model.embedder.sample_rate for model in models.values())

    def share(batch: Batch) -> float:
        samples = sum(audio.duration_s * (audio.sample_rate + rates) for audio in batch.audios)
        return samples / MOST_SAMPLES_IN_FLIGHT

    with closing(ahead(lambda batch: decoded(batch, models), batches, threads, share)) as ready:
        # No variable may hold a batch's waveforms while the next is decoded.
        yield from map(partial(embedded, models=models), ready)


def _in_groups(audios: Sequence[Audio]) -> Iterator[list[Audio]]:
    """Batches of a bounded size. Like lengths go together, which suits most networks."""
    batch: list[Audio] = []
    samples = 0
    for audio in sorted(audios, key=lambda audio: audio.duration_s):
        size = audio.stop - audio.start
        if batch and (len(batch) == _MOST_CLIPS or samples + size > _MOST_SAMPLES):
            yield batch
            batch, samples = [], 0
        batch.append(audio)
        samples += size
    if batch:
        yield batch


def _batch(audios: list[Audio], jobs: dict[str, _Job]) -> Batch:
    keys = {audio.key for audio in audios}
    wanted = {name: keys & job.missing for name, job in jobs.items() if job.error is None}
    return Batch(audios, {name: keys for name, keys in wanted.items() if keys})


def _keep(job: _Job, outcome: TimedVectors | Exception) -> None:
    if job.error:
        return
    if isinstance(outcome, Exception):
        job.error = outcome
        return
    if job.dimensions is None:
        job.dimensions = outcome.rows.shape[1]
        needed = 4 * job.dimensions * len(job.missing)
        require_room(cache_folder(), needed, "set BIOEMBED_CACHE to a folder on another disk")
    if outcome.rows.shape[1] == job.dimensions:
        job.cache.write(outcome.keys, outcome.rows, outcome.seconds)
    else:
        job.error = _uneven_rows(job)


def _gather(job: _Job, items: Sequence[Item]) -> TimedVectors | Exception:
    keys = [item.audio.key for item in items]
    width = next((len(vector) for _, vector, _ in job.cache.read(keys[:1])), 0)
    rows, seconds = new_rows(len(keys), width), 0.0
    for block in in_blocks(rows):
        found = {key: (vector, spent) for key, vector, spent in job.cache.read(keys[block])}
        if not found.keys() >= set(keys[block]):
            return BioembedError("The cache lost vectors during this run. Run it again.")
        if any(len(vector) != width for vector, _ in found.values()):
            return _uneven_rows(job)
        rows[block] = [found[key][0] for key in keys[block]]
        seconds += sum(found[key][1] for key in keys[block])
    return TimedVectors(keys, rows, seconds)


def _uneven_rows(job: _Job) -> BioembedError:
    return BioembedError(
        f"{job.model.request.name} returned rows of different lengths. "
        "It must return the same number of dimensions for every clip."
    )
