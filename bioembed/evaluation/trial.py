"""What a task is told of the clips that it scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bioembed.clustering.labels import Labels, codes
from bioembed.errors import InputError
from bioembed.evaluation.intervals import Mask, Resampled, resample
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Clip, Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.groups import column_of, events_of, linked
from bioembed.tables.splits import Split, individuals_of

# Hundreds of recordings or clips are left out in this many blocks, which is as sound and quicker.
MOST_BLOCKS = 30
_FEWEST_UNITS = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """The scored clips, in an order that their audio decides. Each array numbers them from 0.

    types, individuals: clips of unnamed individuals share one number.
    events: a clip with no event is an event of its own.
    occasions: clips of one event or recording share a number.
    groups: the values of the task's `apart` column, or else `occasions`. A clip should never be
        matched with another of its group or its occasion.
    units: what was held apart, and is left out in turn for an interval.
    clusterings: the clips' clusters under each seed, if a score is `of_clusters`.
    """

    clips: tuple[Clip, ...]
    types: Labels
    individuals: Labels
    events: Labels
    occasions: Labels
    groups: Labels
    units: Labels
    apart: str | None = None
    held_apart: str | None = None
    seed: int = 0
    clusterings: tuple[Labels, ...] = ()

    def resample(self, score: Callable[[Mask], float]) -> Resampled:
        """A score with what its interval needs. `score` takes a mask of the clips to count."""
        return resample(score, self.units)

    def holding_apart(self, column: str | None) -> "Trial":
        if column is None:
            return self
        values = column_of(clip_table(self.clips), column)
        for clip in (clip for clip, value in zip(self.clips, values, strict=True) if not value):
            raise InputError(
                f"{clip.origin or clip.id} has no {column}. Fill in a '{column}' column for every "
                "clip, or name another column as TASK:COLUMN."
            )
        return replace(self, groups=codes(values), apart=column)


def trial_of(items: Sequence[Item], data: Dataset, split: Split, seed: int = 0) -> Trial:
    clips, table = tuple(item.clip for item in items), clip_table(items)
    occasions = codes(linked(events_of(table), column_of(table, "recording")))
    events = codes(linked(events_of(table)))
    unit = unit_of(split)
    if unit == "individual":
        units = codes([clip.individual for clip in clips])
    elif unit in ("recording", "event", "clip") or not clips:
        units = (occasions if unit == "recording" else events) % MOST_BLOCKS
    else:
        units = codes(column_of(table, unit)) % MOST_BLOCKS
    return Trial(
        clips=clips,
        types=codes([data.type_of(clip) for clip in clips]),
        individuals=codes([clip.individual for clip in clips]),
        events=events,
        occasions=occasions,
        groups=occasions,
        units=units,
        held_apart=split.held_apart,
        seed=seed,
    )


def unit_of(split: Split) -> str:
    """What intervals resample: what was held apart, or else the largest unit that there is."""
    if split.held_apart not in (None, "clip"):
        return split.held_apart or ""
    clips = [item.clip for item in split.test]
    named = all(clip.individual for clip in clips)
    if named and len(individuals_of(split.test)) >= _FEWEST_UNITS:
        return "individual"
    if len(set(column_of(clip_table(clips), "recording"))) >= _FEWEST_UNITS:
        return "recording"
    return "event" if any(clip.event for clip in clips) else "clip"
