"""The folder that `segment` writes."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from bioembed._util.output import Output
from bioembed._util.version import __version__
from bioembed.audio.recordings import whereabouts
from bioembed.report.figures import save_figure
from bioembed.report.segment_figure import segment_figure
from bioembed.report.segment_text import settings_lines
from bioembed.tables.clips import Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.readers.project import SEGMENTS_RECORD
from bioembed.tables.writers import write_annotations, write_manifest, write_skipped
from bioembed.workflows.segmenting.clips import BOUT, PROMINENCE, SCORE
from bioembed.workflows.segmenting.preview import panels_of
from bioembed.workflows.segmenting.runs import Run
from bioembed.workflows.segmenting.truth import Scored, write_outcomes

_FORMAT = 1
_GUARDED = ("manifest.csv", "raven", "audacity")
_PICTURE, _OUTCOMES = "segments.png", "segments-scored.csv"
_IN_RAVEN = {PROMINENCE: "Prominence", SCORE: "Score", BOUT: "Bout"}


def output_in(folder: Path) -> Output:
    output = Output(folder, SEGMENTS_RECORD, _FORMAT, _GUARDED)
    output.check()
    return output


def write_segments(
    output: Output, dataset: Dataset, run: Run, scored: Scored | None, skipped: Sequence[Skipped]
) -> None:
    about = {
        "bioembed": __version__,
        "data": dataset.source,
        "species": asdict(dataset.species),
        "threshold_db": run.settings.get("threshold_db"),
        "settings": run.settings,
        "recordings": whereabouts((item.audio for item in run.found), output.folder),
    }
    if scored:
        rates = {"recall": scored.agreement.recall, "precision": scored.agreement.precision}
        about["agreement"] = {**rates, **asdict(scored.agreement)}
    true, missed = ([*scored.matched, *scored.missed], scored.missed) if scored else ([], [])
    panels = panels_of(run.searched, run.found, true, missed, run.analysis)
    clips, by_example = [item.clip for item in run.found], "like" in run.settings
    own = [PROMINENCE, *[SCORE] * by_example, *[BOUT] * (run.settings["unit"] == "note")]
    measures = {_IN_RAVEN[name]: [clip.extra[name] for clip in clips] for name in own}
    texts = [(clip.label or "") * by_example for clip in clips]
    with output.writing(about) as scratch:
        write_manifest(scratch / "manifest.csv", run.found, {})
        write_annotations(scratch, run.found, texts, measures, dataset.species)
        write_skipped(scratch, skipped)
        if scored:
            write_outcomes(scratch / _OUTCOMES, scored)
        if panels:
            caption = "\n".join(settings_lines(run.settings))
            save_figure(segment_figure(panels, caption), scratch / _PICTURE)
    for name, written in ((_OUTCOMES, scored), (_PICTURE, panels)):
        if not written:  # an earlier run's would be taken for this one's
            (output.folder / name).unlink(missing_ok=True)
