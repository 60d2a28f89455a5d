"""What is known about a set of clips, as integer codes."""

from collections.abc import Sequence
from dataclasses import dataclass

from bioembed.clustering.labels import Labels, codes
from bioembed.data.clips import Dataset, Item


@dataclass(frozen=True)
class Truth:
    """A clip with no event is an event of its own. `sites` is None unless every clip has one."""

    types: Labels
    individuals: Labels
    events: Labels
    sites: Labels | None


def truth_of(items: Sequence[Item], data: Dataset) -> Truth:
    clips = [item.clip for item in items]
    # One event is one individual's utterance, so each individual may count its own from 1.
    events = [(clip.individual, clip.event) if clip.event else n for n, clip in enumerate(clips)]
    sites = [clip.site for clip in clips]
    return Truth(
        types=codes([data.type_of(clip) for clip in clips]),
        individuals=codes([clip.individual for clip in clips]),
        events=codes(events),
        sites=codes(sites) if all(sites) else None,
    )
