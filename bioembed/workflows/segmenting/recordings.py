"""The tables of what was searched, and of what was found for that effort."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bioembed.monitoring.effort import ALL, Effort
from bioembed.tables.cells import TEXT
from bioembed.tables.manifest_frame import manifest_frame
from bioembed.workflows.segmenting.detector import Learnt
from bioembed.workflows.segmenting.runs import Run

RECORDINGS = "recordings.csv"
_MOST_HISTORIES = 30


def recordings_frame(run: Run) -> pd.DataFrame:
    searched = run.searched
    ours = {
        "start": pd.Series([each and each.isoformat() for each in run.facts["start"]], dtype=TEXT),
        "duration_s": [round(audio.duration_s, 6) for audio in searched["audio"]],
        "found": np.bincount(run.found_in, minlength=len(searched)),
    }
    read = {
        name: run.facts[name]
        for name in run.facts.columns.drop("start")
        if searched[name].isna().all() and run.facts[name].notna().any()
    }
    return manifest_frame(searched, ours, read)


def effort_of(run: Run) -> Effort | None:
    """None if no recording's start is known."""
    searched, how = run.searched, run.detector.how
    folders = pd.Series([path.absolute().parent.name for path in searched["path"]], dtype=object)
    recordings = run.facts.assign(
        site=searched["site"]
        .astype(object)
        .fillna(folders if folders.nunique() > 1 else run.facts["recorder"])
        .fillna(ALL),
        duration_s=[audio.duration_s for audio in searched["audio"]],
    ).dropna(subset="start")
    if recordings.empty:
        return None
    labels = (
        {each or ALL for each in how.labels[: how.wanted]} if isinstance(how, Learnt) else {ALL}
    )
    pairs = zip(run.found["audio"], searched["audio"].iloc[run.found_in], strict=True)
    detections = pd.DataFrame(
        {
            "recording": run.found_in,
            "seconds": [(box.start - row.start) / box.sample_rate for box, row in pairs],
            "label": run.found["label"].astype(object).fillna(ALL)
            if isinstance(how, Learnt)
            else ALL,
        }
    )
    return Effort(recordings, detections, tuple(sorted(labels)))


def effort_tables(effort: Effort) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "effort.csv", effort.hourly.round(6)
    yield "detection-history.csv", effort.history()
    for number, label in enumerate(
        effort.labels if 1 < len(effort.labels) <= _MOST_HISTORIES else (), 1
    ):
        yield f"detection-history-{number}.csv", effort.history(label).assign(label=label)
