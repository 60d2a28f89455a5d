"""`segment`: long recordings to a manifest of songs, notes, or sounds like some examples."""

import logging
import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from bioembed._util.text import counted
from bioembed._util.threads import one_thread_each
from bioembed.core.embedder import EmbedderLike
from bioembed.core.resources import Precision, Resources
from bioembed.core.species import Unit
from bioembed.embedding.request import Settings
from bioembed.errors import InputError, unknown_name
from bioembed.monitoring.clock import zone_named
from bioembed.segmentation.agreement import Agreement
from bioembed.segmentation.settings import GivenSettings
from bioembed.tables.clip_table import clips_of
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.manifest_frame import manifest_frame, typed
from bioembed.tables.splits import check_seed
from bioembed.workflows.load_data import Data, nothing_usable, warn_of_skipped
from bioembed.workflows.segmenting.choosing import Asked, detector_for, named_detector
from bioembed.workflows.segmenting.files import output_in, write_segments
from bioembed.workflows.segmenting.inputs import (
    around_the_boxes,
    boxes_beside,
    mention_intervals,
    recordings_of,
)
from bioembed.workflows.segmenting.recordings import recordings_frame
from bioembed.workflows.segmenting.runs import Run, run_detector
from bioembed.workflows.segmenting.truth import score_run, truth_of

log = logging.getLogger("bioembed")


@dataclass(frozen=True, kw_only=True, eq=False)
class Segments:
    """`clips` or `to_frame()` can be given as the data of `cluster` or `embed`.

    recordings, seconds: how much was searched.
    settings: what was searched with. Its `measured` names those that come from the recordings.
    agreement: with `truth`, how well the clips match it.
    curve: with `truth`, the precision and recall at each least score, with their intervals.
    searched: the rows of `recordings.csv`.
    """

    table: pd.DataFrame = field(repr=False)
    recordings: int
    seconds: float
    skipped: tuple[Skipped, ...] = field(repr=False)
    settings: Mapping[str, Any] = field(default_factory=dict)
    agreement: Agreement | None = None
    curve: pd.DataFrame | None = field(default=None, repr=False)
    searched: pd.DataFrame = field(repr=False)

    @cached_property
    def clips(self) -> tuple[Clip, ...]:
        return clips_of(self.table)

    def to_frame(self) -> pd.DataFrame:
        """What `manifest.csv` holds, with the values and types of your own columns."""
        return typed(manifest_frame(self.table))


