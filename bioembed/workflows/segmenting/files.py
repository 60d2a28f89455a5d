"""The folder that `segment` writes."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from bioembed._util.output import Output
from bioembed._util.version import __version__
from bioembed.audio.recordings import whereabouts
from bioembed.report.figures import save_figure
from bioembed.report.monitoring_figures import activity_figure, error_figure
from bioembed.report.segment_figure import segment_figure
from bioembed.report.segment_text import settings_lines
from bioembed.tables.annotation_writer import ANNOTATION_FOLDERS, write_annotations
from bioembed.tables.clip_table import own_columns, values_of
from bioembed.tables.clips import Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.empty_recordings import EMPTY, empty_record
from bioembed.tables.manifest_frame import manifest_frame
from bioembed.tables.readers.exports import SEGMENTS_RECORD
from bioembed.tables.writer import write_skipped, write_table
from bioembed.workflows.segmenting.clips import BOUT, PROMINENCE, SCORE
from bioembed.workflows.segmenting.detector_folder import FOLDER, write_detector
from bioembed.workflows.segmenting.preview import panels_of
from bioembed.workflows.segmenting.recordings import (
    RECORDINGS,
    effort_of,
    effort_tables,
    recordings_frame,
)
from bioembed.workflows.segmenting.runs import Run
from bioembed.workflows.segmenting.truth import Scored

_FORMAT = 1
_PICTURE, _OUTCOMES = "segments.png", "segments-scored.csv"
_GUARDED = ("manifest.csv", "raven", "audacity", "skipped.csv", _PICTURE, _OUTCOMES, FOLDER)
CURVE = "precision-recall"
_IN_RAVEN = {PROMINENCE: "Prominence", SCORE: "Score", BOUT: "Bout"}


def output_in(folder: Path) -> Output:
    output = Output(folder, SEGMENTS_RECORD, _FORMAT, _GUARDED, kinds=ANNOTATION_FOLDERS)
    output.check()
    return output


def write_segments(
    output: Output, dataset: Dataset, run: Run, scored: Scored | None, skipped: Sequence[Skipped]
) -> None:
    settings, effort = run.detector.describe(), effort_of(run)
    about = {
        "bioembed": __version__,
        "data": dataset.source,
        "species": asdict(dataset.species),
        "threshold_db": settings.get("threshold_db"),
        "settings": settings,
        "recordings": whereabouts(run.found["audio"], output.folder),
        EMPTY: empty_record(run.searched, run.found, output.folder),
    }
    if scored:
        rates = {"recall": scored.agreement.recall, "precision": scored.agreement.precision}
        about["agreement"] = {**rates, **asdict(scored.agreement)}
    true, missed = (scored.audio("found", "missed"), scored.audio("missed")) if scored else ([], [])
    by_example, own = "like" in settings, own_columns(run.found)
    scores = [f"{score:.2f}" for score in own[SCORE]] if by_example else [""] * len(run.found)
    found = list(zip(run.found["audio"], scores, strict=True))
    panels = panels_of([*run.searched["audio"]], found, true, missed, run.detector.analysis)
    ours = [PROMINENCE, SCORE, *[BOUT] * (settings["unit"] == "note")]
    measures = {_IN_RAVEN[name]: own[name] for name in ours}
    texts = [(label or "") * by_example for label in values_of(run.found["label"])]
    # An earlier run's picture or score would be taken for this one's.
    with output.writing(about, outdated=(_PICTURE, _OUTCOMES, *output.written())) as scratch:
        write_table(scratch / "manifest.csv", manifest_frame(run.found))
        write_annotations(scratch, run.found, texts, measures, dataset.species)
        write_skipped(scratch, skipped)
        write_detector(run.detector, scratch / FOLDER)
        write_table(scratch / RECORDINGS, recordings_frame(run))
        if effort:
            for name, table in effort_tables(effort):
                write_table(scratch / name, table)
            save_figure(activity_figure(effort), scratch / "activity.png")
        if scored:
            write_table(scratch / _OUTCOMES, scored.to_frame())
            write_table(scratch / f"{CURVE}.csv", scored.curve)
            save_figure(error_figure(scored.curve, settings["min_score"]), scratch / f"{CURVE}.png")
        if panels:
            caption = "\n".join(settings_lines(settings))
            save_figure(segment_figure(panels, caption), scratch / _PICTURE)
