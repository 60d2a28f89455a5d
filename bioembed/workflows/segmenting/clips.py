"""From the boxes that were found to a clip table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bioembed.clustering.labels import Labels
from bioembed.monitoring.clock import CLOCK_TIME, later
from bioembed.project.store import clip_ids
from bioembed.segmentation.boxes import Boxes, bouts_of, boxes_of
from bioembed.tables.cells import TEXT
from bioembed.tables.clip_table import own_columns, with_own_columns
from bioembed.tables.manifest_frame import interval_of
from bioembed.tables.schema import OWN, key
from bioembed.workflows.segmenting.detector import Learnt

PROMINENCE, BOUT, SCORE, PARENT = "prominence_db", "bout", "score", "parent"


def found_clips(
    searched: pd.DataFrame,
    found: Sequence[Boxes],
    bouts: tuple[float, float] | None,
    learnt: Learnt | None,
) -> tuple[pd.DataFrame, Labels]:
    """A row for each box, with the columns of the row that it was found in, and that row's place.

    bouts: for notes, the longest pause in a bout and its least length.
    """
    added: dict[str, object] = {}
    if bouts:
        found, added[BOUT] = _in_bouts(searched, found, bouts)
    boxes = np.concatenate([boxes_of([]), *found])
    counts = [len(each) for each in found]
    rows = np.repeat(np.arange(len(found)), counts)
    table = searched.iloc[rows]
    spans = zip(table["audio"], boxes["start"].tolist(), boxes["stop"].tolist(), strict=True)
    audios = [replace(a, start=a.start + start, stop=a.start + stop) for a, start, stop in spans]
    onsets, offsets = np.reshape([interval_of(audio) for audio in audios], (-1, 2)).T
    table = table.reset_index(drop=True).assign(onset_s=onsets, offset_s=offsets)
    table["event"] = pd.Series(dtype=TEXT)  # a recording's would make all of its songs count as one
    added[PROMINENCE] = boxes["peak_db"].astype(float).round(1)
    added[SCORE] = boxes["score"].astype(float).round(4)
    if bouts:
        added[PARENT] = pd.Series(np.repeat(clip_ids(searched["audio"]), counts), dtype=TEXT)
    if learnt:
        edges = boxes[["low_hz", "high_hz"]].tolist()
        bands = [
            (float(f"{low / audio.expansion:.4g}"), float(f"{high / audio.expansion:.4g}"))
            for audio, (low, high) in zip(audios, edges, strict=True)
        ]
        audios = [
            replace(audio, band_hz=(low * audio.expansion, high * audio.expansion))
            for audio, (low, high) in zip(audios, bands, strict=True)
        ]
        table["label"] = pd.Series([learnt.labels[n] for n in boxes["example"]], dtype=TEXT)
        table["band_hz"] = pd.Series(bands, dtype=object)
        added["low_hz"], added["high_hz"] = np.reshape(bands, (-1, 2)).T
        added["example"] = pd.Series([learnt.ids[n] for n in boxes["example"]], dtype=TEXT)
    return with_own_columns(table.assign(audio=pd.Series(audios, dtype=object)), added), rows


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


def with_clock_times(
    found: pd.DataFrame, within: pd.DataFrame, facts: pd.DataFrame
) -> pd.DataFrame:
    """`within` and `facts` have, for each box, the row that it was found in.

    A date or a recorder that the user gave stays as it is.
    """
    triples = zip(found["audio"], within["audio"], facts["start"], strict=True)
    moments = [
        start and later(start, (a.start - row.start) / a.sample_rate) for a, row, start in triples
    ]
    headings = set(map(key, own_columns(found)))
    added: dict[str, object] = {}
    if any(moments):
        added[CLOCK_TIME] = [each and each.isoformat(timespec="milliseconds") for each in moments]
        found = found.drop(columns=OWN + CLOCK_TIME, errors="ignore")  # it was of a longer clip
        if "date" not in headings:
            days = [each and each.date().isoformat() for each in moments]
            found = found.assign(**{OWN + "date": pd.Series(days, dtype=TEXT)})
    if facts["recorder"].notna().any() and found["recorder"].isna().all():
        added["recorder"] = facts["recorder"].tolist()
    columns = {name: pd.Series(values, dtype=TEXT) for name, values in added.items()}
    return with_own_columns(found, columns) if added else found
