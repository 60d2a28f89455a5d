"""The two ways to search: by level, and by example."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bioembed._util.files import digest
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
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.workflows.segmenting.clips import clips_of
from bioembed.workflows.segmenting.like import train_detector
from bioembed.workflows.segmenting.running import search_all


@dataclass(frozen=True, kw_only=True)
class Run:
    searched: list[Item]
    found: list[Item]
    skipped: list[Skipped]
    settings: dict[str, Any]
    analysis: Analysis


def run_by_level(dataset: Dataset, unit: Unit, given: GivenSettings, threads: int) -> Run:
    _check_bouts(unit, given)
    audios = [item.audio for item in dataset.items]
    chosen = choose_settings(audios, dataset.species, unit, given, threads)
    results = search_all(audios, search, chosen, digest(asdict(chosen)), threads)
    searched, skipped = _sorted_out(dataset.items, results)
    bouts = (chosen.bout_gap_s, chosen.min_bout_s) if unit == "note" else None
    found, most_s = [], chosen.max_duration_s or math.inf
    for item in clips_of(searched, bouts):
        if item.audio.duration_s <= most_s:
            found.append(item)
        else:
            remedy = "raise --max-duration or --threshold, or lower --gap"
            skipped.append(Skipped(item.clip.id, f"longer than the {most_s:g} s allowed; {remedy}"))
    names = ["unit", "threshold_db", "gap_s", "min_duration_s", "max_duration_s", "measured"]
    names += ["bout_gap_s"] * (unit == "note") + ["min_bout_s"] * bool(chosen.min_bout_s)
    return Run(
        searched=[item for item, _ in searched],
        found=found,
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
    audios, shapes = [item.audio for item in dataset.items], trained.detector.shapes
    results = search_all(audios, detect, trained.detector, trained.key, resources.threads)
    searched, skipped = _sorted_out(dataset.items, results)
    searched = [(item, _within(boxes, item, min_score, given)) for item, boxes in searched]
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
        pauses = [(b["start"][1:] - b["stop"][:-1]) / i.audio.sample_rate for i, b in searched]
        gaps_s = np.concatenate([[], *pauses]).clip(0).tolist()
        settings.setdefault("bout_gap_s", bout_gap(gaps_s, 4 * max(s.usual_s for s in shapes)))
        bouts = settings["bout_gap_s"], given.min_bout_s or 0
    return Run(
        searched=[item for item, _ in searched],
        found=list(clips_of(searched, bouts, trained.examples)),
        skipped=skipped,
        settings=settings,
        analysis=trained.detector.analysis,
    )


def _check_bouts(unit: Unit, given: GivenSettings) -> None:
    if unit == "song" and (given.bout_gap_s, given.min_bout_s) != (None, None):
        raise InputError("--bout-gap and --min-bout are for notes. Add --unit note.")


def _sorted_out(
    items: Sequence[Item], results: Sequence[Boxes | UnusableAudio]
) -> tuple[list[tuple[Item, Boxes]], list[Skipped]]:
    pairs = list(zip(items, results, strict=True))
    return (
        [(item, boxes) for item, boxes in pairs if not isinstance(boxes, UnusableAudio)],
        [Skipped(item.clip.id, str(why)) for item, why in pairs if isinstance(why, UnusableAudio)],
    )


def _within(boxes: Boxes, item: Item, min_score: float, given: GivenSettings) -> Boxes:
    seconds = (boxes["stop"] - boxes["start"]) / item.audio.sample_rate
    kept: Boxes = boxes[
        (boxes["score"] >= min_score)
        & (boxes["peak_db"] >= (given.threshold_db or 0))
        & (seconds >= (given.min_duration_s or 0))
        & (seconds <= (given.max_duration_s or math.inf))
    ]
    return kept
