"""What must hold before a benchmark starts its long work."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from bioembed._util.text import counted
from bioembed.clustering.projection import FEWEST_CLIPS
from bioembed.embedding.model_folder import model_folder, read_description, trained_clips
from bioembed.embedding.request import Request
from bioembed.embedding.shared_fit import Fit
from bioembed.errors import InputError
from bioembed.evaluation.tasks.retrieval import answerable
from bioembed.evaluation.trial import trial_of
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.splits import Split, individuals_of

log = logging.getLogger("bioembed")


def labelled_by_individual(data: Dataset) -> Dataset:
    """For tasks that tell individuals apart, whatever types they sing."""
    if data.table["individual"].isna().all():
        raise InputError(f"{data.source} names no individuals. Add an 'individual' column.")
    return replace(data, table=data.table.assign(label=data.table["individual"]))


def labelled_only(split: Split) -> Split:
    """Val and test clips need a label. Training clips do not."""
    unlabelled = [item for item in (*split.val, *split.test) if not item.clip.label]
    return replace(
        split,
        val=tuple(item for item in split.val if item.clip.label),
        test=tuple(item for item in split.test if item.clip.label),
        skipped=(*split.skipped, *(Skipped(item.clip.id, "no label") for item in unlabelled)),
    )


def check_enough(split: Split, data: Dataset, *, tuned: bool, is_fold: bool = False) -> None:
    if not any(clip.label for clip in data.clips):
        raise InputError(
            f"{data.source} has no labels to score against. Add a 'label' column, or lay the "
            "folder out as individual/label/clip.wav. `bioembed embed` needs none."
        )
    _check_part("test", split.test, split, data, is_fold)
    if tuned and split.held_apart:
        _check_part("val", split.val, split, data, is_fold)


def check_can_fit(split: Split, data: Dataset) -> None:
    if len(split.train) < FEWEST_CLIPS:
        raise InputError(
            f"The shared fit is learnt from at least {FEWEST_CLIPS} training clips, and "
            f"{data.source} has {len(split.train)}. Move some to train, or use --fit none."
        )


def check_val_can_choose(split: Split, data: Dataset) -> None:
    val = trial_of(split.val, data, split)
    if not (split.val and answerable(val.types, val.events).any()):
        raise InputError(
            f"An embedder's options leave a choice to the val clips, and {data.source} has no "
            "type that is heard twice there. Add val clips, or set the option to one value."
        )


def heard_in_training(request: Request, items: Sequence[Item], split: Split) -> list[str]:
    """The individuals of `items` that a user's model learned from, or else the clips."""
    if request.weights is None or split.held_apart is None:
        return []
    folder = model_folder(request.weights)
    individuals, clips = set(read_description(folder).individuals), trained_clips(folder)
    if not split.has_unheard_individuals:
        return [item.clip.id for item in items if item.audio.key in clips]
    return individuals_of(
        [item for item in items if item.clip.individual in individuals or item.audio.key in clips]
    )


def saw_test_individuals(request: Request, splits: Sequence[Split], allowed: bool) -> bool:
    """Whether a user's model learned from what is held apart, which is refused by default."""
    split, folder = splits[0], request.weights and model_folder(request.weights)
    unit = "individual" if split.has_unheard_individuals else "clip"
    names = heard_in_training(request, [item for each in splits for item in each.test], split)
    if names and not allowed:
        drawn = not split.has_unheard_individuals and split.method != "given"
        remedy = "Train it with the same --seed and --split-by" + f" {split.method}" * drawn
        if len(splits) > 1:
            remedy = "Drop its weights, so that each fold trains its own, or use --folds 1"
        raise InputError(
            f"{folder} was trained on {counted(len(names), f'test {unit}')} "
            f"({', '.join(names[:5])}{', ...' * (len(names) > 5)}), so its score would flatter it. "
            f"{remedy}, or pass --allow-seen-individuals."
        )
    if len(splits) == 1 and heard_in_training(request, split.val, split):
        log.warning("%s was trained on val %ss, so its tuning may not carry over.", folder, unit)
    return bool(names)


def fitted_on_scored_clips(request: Request, split: Split, fit: Fit) -> bool:
    """With nothing held apart a learner hears the scored clips, as it hears a user's."""
    if request.spec.fits_every_clip and not request.spec.learns:  # its vectors came fitted
        return True
    if split.held_apart is not None:
        return False
    if fit == "shared" and not request.spec.fits_every_clip:
        return True
    if not request.spec.learns:
        return False
    if request.weights is None:
        return True
    clips = trained_clips(model_folder(request.weights))
    return any(item.audio.key in clips for item in split.test)


def _check_part(
    name: str, items: Sequence[Item], split: Split, data: Dataset, is_fold: bool
) -> None:
    types = {data.type_of(item.clip) for item in items}
    if len(items) >= FEWEST_CLIPS and len(types) >= 2:
        return
    skipped = (*data.skipped, *split.skipped)
    cause = (
        f" {len(skipped):,} were skipped, such as {skipped[0].id} ({skipped[0].reason})."
        if skipped
        else ""
    )
    if split.held_apart is None:
        raise InputError(
            f"A benchmark needs at least {FEWEST_CLIPS} labelled clips of 2 types, and "
            f"{data.source} has {counted(len(items), 'clip')} of {counted(len(types), 'type')}."
            f"{cause} Add clips."
        )
    if is_fold:
        raise InputError(
            f"Each fold needs at least {FEWEST_CLIPS} labelled clips of 2 types. Even in two "
            f"folds, one of {data.source} has {counted(len(items), 'clip')} of "
            f"{counted(len(types), 'type')}.{cause} Add clips or individuals, or drop --folds and "
            "score every clip with --split-by none."
        )
    hint = " With --clustering paper, val is not needed." * (name == "val")
    raise InputError(
        f"The {name} split needs at least {FEWEST_CLIPS} labelled clips of 2 types, and that of "
        f"{data.source} has {counted(len(items), 'clip')} of {counted(len(types), 'type')}.{cause} "
        f"Add clips or individuals, or move some to {name} in a 'split' column, or score "
        f"every clip with --split-by none.{hint}"
    )
