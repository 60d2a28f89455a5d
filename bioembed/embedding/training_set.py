"""What a learner is trained on, and what its model records of that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from bioembed._util.arrays import Array
from bioembed.audio.waveforms import Waveforms
from bioembed.core.species import Species
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.screening import in_order_of_sound
from bioembed.tables.splits import individuals_of


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """`keys` are the sounds' digests, sorted. `waveforms` gives the sounds at any sample rate."""

    keys: list[str]
    waveforms: Callable[[int], Sequence[Array]]
    species: Species
    source: str
    individuals: list[str]
    simulated: bool = False


def training_set(data: Dataset, usable: Sequence[Item]) -> TrainingSet:
    return sounds_to_learn_from(usable, data.species, data.source, data.simulated)


def sounds_to_learn_from(
    usable: Sequence[Item], species: Species, source: str, simulated: bool
) -> TrainingSet:
    """Clips go in by their sound, since their order may tell their labels."""
    audios = [item.audio for item in usable]
    return TrainingSet(
        keys=sorted({audio.key for audio in audios}),
        waveforms=partial(Waveforms, in_order_of_sound(audios)),
        species=species,
        source=source,
        individuals=individuals_of(usable),
        simulated=simulated,
    )