def segment(
    data: Data,
    *,
    unit: Unit | None = None,
    threshold_db: float | None = None,
    gap_s: float | None = None,
    min_duration_s: float | None = None,
    max_duration_s: float | None = None,
    bout_gap_s: float | None = None,
    min_bout_s: float | None = None,
    like: Data | None = None,
    min_score: float | None = None,
    embedder: EmbedderLike | None = None,
    options: Settings | None = None,
    detector: str | os.PathLike[str] | None = None,
    truth: Data | None = None,
    checked: Data | None = None,
    timezone: str | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    device: str = "auto",
    jobs: int | None = None,
    precision: Precision = "auto",
    scheduler: str | None = None,
) -> Segments:
    """Find songs or notes, and write a manifest, annotations and a picture to `out` if it is given.

    What is not given is the species' own or, where none is named, measured from the recordings.

    threshold_db: how far a note must stand above the noise floor.
    gap_s, min_duration_s, max_duration_s: the longest pause within a song or note, and its lengths.
    bout_gap_s, min_bout_s: the longest pause within a bout of notes, and the shortest bout.
    like: examples. Sounds like them are kept if they reach `min_score`, as heard by `embedder`.
    detector: the folder that an earlier run wrote, whose search is repeated. A run into a folder
        that has one goes on with it, unless it asks for something else.
    truth: boxes to score the result against.
    checked: recordings in which `truth` has every box, even if it has none, or `"all"`.
    timezone: that of the clocks which state none, such as `"Europe/London"`. Tables are in it.
    """
    given = GivenSettings(
        threshold_db=threshold_db,
        gap_s=gap_s,
        min_duration_s=min_duration_s,
        max_duration_s=max_duration_s,
        bout_gap_s=bout_gap_s,
        min_bout_s=min_bout_s,
        min_score=min_score,
    )
    if unit is not None and unit not in get_args(Unit):
        raise unknown_name("unit", unit, get_args(Unit))
    asked = Asked(unit=unit, given=given, embedder=embedder, options=options, seed=seed)
    _check_use(asked, like is not None, detector is not None)
    if checked is not None and truth is None:
        raise InputError("--checked says which recordings --truth covers. Give that too.")
    check_seed(seed)
    if like is not None:
        asked.request(precision)  # a misspelt name should not wait for the files to open
    zone = None if timezone is None else zone_named(timezone)
    resources = Resources(device, jobs, precision, scheduler)
    output = None if out is None else output_in(Path(out))
    named = None if detector is None else named_detector(detector, asked, device)

    dataset = recordings_of(data, output.folder if output else None)
    shown = None if like is None else boxes_beside(like, data, "--like")
    annotated = None if truth is None else boxes_beside(truth, data, "--truth")
    for boxes, flag in ((shown, "--like"), (annotated, "--truth")):
        dataset = around_the_boxes(dataset, boxes.table, flag) if boxes else dataset
    mention_intervals(dataset)
    listed = _checked(checked, data, dataset)
    true = truth_of(annotated, dataset.table, listed) if annotated else None

    by_level = not (named or shown) and (unit or dataset.species.unit) == "song"  # needs no torch
    with nullcontext() if by_level else one_thread_each():
        chosen = named or detector_for(
            dataset, shown, asked, output.folder if output else None, resources
        )
        run = run_detector(chosen, dataset.table, true.checked if true else (), zone, resources)
    skipped = [*dataset.skipped, *run.skipped]
    if run.searched.empty:
        raise nothing_usable(dataset.source, skipped)
    warn_of_skipped(skipped, "" if output is None else str(output.folder / "skipped.csv"))
    if run.found.empty:
        _warn_of_nothing(run)
    scored = score_run(run, true, [*shown.table["audio"]] if shown else []) if true else None
    if output:
        write_segments(output, dataset, run, scored, skipped)
    return Segments(
        table=run.found,
        recordings=len(run.searched),
        seconds=sum(audio.duration_s for audio in run.searched["audio"]),
        skipped=tuple(skipped),
        settings=run.detector.describe(),
        agreement=scored.agreement if scored else None,
        curve=scored.curve if scored else None,
        searched=typed(recordings_frame(run)),
    )


def _check_use(asked: Asked, by_example: bool, named: bool) -> None:
    """A setting that would do nothing is refused."""
    if by_example and named:
        raise InputError(
            "--detector repeats an earlier search, and --like makes a new one. Drop one."
        )
    if not (by_example or named) and (asked.embedder or asked.options):
        raise InputError("--embedder and --set are for --like. Give some examples.")
    if by_example and asked.given.gap_s is not None:
        raise InputError("With --like, the examples show what one sound is. Drop --gap.")


def _checked(checked: Data | None, data: Data, dataset: Dataset) -> pd.DataFrame | None:
    if isinstance(checked, str) and checked.casefold() == "all":
        return dataset.table
    return None if checked is None else boxes_beside(checked, data, "--checked").table


def _warn_of_nothing(run: Run) -> None:
    recordings, settings = counted(len(run.searched), "recording"), run.detector.describe()
    if "like" in settings:
        remedy = f"Give more examples, or lower --min-score from {settings['min_score']:g}."
        log.warning("Nothing like the examples was found in %s. %s", recordings, remedy)
    else:
        remedy = f"Check --species, or lower --threshold from {settings['threshold_db']:g}."
        log.warning("No %s was found in %s. %s", settings["unit"], recordings, remedy)
