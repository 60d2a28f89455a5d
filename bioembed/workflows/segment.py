"""`segment`: long recordings to a manifest of songs, notes, or sounds like some examples."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from bioembed._util.text import counted
from bioembed.core.defaults import DEFAULT_LIKE_EMBEDDER, DEFAULT_MIN_SCORE
from bioembed.core.embedder import EmbedderLike
from bioembed.core.resources import Precision, Resources
from bioembed.core.species import Unit
from bioembed.embedding.request import Settings, single_request
from bioembed.errors import InputError, unknown_name
from bioembed.segmentation.agreement import Agreement
from bioembed.segmentation.settings import GivenSettings
from bioembed.tables.clip_table import clips_of
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.manifest_frame import manifest_frame, typed
from bioembed.tables.splits import check_seed
from bioembed.workflows.load_data import Data, nothing_usable, warn_of_skipped
from bioembed.workflows.segmenting.files import output_in, write_segments
from bioembed.workflows.segmenting.inputs import (
    around_the_boxes,
    boxes_beside,
    mention_intervals,
    recordings_of,
)
from bioembed.workflows.segmenting.runs import Run, run_by_example, run_by_level
from bioembed.workflows.segmenting.truth import score_run, true_boxes

log = logging.getLogger("bioembed")


@dataclass(frozen=True, kw_only=True, eq=False)
class Segments:
    """`clips` or `to_frame()` can be given as the data of `cluster` or `embed`.

    recordings, seconds: how much was searched.
    settings: what was searched with. Its `measured` names those that come from the recordings.
    agreement: with `truth`, how well the clips match it.
    """

    table: pd.DataFrame = field(repr=False)
    recordings: int
    seconds: float
    skipped: tuple[Skipped, ...] = field(repr=False)
    settings: Mapping[str, Any] = field(default_factory=dict)
    agreement: Agreement | None = None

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
    truth: Data | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    device: str = "auto",
    jobs: int | None = None,
    precision: Precision = "auto",
) -> Segments:
    """Find songs or notes, and write a manifest, annotations and a picture to `out` if it is given.

    What is not given is the species' own or, where none is named, measured from the recordings.

    threshold_db: how far a note must stand above the noise floor.
    gap_s, min_duration_s, max_duration_s: the longest pause within a song or note, and its lengths.
    bout_gap_s, min_bout_s: the longest pause within a bout of notes, and the shortest bout.
    like: examples. Sounds like them are kept if they reach `min_score`, as heard by `embedder`.
    truth: boxes to score the result against.
    """
    given = GivenSettings(
        threshold_db=threshold_db,
        gap_s=gap_s,
        min_duration_s=min_duration_s,
        max_duration_s=max_duration_s,
        bout_gap_s=bout_gap_s,
        min_bout_s=min_bout_s,
    )
    if unit is not None and unit not in get_args(Unit):
        raise unknown_name("unit", unit, get_args(Unit))
    _check_use(like is not None, given, min_score, bool(embedder or options))
    check_seed(seed)
    request = None
    if like is not None:
        request = single_request(embedder or DEFAULT_LIKE_EMBEDDER, options, None, precision)
    resources = Resources(device, jobs, precision)
    output = None if out is None else output_in(Path(out))

    dataset = recordings_of(data, output.folder if output else None)
    shown = None if like is None else boxes_beside(like, data, "--like")
    annotated = None if truth is None else boxes_beside(truth, data, "--truth")
    for boxes, flag in ((shown, "--like"), (annotated, "--truth")):
        dataset = around_the_boxes(dataset, boxes.table, flag) if boxes else dataset
    mention_intervals(dataset)
    true = true_boxes(annotated, dataset.table) if annotated else None

    if shown and request:
        least = DEFAULT_MIN_SCORE if min_score is None else min_score
        run = run_by_example(dataset, shown, request, least, unit, given, seed, resources)
    else:
        run = run_by_level(dataset, unit or dataset.species.unit, given, resources.threads)
    skipped = [*dataset.skipped, *run.skipped]
    if run.searched.empty:
        raise nothing_usable(dataset.source, skipped)
    warn_of_skipped(skipped, "" if output is None else str(output.folder / "skipped.csv"))
    if run.found.empty:
        _warn_of_nothing(run)
    examples = [*shown.table["audio"]] if shown else []
    scored = None if true is None else score_run(run.found, true, examples)
    if output:
        write_segments(output, dataset, run, scored, skipped)
    return Segments(
        table=run.found,
        recordings=len(run.searched),
        seconds=sum(audio.duration_s for audio in run.searched["audio"]),
        skipped=tuple(skipped),
        settings=run.settings,
        agreement=scored.agreement if scored else None,
    )


def _check_use(
    by_example: bool, given: GivenSettings, min_score: float | None, embeds: bool
) -> None:
    """A setting that would do nothing is refused."""
    if not by_example and (embeds or min_score is not None):
        raise InputError("--embedder, --set and --min-score are for --like. Give some examples.")
    if by_example and given.gap_s is not None:
        raise InputError("With --like, the examples show what one sound is. Drop --gap.")
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError(f"--min-score is {min_score}. Give a number from 0 to 1.")


def _warn_of_nothing(run: Run) -> None:
    recordings, settings = counted(len(run.searched), "recording"), run.settings
    if "min_score" in settings:
        remedy = f"Give more examples, or lower --min-score from {settings['min_score']:g}."
        log.warning("Nothing like the examples was found in %s. %s", recordings, remedy)
    else:
        remedy = f"Check --species, or lower --threshold from {settings['threshold_db']:g}."
        log.warning("No %s was found in %s. %s", settings["unit"], recordings, remedy)
