"""From the user's examples to a search for more like them. This is where the embedder comes in."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from threading import Lock

import numpy as np

from bioembed._util.array_cache import array_digest
from bioembed._util.arrays import Array
from bioembed._util.files import digest
from bioembed._util.text import counted
from bioembed.audio.files import UnusableAudio, resample
from bioembed.core.resources import Resources
from bioembed.core.species import AUTO, Species
from bioembed.embedding.batch import checked_rows
from bioembed.embedding.fit import Recipe, needs_training, trained_model
from bioembed.embedding.function import is_function
from bioembed.embedding.model import Model
from bioembed.embedding.model_folder import existing_model
from bioembed.embedding.request import Request
from bioembed.embedding.training_set import TrainingSet
from bioembed.errors import InputError, as_ours
from bioembed.project.as_data import checked_in
from bioembed.segmentation.by_example import Embed, fit_search
from bioembed.segmentation.candidates import band_of
from bioembed.segmentation.classifier import WANTED
from bioembed.segmentation.examples import Example, read_example
from bioembed.segmentation.proposer import proposer_for
from bioembed.segmentation.sampling import commonest_rate
from bioembed.segmentation.settings import is_unnamed
from bioembed.segmentation.stretches import Sound
from bioembed.segmentation.training import TrainingBox, training_boxes
from bioembed.tables.boxes import boxed_audio
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.opening import open_clips
from bioembed.tables.readers.exports import is_rejected
from bioembed.workflows.auto_species import at_rate, measured_species
from bioembed.workflows.load_data import nothing_usable, warn_of_skipped
from bioembed.workflows.segmenting.detector import Learnt

log = logging.getLogger("bioembed")

_MOST_WANTED = 240
_MOST_REJECTED = 120
_ENOUGH_CONFIRMED = 5
_BATCH = 32


def learn(
    shown: Dataset, data: Dataset, request: Request, seed: int, resources: Resources
) -> Learnt:
    items, examples = _read_examples(shown)
    wanted = [example for example in examples if example.wanted]
    audios = data.table["audio"].tolist()
    rate = min(commonest_rate(audios), *(example.rate for example in wanted))
    proposer = proposer_for(wanted, 0.48 * rate)
    training = training_boxes(examples, audios, proposer, resources.threads)
    if sum(box.kind == WANTED for box in training) < 2:
        low, high = band_of(proposer.shapes)
        raise InputError(
            f"The examples in {shown.source} lie from {low:,.0f} to {high:,.0f} Hz, and could not "
            f"be heard in the recordings of {data.source}. Check that those can be read, and that "
            "their sample rate is at least twice that."
        )
    species = data.species
    if is_unnamed(species):
        whole = [Item(item.clip, replace(item.audio, band_hz=None)) for item in items]
        species = measured_species(whole[: len(wanted)], AUTO)
        if is_function(request.spec):  # it may count on the recordings' own rate
            species = at_rate(species, data.species.sample_rate)
    model = _model_for(request, training, species, shown.source, seed, resources.device)
    clips = [_labelled(item.clip, shown) for item in items]
    return Learnt(
        search=fit_search(training, proposer, embedding_with(model)),
        model=model,
        source=shown.source,
        ids=tuple(clip.id for clip in clips),
        labels=tuple(clip.label for clip in clips),
        wanted=len(wanted),
    )


def examples_key(shown: Dataset) -> str:
    sides = (boxed_audio(clip_table(side)) if side else [] for side in _wanted_and_rejected(shown))
    labels = sorted(f"{item.audio.key} {item.clip.label}" for item in shown.items)
    return digest([sorted(f"{a.key} {a.band_hz}" for a in side) for side in sides], labels)


def _wanted_and_rejected(shown: Dataset) -> tuple[list[Item], list[Item]]:
    wanted = [item for item in shown.items if not is_rejected(item.clip)]
    rejected = [item for item in shown.items if is_rejected(item.clip)]
    if shown.reading.get("format") in ("project", "clusters"):
        approved, refused = checked_in(Path(shown.source).expanduser())
        rejected += open_clips(refused)[0]
        # What nobody has checked may be an earlier search's mistake, and most so if it has no type.
        sure = [item for item in wanted if item.audio.key in approved]
        typed = [item for item in wanted if item.clip.label]
        wanted = sure if len(sure) >= _ENOUGH_CONFIRMED else typed or wanted
    return wanted, rejected


def _read_examples(shown: Dataset) -> tuple[list[Item], list[Example]]:
    """The wanted ones come first."""
    wanted, rejected = _wanted_and_rejected(shown)
    chosen = [(item, True) for item in _some_of_each_label(wanted, _MOST_WANTED)]
    chosen += [(item, False) for item in _some_of_each_label(rejected, _MOST_REJECTED)]
    items, examples, skipped = [], [], list(shown.skipped)
    audios = boxed_audio(clip_table([item for item, _ in chosen]))
    for (item, is_wanted), audio in zip(chosen, audios, strict=True):
        boxed = item.clip.onset_s is not None
        try:
            examples.append(read_example(audio, boxed=boxed, wanted=is_wanted))
            items.append(item)
        except UnusableAudio as problem:
            skipped.append(Skipped(item.clip.id, str(problem)))
    if not any(example.wanted for example in examples):
        if wanted:
            raise nothing_usable(shown.source, skipped)
        raise InputError(f"Every clip in {shown.source} is rejected. Add one that is wanted.")
    warn_of_skipped(skipped)
    return items, examples


def _some_of_each_label(items: Sequence[Item], most: int) -> list[Item]:
    """The order of a table's rows plays no part."""
    by_label = defaultdict(list)
    for item in sorted(items, key=lambda item: item.audio.key):
        by_label[item.clip.label or item.clip.individual].append(item)
    if len(items) > most:
        log.info("Using %d of %s, from each label in turn.", most, counted(len(items), "example"))
    return [*filter(None, chain(*zip_longest(*by_label.values())))][:most]


def _labelled(clip: Clip, shown: Dataset) -> Clip:
    """In a folder of examples, the one level of subfolders says what they are."""
    by_folder = shown.reading.get("format") == "folder" and clip.label is None
    return replace(clip, label=clip.individual) if by_folder else clip


def _model_for(
    request: Request,
    training: Sequence[TrainingBox],
    species: Species,
    source: str,
    seed: int,
    device: str,
) -> Model:
    """A learner is fitted to the examples' copies and the candidates together, with no labels."""
    if not needs_training(request):
        return existing_model(request, species, device)
    sounds = {digest(array_digest(each.sound[0]), each.sound[1]): each.sound for each in training}
    clips = TrainingSet(
        keys=sorted(sounds),
        waveforms=lambda rate: [resample(*sounds[key], rate) for key in sorted(sounds)],
        species=species,
        source=source,
        individuals=[],
    )
    return trained_model(Recipe(request=request, clips=clips, seed=seed), device)


def embedding_with(model: Model) -> Embed:
    one_at_a_time = Lock()  # an embedder need not be safe for threads

    def embed(sounds: Sequence[Sound]) -> Array:
        waveforms = [resample(*sound, model.embedder.sample_rate).copy() for sound in sounds]
        batches = (waveforms[at : at + _BATCH] for at in range(0, len(waveforms), _BATCH))
        try:
            with one_at_a_time:
                return np.concatenate([checked_rows(model, batch) for batch in batches])
        except Exception as error:
            raise as_ours(error, model.request.name) from error

    return embed
