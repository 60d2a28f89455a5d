"""What clips have in common besides their name, and so must not be mistaken for it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from bioembed.clustering.labels import Labels, codes
from bioembed.tables.clips import Clip
from bioembed.tables.readers.exports import own_cell


def _date(clip: Clip) -> Hashable:
    return own_cell(clip, "date") or own_cell(clip, "day")


def _recording(clip: Clip) -> Hashable:
    return own_cell(clip, "recording") or (clip.onset_s is not None and (clip.path, clip.member))


def event(clip: Clip) -> Hashable:
    return clip.event and (clip.individual, clip.event)


# From the widest to the narrowest. Each gives something false where a clip does not say.
_OCCASIONS: dict[str, Callable[[Clip], Hashable]] = {
    "individual": lambda clip: clip.individual,
    "date": _date,
    "recording": _recording,
    "event": event,
}


def numbered(clips: Sequence[Clip], value: Callable[[Clip], Hashable]) -> Labels:
    """Equal numbers for equal values, and one of its own for a clip that has none."""
    return codes([value(clip) or place for place, clip in enumerate(clips)])


def to_hold_out(known: Sequence[Clip], names: Labels, new: Sequence[Clip]) -> tuple[str, Labels]:
    """The widest occasion in which new clips differ from the catalogue's, and most names recur.

    Trials that are held out by it are as hard as the new clips will be.
    """
    for word, value in _OCCASIONS.items():
        seen = {value(clip) for clip in known} - {None, "", False}
        theirs = [value(clip) for clip in new]
        # A clip that does not name its singer is no stranger for that, but is of another day.
        strangers = sum(each not in seen and bool(each or word != "individual") for each in theirs)
        if len(seen) < 2 or 2 * strangers < len(new):
            continue
        occasions = numbered(known, value)
        pairs = np.unique(np.column_stack([names, occasions]), axis=0)
        if (np.bincount(pairs[:, 0])[names] > 1).mean() > 0.5:
            return word, occasions
    return "clip", numbered(known, event)


def confounds(clips: Sequence[Clip]) -> dict[str, tuple[int, int]]:
    """Where most individuals were heard at one site, on one date or in one recording: how many
    of how many. It is no confound if all share the same one."""
    found = {}
    for word, value in (("site", lambda c: c.site), ("date", _date), ("recording", _recording)):
        values = defaultdict(set)
        for clip in clips:
            if own := value(clip):
                values[clip.individual].add(own)
        single = sum(len(each) == 1 for each in values.values())
        if len(set().union(*values.values())) > 1 and 2 * single >= len(values):
            found[word] = single, len(values)
    return found


def says_when_or_where(clips: Sequence[Clip]) -> bool:
    return any(clip.site or _date(clip) for clip in clips)
