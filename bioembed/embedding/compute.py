"""Run any number of embedders over clips that are decoded once, and cache the vectors."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np

from bioembed._util.arrays import Array
from bioembed._util.files import cache_folder, require_room
from bioembed._util.progress import progress
from bioembed._util.vector_cache import VectorCache
from bioembed.core.resources import Resources
from bioembed.data.clips import Audio, Item, Skipped
from bioembed.embedding.local import run_here
from bioembed.embedding.remote import run_on_cluster
from bioembed.embedding.spool import in_blocks, new_rows
from bioembed.embedding.work import Rows, Task
from bioembed.errors import BioembedError
from bioembed.models.model import Model

# A cache of empty vectors: the clips that are known to decode to usable sound.
_DECODABLE = "decodable"
_MOST_CLIPS = 32
_MOST_SAMPLES = 6_000_000


@dataclass(frozen=True)
class Vectors:
    """`clips_per_second` times the embedder alone, without decoding."""

    rows: Array
    clips_per_second: float


@dataclass(frozen=True)
class Computed:
    """For each model, one row per item of `items`, or the error that stopped it.

    `unusable` holds the audio digests of the `skipped` clips.
    """

    items: list[Item]
    skipped: list[Skipped]
    unusable: set[str]
    outcomes: dict[str, Vectors | Exception]


@dataclass
class _Job:
    model: Model
    cache: VectorCache
    missing: set[str]
    error: Exception | None = None
    dimensions: int | None = None


def compute_vectors(
    models: Sequence[Model], items: Sequence[Item], resources: Resources
) -> Computed:
    """Embed what is not cached. With no models, this only finds the clips that are unusable."""
    audios = {item.audio.key: item.audio for item in items}
    keys = list(audios)
    with ExitStack() as stack:
        decodable = stack.enter_context(closing(VectorCache(_DECODABLE)))
        jobs = {}
        for model in models:
            cache = stack.enter_context(closing(VectorCache(model.key)))
            jobs[model.request.name] = _Job(model, cache, set(keys) - cache.holds(keys))
        wanted = (set(keys) - decodable.holds(keys)).union(*(j.missing for j in jobs.values()))
        missing = [audios[key] for key in keys if key in wanted]
        problems = _fill_caches(jobs, missing, decodable, resources) if missing else {}
        usable = [item for item in items if item.audio.key not in problems]
        skipped = [
            Skipped(item.clip.id, problems[item.audio.key])
            for item in items
            if item.audio.key in problems
        ]
        outcomes = {name: job.error or _gather(job, usable) for name, job in jobs.items()}
    return Computed(usable, skipped, set(problems), outcomes)


def _fill_caches(
    jobs: dict[str, _Job], audios: Sequence[Audio], decodable: VectorCache, resources: Resources
) -> dict[str, str]:
    """Returns why each unusable clip is so."""
    problems: dict[str, str] = {}
    models = {name: job.model for name, job in jobs.items() if job.missing}
    tasks = (_task(batch, jobs) for batch in _batches(audios))
    if resources.scheduler is None:
        results = run_here(tasks, models, resources.threads)
    else:
        results = run_on_cluster(tasks, models, resources.scheduler, resources.device)
    title = f"Embedding ({', '.join(models)})" if models else "Checking clips"
    with closing(results), progress(title, len(audios)) as advance:
        for done in results:
            problems |= done.problems
            for name, outcome in done.outcomes.items():
                _keep(jobs[name], outcome)
            decodable.write(done.usable, np.empty((len(done.usable), 0), np.float32), 0.0)
            advance(len(done.usable) + len(done.problems))
            if jobs and all(job.error for job in jobs.values()):
                break
    return problems


def _batches(audios: Sequence[Audio]) -> Iterator[list[Audio]]:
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


def _task(audios: list[Audio], jobs: dict[str, _Job]) -> Task:
    keys = {audio.key for audio in audios}
    wanted = {name: keys & job.missing for name, job in jobs.items() if job.error is None}
    return Task(audios, {name: keys for name, keys in wanted.items() if keys})


def _keep(job: _Job, outcome: Rows | Exception) -> None:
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


def _gather(job: _Job, items: Sequence[Item]) -> Vectors | Exception:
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
    return Vectors(rows, len(keys) / max(seconds, 1e-9))


def _uneven_rows(job: _Job) -> BioembedError:
    return BioembedError(
        f"{job.model.request.name} returned rows of different lengths. "
        "It must return the same number of dimensions for every clip."
    )
