"""`train`: fit a learner to a data set's training individuals."""

import logging
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from bioembed._util.output import Output, output_files
from bioembed.audio.waveforms import decoding_once
from bioembed.core.embedder import EmbedderLike
from bioembed.core.registry import list_embedders
from bioembed.core.resources import Precision, Resources
from bioembed.embedding.compute import workers_of
from bioembed.embedding.fit import Recipe, needs_training, trained_folder, trained_model
from bioembed.embedding.model import Model
from bioembed.embedding.model_folder import DESCRIPTION, check_replaceable, existing_model
from bioembed.embedding.request import Request, Settings, single_request
from bioembed.embedding.training_set import training_set
from bioembed.errors import InputError, unknown_name
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.screening import screen
from bioembed.tables.splits import (
    SplitBy,
    can_split,
    check_seed,
    distinct_vocalizations,
    split_data,
)
from bioembed.workflows.auto_species import SPECIES_FILE, announce_species, measured, save_measured
from bioembed.workflows.band_warning import warn_of_band
from bioembed.workflows.load_data import Data, as_dataset, nothing_usable, warn_of_skipped

log = logging.getLogger("bioembed")

TrainOn = Literal["train", "all"]


def train(
    embedder: EmbedderLike,
    data: Data,
    out: str | os.PathLike[str],
    *,
    options: Settings | None = None,
    on: TrainOn = "train",
    split_by: SplitBy = "auto",
    seed: int = 0,
    device: str = "auto",
    jobs: int | None = None,
    precision: Precision = "auto",
) -> Path:
    """Train without labels and write the model to the folder `out`.

    `on="train"` uses the individuals that `bench` would train on, or every clip where there are
    too few individuals for a split. A model trained `on="all"` cannot be scored on this data.
    """
    request = single_request(embedder, options)
    if not request.spec.learns:
        learners = ", ".join(name for name, spec in list_embedders().items() if spec.learns)
        raise InputError(f"{request.name} needs no training. These learn: {learners or 'none'}.")
    if request.weights is not None:
        raise InputError("Training starts afresh, or resumes by itself. Drop the weights option.")
    if on not in get_args(TrainOn):
        raise unknown_name("part to train on", on, get_args(TrainOn))
    check_seed(seed)
    resources = Resources(device, jobs, precision)
    target = Path(out).expanduser().resolve()
    output = model_output(target)
    output.check()
    dataset = as_dataset(data)
    request = single_request(embedder, options, dataset.spec, precision)
    with decoding_once():
        items, skipped = _training_items(dataset, on, split_by, seed, resources)
        warn_of_skipped([*dataset.skipped, *skipped])
        unnamed = dataset.species_choice == "default" and request.spec.fits_every_clip
        if items and (unnamed or dataset.species_choice == "measured"):
            dataset = measured(dataset, items)
        announce_species(dataset)
        warn_of_band(dataset)
        recipe = Recipe(request=request, clips=training_set(dataset, items), seed=seed)
        with trained_folder(recipe, device) as folder, output.writing() as scratch:
            shutil.copytree(folder, scratch / target.name)
    save_measured(dataset, target.with_name(f"{target.name}.{SPECIES_FILE}"))
    return target


def model_output(folder: Path) -> Output:
    return output_files("train", folder.parent, folder.name, looks_ours=_holds_only_a_model)


def _holds_only_a_model(folder: Path) -> bool:
    with suppress(InputError):
        check_replaceable(folder)
        return (folder / DESCRIPTION).is_file()
    return False


def ready_model(request: Request, data: Dataset, seed: int, resources: Resources) -> Model:
    """Load any embedder. A learner without weights is trained on `data` first."""
    check_seed(seed)
    if needs_training(request):
        if not request.spec.fits_every_clip:
            log.info("%s has no weights set, so it learns from this data first.", request.name)
        items, _ = _training_items(
            data, "all" if request.spec.fits_every_clip else "train", "auto", seed, resources
        )
        return learnt_from(request, data, items, seed, resources)
    return existing_model(request, data.species, resources.local_device)


def learnt_from(
    request: Request, data: Dataset, items: Sequence[Item], seed: int, resources: Resources
) -> Model:
    clips, workers = training_set(data, items), workers_of(resources)
    recipe = Recipe(request=request, clips=clips, seed=seed, workers=workers)
    return trained_model(recipe, resources.local_device)


def _training_items(
    data: Dataset, on: TrainOn, split_by: SplitBy, seed: int, resources: Resources
) -> tuple[list[Item], list[Skipped]]:
    items: Sequence[Item]
    skipped: Sequence[Skipped]
    if on == "train" and (can_split(data) or split_by != "auto"):
        split = split_data(data, by=split_by, seed=seed)
        items, skipped = split.train, split.skipped
    else:
        if on == "train":
            log.info("With fewer than 3 individuals named there is no split: using every clip.")
        items, skipped = distinct_vocalizations(data.items, data)
    usable, unusable = screen(items, resources.threads)
    if unusable and not usable:
        raise nothing_usable(data.source, unusable)
    return usable, [*skipped, *unusable]
