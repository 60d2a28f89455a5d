"""`embed`: a data set to one vector per clip."""

import logging
import os
import shutil
from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from pathlib import Path

from bioembed._util.text import counted
from bioembed.audio.waveforms import decoding_once
from bioembed.core.embedder import EmbedderLike
from bioembed.core.resources import Precision, Resources
from bioembed.embedding.compute import compute_vectors
from bioembed.embedding.embeddings import Embeddings, check_destination
from bioembed.embedding.fit import needs_training
from bioembed.embedding.model import Model
from bioembed.embedding.request import Settings, single_request
from bioembed.errors import InputError
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset
from bioembed.workflows.auto_species import (
    SPECIES_FILE,
    announce_species,
    measured_unless_named,
    save_measured,
)
from bioembed.workflows.band_warning import warn_of_band
from bioembed.workflows.load_data import Data, as_dataset, nothing_usable, warn_of_skipped
from bioembed.workflows.train import model_output, ready_model

log = logging.getLogger("bioembed")


def embed(
    data: Data,
    embedder: EmbedderLike | None = None,
    *,
    options: Settings | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    device: str = "auto",
    jobs: int | None = None,
    precision: Precision = "auto",
    scheduler: str | None = None,
) -> Embeddings:
    """One row for each usable clip, in input order, also saved to `out` if that is given.

    `embedder` defaults to the species' own, which is `blend` unless a profile names another. A
    learner with no `weights` option is first trained as `train` would train it. Its vectors
    compare only with those of the same `Embeddings.fit`, which is saved as the folder `OUT.fit`:
    give that as `weights` to embed more clips alike.
    """
    if embedder is not None:
        single_request(embedder, options)  # a misspelt name should not wait for the files to open
    resources = Resources(device, jobs, precision, scheduler)
    if out is not None:
        check_destination(Path(out))
    with ExitStack() as keeping:
        keeping.enter_context(decoding_once())  # measuring a species decodes every clip
        dataset = as_dataset(data)
        request = single_request(embedder or dataset.species.embedder, options)
        fit = None if out is None or not needs_training(request) else fit_folder(Path(out))
        if fit:
            model_output(fit).check()
        if needs_training(request) and request.spec.fits_every_clip:
            dataset = measured_unless_named(dataset)
        if dataset.species_choice != "measured":
            keeping.close()
        announce_species(dataset)
        _, embeddings, model = embed_dataset(dataset, embedder, options, seed, resources)
    if out is not None:
        embeddings.save(out)
        save_measured(dataset, Path(out).with_suffix(f".{SPECIES_FILE}"))
    if needs_training(request):
        remedy = f"train {request.name} with `bioembed train`, and give that as its weights"
        if fit and model.folder and model.folder.exists():
            with model_output(fit).writing() as scratch:
                shutil.copytree(model.folder, scratch / fit.name)
            remedy = f"add --set {request.name}.weights={fit}"
        log.warning(
            "%s was fitted to these clips (fit %s), so these vectors cannot be compared or pooled "
            "with those of another run. To embed more clips alike, %s.",
            *(request.name, embeddings.fit, remedy),
        )
    return embeddings


def fit_folder(vectors: Path) -> Path:
    return vectors.with_name(f"{vectors.name}.fit")


def embed_dataset(
    dataset: Dataset,
    embedder: EmbedderLike | None,
    options: Settings | None,
    seed: int,
    resources: Resources,
) -> tuple[list[Item], Embeddings, Model]:
    """The usable clips, their vectors, and the model that made them."""
    chosen = embedder or dataset.species.embedder
    request = single_request(chosen, options, dataset.spec, resources.precision)
    with decoding_once() if needs_training(request) else nullcontext():
        model = ready_model(request, dataset, seed, resources)
        if model.candidates:
            raise InputError(
                f"These options leave {request.name} a choice that needs labelled val individuals. "
                f"Run `bioembed bench` to make it, then set it, as in {model.candidates[0]}."
            )
        warn_of_band(dataset, {request.name: model.embedder.sample_rate})
        computed = compute_vectors([model], dataset.items, resources)
    vectors = computed.rows(request.name)
    skipped = (*dataset.skipped, *computed.skipped)
    if not computed.items:
        raise nothing_usable(dataset.source, skipped)
    warn_of_skipped(skipped)
    problems = [dataset.species.length_problem(item.audio.duration_s) for item in computed.items]
    for problem in sorted(filter(None, set(problems))):
        log.warning("Embedded %s %s.", counted(problems.count(problem), "clip"), problem)
    about = {
        "embedder": model.describe()["weights"].get("given", request.name),
        **model.describe(),
        "citation": request.spec.citation,
        "species": asdict(model.species),
        "data": dataset.source,
        "simulated": dataset.simulated,
    }
    ids = tuple(item.clip.id for item in computed.items)
    embeddings = Embeddings(
        vectors=vectors, ids=ids, skipped=skipped, about=about, table=clip_table(computed.items)
    )
    return computed.items, embeddings, model
