"""The two ways to search: by level, and by example."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from bioembed._util.files import digest
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.core.resources import Resources
from bioembed.core.species import Unit
from bioembed.embedding.request import Request
from bioembed.errors import InputError
from bioembed.segmentation.candidates import band_of
from bioembed.segmentation.detector import detect
from bioembed.segmentation.gaps import bout_gap
from bioembed.segmentation.search import Boxes, search
from bioembed.segmentation.settings import GivenSettings, choose_settings
from bioembed.segmentation.spectra import Analysis
from bioembed.tables.clip_table import clips_of
from bioembed.tables.clips import Skipped
from bioembed.tables.dataset import Dataset
from bioembed.workflows.segmenting.clips import found_clips
from bioembed.workflows.segmenting.like import train_detector
from bioembed.workflows.segmenting.running import search_all


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """`searched` and `found` are clip tables."""

    searched: pd.DataFrame
    found: pd.DataFrame
    skipped: list[Skipped]
    settings: dict[str, Any]
    analysis: Analysis


def run_by_level(dataset: Dataset, unit: Unit, given: GivenSettings, threads: int) -> Run:
    _check_bouts(unit, given)
    audios = dataset.table["audio"].tolist()
    chosen = choose_settings(audios, dataset.species, unit, given, threads)
    results = search_all(audios, search, chosen, digest(asdict(chosen)), threads)
    searched, boxes, skipped = _sorted_out(dataset.table, results)
    bouts = (chosen.bout_gap_s, chosen.min_bout_s) if unit == "note" else None
    found, most_s = found_clips(searched, boxes, bouts), chosen.max_duration_s or math.inf
    too_long = np.array([audio.duration_s > most_s for audio in found["audio"]], dtype=bool)
    remedy = "raise --max-duration or --threshold, or lower --gap"
    why = f"longer than the {most_s:g} s allowed; {remedy}"
    skipped += [Skipped(clip.id, why) for clip in clips_of(found[too_long])]
    names = ["unit", "threshold_db", "gap_s", "min_duration_s", "max_duration_s", "measured"]
    names += ["bout_gap_s"] * (unit == "note") + ["min_bout_s"] * bool(chosen.min_bout_s)
    return Run(
        searched=searched,
        found=found[~too_long].reset_index(drop=True),
        skipped=skipped,
        settings={"band_hz": chosen.analysis.band_hz, **{n: getattr(chosen, n) for n in names}},
        analysis=chosen.analysis,
    )


def run_by_example(
    dataset: Dataset,
    shown: Dataset,
    request: Request,
    min_score: float,
    unit: Unit | None,
    given: GivenSettings,
    seed: int,
    resources: Resources,
) -> Run:
    unit = unit or dataset.species.unit
    _check_bouts(unit, given)
    trained = train_detector(shown, dataset, request, seed, resources)
    audios, shapes = dataset.table["audio"].tolist(), trained.detector.shapes
    results = search_all(audios, detect, trained.detector, trained.key, resources.threads)
    searched, boxes, skipped = _sorted_out(dataset.table, results)
    pairs = [
        (_within(b, a, min_score, given), a) for b, a in zip(boxes, searched["audio"], strict=True)
    ]
    boxes = [each for each, _ in pairs]
    settings: dict[str, Any] = {
        **{name: value for name, value in asdict(given).items() if value not in (None, math.inf)},
        "unit": unit,
        "band_hz": band_of(shapes),
        "like": shown.source,
        "examples": trained.wanted,
        "rejected": len(trained.examples) - trained.wanted,
        "embedder": request.name,
        "min_score": min_score,
        "seed": seed,
        "measured": ("bout_gap_s",) * (unit == "note" and given.bout_gap_s is None),
    }
    bouts = None
    if unit == "note":
        pauses = [(b["start"][1:] - b["stop"][:-1]) / a.sample_rate for b, a in pairs]
        gaps_s = np.concatenate([[], *pauses]).clip(0)
        settings.setdefault("bout_gap_s", bout_gap(gaps_s, 4 * max(s.usual_s for s in shapes)))
        bouts = settings["bout_gap_s"], given.min_bout_s or 0
    return Run(
        searched=searched,
        found=found_clips(searched, boxes, bouts, trained.examples),
        skipped=skipped,
        settings=settings,
        analysis=trained.detector.analysis,
    )


def _check_bouts(unit: Unit, given: GivenSettings) -> None:
    if unit == "song" and (given.bout_gap_s, given.min_bout_s) != (None, None):
        raise InputError("--bout-gap and --min-bout are for notes. Add --unit note.")


def _sorted_out(
    table: pd.DataFrame, results: Sequence[Boxes | UnusableAudio]
) -> tuple[pd.DataFrame, list[Boxes], list[Skipped]]:
    """The rows that were searched, their boxes, and the rows that could not be."""
    failed = np.array([isinstance(each, UnusableAudio) for each in results])
    reasons = (str(each) for each in results if isinstance(each, UnusableAudio))
    return (
        table[~failed],
        [each for each in results if not isinstance(each, UnusableAudio)],
        [Skipped(clip.id, why) for clip, why in zip(clips_of(table[failed]), reasons, strict=True)],
    )


def _within(boxes: Boxes, audio: Audio, min_score: float, given: GivenSettings) -> Boxes:
    seconds = (boxes["stop"] - boxes["start"]) / audio.sample_rate
    kept: Boxes = boxes[
        (boxes["score"] >= min_score)
        & (boxes["peak_db"] >= (given.threshold_db or 0))
        & (seconds >= (given.min_duration_s or 0))
        & (seconds <= (given.max_duration_s or math.inf))
    ]
    return kept
