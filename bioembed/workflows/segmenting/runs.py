"""One run of a detector over the recordings."""

import math
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pandas as pd

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.core.resources import Resources
from bioembed.monitoring.clock import recording_facts
from bioembed.segmentation.boxes import Boxes, pauses_of
from bioembed.segmentation.gaps import bout_gap
from bioembed.tables.clip_table import clips_of
from bioembed.tables.clips import Skipped
from bioembed.workflows.segmenting.clips import found_clips, with_clock_times
from bioembed.workflows.segmenting.detector import Detector, Learnt
from bioembed.workflows.segmenting.remote import TASKS_AT_ONCE, remote_search
from bioembed.workflows.segmenting.running import search_all


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """`searched` and `found` are clip tables.

    facts: when, where and by what each row of `searched` was recorded.
    found_in: for each row of `found`, the place of the row of `searched` that it lies in.
    candidates: at any score, of the recordings that are to be scored.
    """

    detector: Detector
    searched: pd.DataFrame
    facts: pd.DataFrame
    found: pd.DataFrame
    found_in: np.ndarray
    candidates: list[tuple[Audio, Boxes]]
    skipped: list[Skipped]


def run_detector(
    detector: Detector,
    table: pd.DataFrame,
    checked: Collection[str],
    zone: tzinfo | None,
    resources: Resources,
) -> Run:
    """`checked` has the digests of the files that are to be scored."""

    def keep(audio: Audio, candidates: Boxes) -> tuple[Boxes, Boxes | None]:
        chosen = detector.chosen(candidates, audio.sample_rate)
        return chosen, candidates if audio.sha256 in checked else None

    address = resources.scheduler
    with (
        remote_search(detector, address, resources.device)
        if address
        else nullcontext(detector.candidates) as search
    ):
        threads = TASKS_AT_ONCE if address else resources.threads
        results = search_all(table["audio"].tolist(), search, detector.key, keep, threads)
    failed = np.array([isinstance(each, UnusableAudio) for each in results])
    reasons = (str(each) for each in results if isinstance(each, UnusableAudio))
    skipped = [Skipped(c.id, why) for c, why in zip(clips_of(table[failed]), reasons, strict=True)]
    searched = table[~failed].reset_index(drop=True)
    pairs = [each for each in results if not isinstance(each, UnusableAudio)]
    boxes = [chosen for chosen, _ in pairs]
    detector = _with_bout_gap(detector, boxes, searched["audio"].tolist())
    settings, learnt = detector.settings, detector.how if isinstance(detector.how, Learnt) else None
    bouts = (settings.bout_gap_s, settings.min_bout_s) if settings.unit == "note" else None
    found, found_in = found_clips(searched, boxes, bouts, learnt)
    most_s = settings.max_duration_s or math.inf
    too_long = np.array([not learnt and a.duration_s > most_s for a in found["audio"]], dtype=bool)
    why = (
        f"longer than the {most_s:g} s allowed; raise --max-duration or --threshold, or lower --gap"
    )
    skipped += [Skipped(clip.id, why) for clip in clips_of(found[too_long])]
    facts, found_in = recording_facts(searched, zone), found_in[~too_long]
    return Run(
        detector=detector,
        searched=searched,
        facts=facts,
        found=with_clock_times(
            found[~too_long].reset_index(drop=True), searched.iloc[found_in], facts.iloc[found_in]
        ),
        found_in=found_in,
        candidates=[
            (audio, each)
            for audio, (_, each) in zip(searched["audio"], pairs, strict=True)
            if each is not None
        ],
        skipped=skipped,
    )


def _with_bout_gap(detector: Detector, boxes: list[Boxes], audios: list[Audio]) -> Detector:
    settings, how = detector.settings, detector.how
    if not isinstance(how, Learnt) or not math.isnan(settings.bout_gap_s):
        return detector
    pauses = (
        pauses_of(each) / audio.sample_rate for each, audio in zip(boxes, audios, strict=True)
    )
    least_s = 4 * max(shape.usual_s for shape in how.search.proposer.shapes)
    gap_s = bout_gap(np.concatenate([[], *pauses]).clip(0), least_s)
    return replace(detector, settings=replace(settings, bout_gap_s=gap_s, measured=("bout_gap_s",)))
