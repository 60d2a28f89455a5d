"""Train a learner once for each recipe, resuming where a killed run stopped."""

import logging
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from filelock import FileLock, Timeout

from bioembed._util.files import atomic_path, cache_folder, digest
from bioembed._util.text import counted, duration_text
from bioembed.core.embedder import Learner
from bioembed.embedding.model import Model, build_model
from bioembed.embedding.model_folder import (
    load_trained,
    read_description,
    training_options,
    write_description,
)
from bioembed.embedding.request import Request, heard_of, with_precision_chosen
from bioembed.embedding.run import Run, Workers, plot_curves
from bioembed.embedding.training_set import TrainingSet
from bioembed.errors import InputError

log = logging.getLogger("bioembed")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    request: Request
    clips: TrainingSet
    seed: int
    workers: Workers | None = None

    @property
    def key(self) -> str:
        return digest(
            self.request.family,
            self.request.code,
            training_options(self.request),
            heard_of(self.clips.species, self.request),
            self.clips.keys,
            # These two change no weight, but the model records them and is judged by them.
            self.clips.species.name,
            self.clips.individuals,
            self.seed,
        )


def needs_training(request: Request) -> bool:
    return request.spec.learns and request.weights is None


def trained_model(recipe: Recipe, device: str) -> Model:
    # Loading from disk even after a fresh training makes cached and cold runs agree.
    with trained_folder(recipe, device) as folder:
        model = load_trained(recipe.request, folder, recipe.clips.species, device)
    # A cached model may have been trained under a profile that differs in what it cannot hear.
    return replace(model, species=recipe.clips.species)


@contextmanager
def trained_folder(recipe: Recipe, device: str) -> Iterator[Path]:
    """The folder of the recipe's model, which is trained now unless the cache holds it."""
    if not recipe.clips.keys:
        raise InputError(
            f"{recipe.request.name} learns from training clips, and {recipe.clips.source} has no "
            f"usable ones. Put some individuals in the train split, or set its weights."
        )
    recipe = replace(recipe, request=with_precision_chosen(recipe.request, device))
    with ExitStack() as stack:
        if recipe.request.code is None:
            home = Path(
                stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            )
        else:
            home = cache_folder("models")
        folder = home / recipe.key
        stack.enter_context(_locked(home / f"{recipe.key}.lock"))
        if not _intact(folder):
            _fit(recipe, device, home / f"{recipe.key}.unfinished", folder)
        yield folder


def _fit(recipe: Recipe, device: str, workplace: Path, folder: Path) -> None:
    request, clips = recipe.request, recipe.clips
    model = build_model(request, recipe.clips.species, device)
    learner, cluster = cast(Learner, model.embedder), recipe.workers
    preset = request.preset
    title = f"{request.family} ({preset})" if preset else request.family
    log.info("Training %s on %s.", title, counted(len(clips.keys), "clip"))
    if cluster and not request.spec.fits_every_clip:
        log.warning("Training runs on this machine (--device %s), not on the cluster.", device)
    started = time.monotonic()
    with ExitStack() as stack:
        run = Run(title, recipe.seed, workplace, stack, (cluster, model) if cluster else None)
        # Bare samples of the training clips: there is no way from here to a label or other clips.
        learner.fit(clips.waveforms(learner.sample_rate), run)
    log.info("Trained %s in %s.", title, duration_text(time.monotonic() - started))
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        learner.save(scratch)
        if run.metrics.exists():
            shutil.copyfile(run.metrics, scratch / "metrics.csv")
            plot_curves(run.metrics, scratch / "curves.png", f"Training of {title}")
        write_description(scratch, request, clips, recipe.seed)
    shutil.rmtree(workplace, ignore_errors=True)


def _intact(folder: Path) -> bool:
    try:
        read_description(folder)
    except InputError:
        if folder.exists():
            log.warning("The cached model %s is damaged. It will be trained again.", folder)
        return False
    return True


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.info("Another run is training the same model. Waiting for it.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
