"""`project embed`: new vectors for every clip, with the types and edits left as they are."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from bioembed._util.text import counted
from bioembed.audio.waveforms import decoding_once
from bioembed.core.options import options_as_dict
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.embedding.compute import compute_vectors
from bioembed.embedding.fit import Recipe, needs_training, trained_folder
from bioembed.embedding.model import Model
from bioembed.embedding.model_folder import existing_model, files_of, load_trained
from bioembed.embedding.request import Request
from bioembed.embedding.training_set import sounds_to_learn_from
from bioembed.errors import InputError
from bioembed.project.fit import fit_record, put_fit, with_fit
from bioembed.project.schema import DELETED, REJECTED
from bioembed.project.store import Store
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.opening import open_clips

log = logging.getLogger("bioembed")

# Another processor or decoder moves a vector by less than this.
SAME_COSINE = 0.999


def renew_vectors(
    store: Store, wanted: Request, stored_model: Callable[[], Model], resources: Resources
) -> None:
    """A project that has a fit gets a new one, since the old one is of other vectors."""
    with store.reading():
        revision, about, before = store.revision, store.about, store.vectors()
        items = store.items(np.arange(len(store.ids)))
        usable = ~np.isin(store.state.numbers, (DELETED, REJECTED))
    check_audio(items)
    species, device, spec = Species(**about["species"]), resources.device, wanted.spec
    changed = options_as_dict(wanted.options) != {**spec.earlier_defaults, **about["options"]}
    fits_again = changed and needs_training(wanted) and spec.fits_every_clip
    with ExitStack() as stack:
        if fits_again:
            log.info("%s has other options now, so it is fitted again on these clips.", wanted.name)
            stack.enter_context(decoding_once())
            some = [item for item, kept in zip(items, usable, strict=True) if kept] or items
            clips = sounds_to_learn_from(some, species, about["data"], about["simulated"])
            recipe = Recipe(request=wanted, clips=clips, seed=about["seed"])
            folder = stack.enter_context(trained_folder(recipe, device))
            model = load_trained(wanted, folder, None, device)
        elif needs_training(wanted):
            model = stored_model()
        else:
            model = existing_model(wanted, species, device)
        computed, files = compute_vectors([model], items, resources), files_of(model)
    rows = computed.rows(model.request.name)
    for first in computed.skipped:
        raise InputError(f"Cannot embed {first.id}: {first.reason}. Restore its recording.")
    unit, fit = with_fit(rows, bool(about.get("fit")) and not spec.fits_every_clip)
    record = {"embedder": model.request.name, **model.describe(), **fit_record(fit)}
    if fits_again:
        record["unwhitened"] = False
    with store.editing(revision):
        if unit.shape != before.shape or np.einsum("ij,ij->i", unit, before).min() < SAME_COSINE:
            store.drop_hierarchy()
            record["sorted_with"] = _sorted_with(about)
        store.put_meta(about={**store.about, **record}, dimensions=unit.shape[1])
        if fit is not None:
            put_fit(store, fit)
        store.put_model(files)
        store.put_vectors(range(len(unit)), unit)
        store.new_edition()


def _sorted_with(about: Mapping[str, Any]) -> Any:
    first = {name: about.get(name) for name in ("embedder", "version", "options")}
    return about.get("sorted_with", first)


def check_audio(items: Sequence[Item]) -> None:
    opened, skipped = open_clips([item.clip for item in items])
    changed = [
        Skipped(old.clip.id, "its file has changed")
        for old, new in zip(items, () if skipped else opened, strict=False)
        if old.audio.sha256 != new.audio.sha256
    ]
    if lost := [*skipped, *changed]:
        raise InputError(
            f"The audio of {counted(len(lost), 'clip')} is not where it was, the first being "
            f"{lost[0].id} ({lost[0].reason}). `bioembed project relocate` finds it again."
        )
