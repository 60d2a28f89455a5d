"""From the boxes that were found to a clip table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bioembed.segmentation.search import Boxes, bouts_of, boxes_of
from bioembed.tables.cells import TEXT
from bioembed.tables.clip_table import with_own_columns
from bioembed.tables.clips import Clip
from bioembed.tables.manifest_frame import interval_of

PROMINENCE, BOUT, SCORE = "prominence_db", "bout", "score"


def found_clips(
    searched: pd.DataFrame,
    found: Sequence[Boxes],
    bouts: tuple[float, float] | None,
    examples: Sequence[Clip] = (),
) -> pd.DataFrame:
    """A row for each box, with the columns of the row that it was found in.

    bouts: for notes, the longest pause in a bout and its least length.
    """
    added: dict[str, object] = {}
    if bouts:
        found, added[BOUT] = _in_bouts(searched, found, bouts)
    boxes = np.concatenate([boxes_of([]), *found])
    table = searched.iloc[np.repeat(np.arange(len(found)), [len(each) for each in found])]
    spans = zip(table["audio"], boxes["start"].tolist(), boxes["stop"].tolist(), strict=True)
    audios = [replace(a, start=a.start + start, stop=a.start + stop) for a, start, stop in spans]
    onsets, offsets = np.reshape([interval_of(audio) for audio in audios], (-1, 2)).T
    table = table.reset_index(drop=True).assign(onset_s=onsets, offset_s=offsets)
    table["event"] = pd.Series(dtype=TEXT)  # a recording's would make all of its songs count as one
    added[PROMINENCE] = boxes["peak_db"].astype(float).round(1)
    if examples:
        edges = boxes[["low_hz", "high_hz"]].tolist()
        bands = [
            (float(f"{low / audio.expansion:.4g}"), float(f"{high / audio.expansion:.4g}"))
            for audio, (low, high) in zip(audios, edges, strict=True)
        ]
        audios = [
            replace(audio, band_hz=(low * audio.expansion, high * audio.expansion))
            for audio, (low, high) in zip(audios, bands, strict=True)
        ]
        nearest = [examples[place] for place in boxes["example"]]
        table["label"] = pd.Series([clip.label for clip in nearest], dtype=TEXT)
        table["band_hz"] = pd.Series(bands, dtype=object)
        added[SCORE] = boxes["score"].astype(float).round(4)
        added["low_hz"], added["high_hz"] = np.reshape(bands, (-1, 2)).T
        added["example"] = pd.Series([clip.id for clip in nearest], dtype=TEXT)
    return with_own_columns(table.assign(audio=pd.Series(audios, dtype=object)), added)


def _in_bouts(
    searched: pd.DataFrame, found: Sequence[Boxes], limits_s: tuple[float, float]
) -> tuple[list[Boxes], pd.Series]:
    """Each row's boxes that lie in a bout, and the number of each one's bout in its recording."""
    counts: Counter[object] = Counter()  # a recording may be searched in several intervals
    kept, numbers = [], []
    for audio, boxes in zip(searched["audio"], found, strict=True):
        bouts = bouts_of(boxes, *(seconds * audio.sample_rate for seconds in limits_s))
        kept.append(np.concatenate([boxes[:0], *bouts]))
        recording = audio.path.absolute(), audio.member
        for bout in bouts:
            counts[recording] += 1
            numbers += [counts[recording]] * len(bout)
    return kept, pd.Series(numbers, dtype="int64")
