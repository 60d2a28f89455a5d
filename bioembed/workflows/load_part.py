"""One part of a data set as waveforms, for plugins that analyse a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from bioembed._util.files import digest
from bioembed.audio.waveforms import Waveforms
from bioembed.errors import unknown_name
from bioembed.tables.clips import Clip
from bioembed.tables.dataset import Dataset
from bioembed.tables.screening import screen
from bioembed.tables.splits import (
    PARTS,
    SplitBy,
    can_split,
    check_seed,
    distinct_vocalizations,
    split_data,
)
from bioembed.workflows.load_data import Data, as_dataset, warn_of_skipped


@dataclass(frozen=True, kw_only=True)
class Part:
    """`waveforms[i]`, which is decoded on access, is the sound of `clips[i]`."""

    name: str
    data: Dataset
    clips: tuple[Clip, ...]
    waveforms: Sequence[NDArray[np.float32]]


def load_part(
    data: Data,
    part: Literal["train", "val", "test", "all"] | None = None,
    *,
    sample_rate: int,
    split_by: SplitBy = "auto",
    seed: int = 0,
    most: int | None = None,
) -> Part:
    """The usable clips of a part of the split that `bench` makes, or a sample of `most` of them.

    By default that is val, else train, and every clip only where the data cannot be split.
    """
    if part not in (None, "all", *PARTS):
        raise unknown_name("part", str(part), ("all", *PARTS))
    check_seed(seed)
    dataset = as_dataset(data)
    if part == "all" or (part is None and not can_split(dataset)):
        name, (items, skipped) = "all", distinct_vocalizations(dataset.items, dataset)
    else:
        split = split_data(dataset, by=split_by, seed=seed)
        name = part or ("val" if split.val else "train")
        items, skipped = list(getattr(split, name)), list(split.skipped)
    sample = sorted(items, key=lambda item: digest(seed, item.audio.key))[:most]
    usable, unusable = screen(sample)
    warn_of_skipped([*dataset.skipped, *skipped, *unusable])
    return Part(
        name=name,
        data=dataset,
        clips=tuple(item.clip for item in usable),
        waveforms=Waveforms([item.audio for item in usable], sample_rate),
    )
