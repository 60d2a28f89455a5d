"""How far the boxes that were found agree with a user's own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bioembed.audio.excerpt import Audio
from bioembed.segmentation.candidates import overlaps

LEAST_OVERLAP = 0.5


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """A found box and a true one match if they share half of their joint span of time.

    The errors are the median distances between matched boxes' ends, and None without a match.
    """

    true: int
    found: int
    matched: int
    onset_error_s: float | None
    offset_error_s: float | None

    @property
    def recall(self) -> float:
        return self.matched / max(self.true, 1)

    @property
    def precision(self) -> float:
        return self.matched / max(self.found, 1)


def matches(found: Sequence[Audio], true: Sequence[Audio]) -> dict[int, int]:
    """The true box of each found box that has one, by their places. Each is matched once."""
    in_file = defaultdict(list)
    for place, audio in enumerate(true):
        in_file[audio.sha256].append((audio.start, audio.stop, place))
    tables = {file: np.array(sorted(rows)) for file, rows in in_file.items()}
    pairs = []
    for place, audio in enumerate(found):
        if (table := tables.get(audio.sha256)) is not None:
            reach = 2 * audio.start - audio.stop, audio.stop
            near = table[slice(*np.searchsorted(table[:, 0], reach))]
            shares = overlaps(np.array([[audio.start, audio.stop]]), near)[0]
            pairs += [
                (_bands_apart(audio, true[other]), -share, place, other)
                for share, other in zip(shares.tolist(), near[:, 2].tolist(), strict=True)
                if share >= LEAST_OVERLAP and _one_channel(audio, true[other])
            ]
    matched: dict[int, int] = {}
    taken = set()
    for *_, place, other in sorted(pairs):
        if place not in matched and other not in taken:
            matched[place] = other
            taken.add(other)
    return matched


def agreement_of(found: Sequence[Audio], true: Sequence[Audio], pairs: dict[int, int]) -> Agreement:
    errors = [
        np.array([found[a].start - true[b].start, found[a].stop - true[b].stop])
        / found[a].sample_rate
        for a, b in pairs.items()
    ]
    onset_s, offset_s = np.median(np.abs(errors), axis=0).tolist() if errors else (None, None)
    return Agreement(
        true=len(true),
        found=len(found),
        matched=len(pairs),
        onset_error_s=onset_s,
        offset_error_s=offset_s,
    )


def _bands_apart(one: Audio, other: Audio) -> bool:
    if one.band_hz is None or other.band_hz is None:
        return False
    return one.band_hz[0] >= other.band_hz[1] or other.band_hz[0] >= one.band_hz[1]


def _one_channel(one: Audio, other: Audio) -> bool:
    return one.channel == other.channel or None in (one.channel, other.channel)
