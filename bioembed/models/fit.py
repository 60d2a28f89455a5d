"""Train a learner once for each recipe, resuming where a killed run stopped."""

import logging
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from filelock import FileLock, Timeout

from bioembed._util.files import atomic_path, cache_folder, digest
from bioembed._util.text import counted, duration_text
from bioembed.core.embedder import Learner
from bioembed.data.audio import Waveforms
from bioembed.data.clips import Dataset, Item
from bioembed.data.splits import individuals_of
from bioembed.errors import InputError
from bioembed.models.model import build_model
from bioembed.models.request import Request, heard_of
from bioembed.models.run import Run, plot_curves
from bioembed.models.stored import read_description, training_options, write_description

log = logging.getLogger("bioembed")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`items` are the usable training clips, ordered by audio digest."""

    request: Request
    data: Dataset
    items: Sequence[Item]
    seed: int

    @property
    def key(self) -> str:
        return digest(
            self.request.family,
            self.request.code,
            training_options(self.request),
            heard_of(self.data.species, self.request),
            [item.audio.key for item in self.items],
            # These two change no weight, but the model records them and is judged by them.
            self.data.species.name,
            individuals_of(self.items),
            self.seed,
        )


@contextmanager
def trained_folder(recipe: Recipe, device: str) -> Iterator[Path]:
    """The folder of the recipe's model, which is trained now unless the cache holds it."""
    if not recipe.items:
        raise InputError(
            f"{recipe.request.name} learns from training clips, and {recipe.data.source} has no "
            f"usable ones. Put some individuals in the train split, or set its weights."
        )
    with ExitStack() as stack:
        if recipe.request.code is None:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        else:
            home = cache_folder("models")
        folder = home / recipe.key
        stack.enter_context(_locked(home / f"{recipe.key}.lock"))
        if not _intact(folder):
            _fit(recipe, device, home / f"{recipe.key}.unfinished", folder)
        yield folder


def _fit(recipe: Recipe, device: str, workplace: Path, folder: Path) -> None:
    request, items = recipe.request, recipe.items
    learner = cast(Learner, build_model(request, recipe.data.species, device).embedder)
    preset = getattr(request.options, "preset", None)
    title = f"{request.family} ({preset})" if preset else request.family
    log.info("Training %s on %s.", title, counted(len(items), "clip"))
    started = time.monotonic()
    with ExitStack() as stack:
        run = Run(title, recipe.seed, workplace, stack)
        # Bare samples of the training clips: there is no way from here to a label or other clips.
        learner.fit(Waveforms([item.audio for item in items], learner.sample_rate), run)
    log.info("Trained %s in %s.", title, duration_text(time.monotonic() - started))
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        learner.save(scratch)
        if run.metrics.exists():
            shutil.copyfile(run.metrics, scratch / "metrics.csv")
            plot_curves(run.metrics, scratch / "curves.png", f"Training of {title}")
        write_description(scratch, request, recipe.data, items, recipe.seed)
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
