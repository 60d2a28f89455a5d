"""From the boxes that were found to clips."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bioembed.segmentation.search import Boxes, bouts_of
from bioembed.tables.clips import Clip, Item
from bioembed.tables.readers.table import key
from bioembed.tables.writers import interval

PROMINENCE, BOUT, SCORE = "prominence_db", "bout", "score"
_OF_A_BOX = {"lowhz", "highhz", "lowfreqhz", "highfreqhz", "score", "example"}


def clips_of(
    searched: Sequence[tuple[Item, Boxes]],
    bouts: tuple[float, float] | None,
    examples: Sequence[Clip] = (),
) -> Iterator[Item]:
    """`bouts` are the longest pause in a bout and its least length, for notes."""
    numbers: Counter[object] = Counter()  # a recording may be searched in several intervals
    for item, boxes in searched:
        if bouts is None:
            yield from (_clip(item, box, {}, examples) for box in boxes)
            continue
        recording = item.audio.path.absolute(), item.audio.member
        for bout in bouts_of(boxes, *(seconds * item.audio.sample_rate for seconds in bouts)):
            numbers[recording] += 1
            yield from (_clip(item, box, {BOUT: str(numbers[recording])}, examples) for box in bout)


def _clip(item: Item, box: np.void, added: dict[str, str], examples: Sequence[Clip]) -> Item:
    first, speed = item.audio.start, item.audio.expansion
    audio = replace(item.audio, start=first + int(box["start"]), stop=first + int(box["stop"]))
    onset_s, offset_s = interval(Item(item.clip, audio))
    # A recording's event would make all of its songs count as one.
    clip = replace(item.clip, onset_s=onset_s, offset_s=offset_s, event=None)
    added = {**added, PROMINENCE: f"{box['peak_db']:.1f}"}
    replaced = set(map(key, added))
    if examples:
        example = examples[box["example"]]
        low, high = (float(f"{box[edge] / speed:.4g}") for edge in ("low_hz", "high_hz"))
        clip = replace(clip, label=example.label, band_hz=(low, high))
        audio = replace(audio, band_hz=(low * speed, high * speed))
        added |= {SCORE: f"{box['score']:.4f}", "low_hz": f"{low:g}", "high_hz": f"{high:g}"}
        added |= {"example": example.id}
        replaced |= _OF_A_BOX
    kept = {name: cell for name, cell in clip.extra.items() if key(name) not in replaced}
    return Item(replace(clip, extra={**kept, **added}), audio)
