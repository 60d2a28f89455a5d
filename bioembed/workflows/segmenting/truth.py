"""Score a run against the user's own boxes."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bioembed._util.text import counted
from bioembed.audio.excerpt import Audio
from bioembed.errors import InputError
from bioembed.monitoring.error_rates import SCORES, curve_from_truth
from bioembed.segmentation.agreement import Agreement, agreement_of, matches
from bioembed.segmentation.boxes import bouts_of
from bioembed.tables.boxes import boxed_audio
from bioembed.tables.dataset import Dataset
from bioembed.tables.manifest_frame import manifest_frame
from bioembed.tables.readers.folder import visible_files
from bioembed.workflows.load_data import warn_of_skipped
from bioembed.workflows.segmenting.runs import Run

log = logging.getLogger("bioembed")

_ANNOTATIONS = (".txt", ".csv", ".tsv", ".textgrid")


@dataclass(frozen=True, eq=False)
class Truth:
    """`boxes` is a clip table, and `checked` has the digests of the files that were looked at."""

    boxes: pd.DataFrame
    checked: frozenset[str]


@dataclass(frozen=True, eq=False)
class Scored:
    """`boxes` is a clip table of the true boxes and the found ones that match none, each with its
    `outcome`: `found`, `missed` or `extra`. `curve` has a row for each least score."""

    agreement: Agreement
    boxes: pd.DataFrame
    curve: pd.DataFrame

    def audio(self, *outcomes: str) -> list[Audio]:
        return list(self.boxes["audio"][self.boxes["outcome"].isin(outcomes)])

    def to_frame(self) -> pd.DataFrame:
        ours = {name: self.boxes[name] for name in ("label", "outcome")}
        frame = manifest_frame(self.boxes, ours)
        return frame.sort_values(["path", "onset_s", "offset_s"])


def truth_of(
    annotated: Dataset, searched: pd.DataFrame, also_checked: pd.DataFrame | None
) -> Truth:
    """The boxes that lie in what is searched. Recordings are known by their content.

    A recording is checked if it has a box, a row with no times, or an annotation file of its own.
    """
    table = annotated.table
    table = table.assign(audio=pd.Series(boxed_audio(table), table.index))
    timed = table[["onset_s", "offset_s"]].notna().any(axis=1)
    if not timed.any():
        raise InputError(
            f"--truth {annotated.source} marks no times. Give a table with a start and an end for "
            "each sound."
        )
    warn_of_skipped(annotated.skipped)
    spans: dict[str, list[Audio]] = {}
    for audio in searched["audio"]:
        spans.setdefault(audio.sha256, []).append(audio)
    inside = timed.to_numpy() & [
        any(s.start <= (box.start + box.stop) / 2 <= s.stop for s in spans.get(box.sha256, ()))
        for box in table["audio"]
    ]
    if not inside.any():
        raise InputError(
            f"None of the boxes in --truth {annotated.source} lies in the recordings that are "
            "searched. Give the table that goes with --data."
        )
    listed = [] if also_checked is None else also_checked["audio"].tolist()
    checked = [
        *table["audio"][inside | ~timed.to_numpy()],
        *listed,
        *_with_a_file(annotated.source, searched),
    ]
    return Truth(table[inside], frozenset(audio.sha256 for audio in checked) & spans.keys())


def score_run(run: Run, truth: Truth, examples: list[Audio]) -> Scored:
    found, true = run.found, truth.boxes
    if beyond := [n for n, audio in enumerate(found["audio"]) if audio.sha256 not in truth.checked]:
        files = {found["audio"].iloc[n].sha256 for n in beyond}
        log.warning(
            "Not scoring %s in %s that --truth does not mention. If you checked those and heard "
            "nothing, the precision is too high: add --checked all, or list them with no times.",
            *(counted(len(beyond), "clip"), counted(len(files), "recording")),
        )
    found = _without(found, beyond)
    if len(shown := matches([*true["audio"]], examples)) == len(true):
        log.warning("Every true box is an example, so the score is too good. Box some others.")
        examples = []
    elif shown:
        log.info("Not scoring %s, since finding those is no test.", counted(len(shown), "example"))
        true, found = _without(true, shown), _without(found, matches([*found["audio"]], examples))
    audios = [*found["audio"]], [*true["audio"]]
    pairs = matches(*audios)
    hit = np.isin(range(len(true)), list(pairs.values()))
    boxes = [
        true.assign(outcome=np.where(hit, "found", "missed")),
        _without(found, pairs).assign(outcome="extra"),
    ]
    # As objects, a column of whole numbers that only one of them has stays whole.
    joined = pd.concat([each.astype(object) for each in boxes], ignore_index=True)
    curve = _curve(run, audios[1], examples, sorted(truth.checked))
    return Scored(agreement_of(*audios, pairs), joined, curve)


def _curve(run: Run, true: list[Audio], examples: list[Audio], files: list[str]) -> pd.DataFrame:
    def by_file(audios: Iterable[Audio]) -> np.ndarray:
        counts = Counter(audio.sha256 for audio in audios)
        return np.array([counts[file] for file in files], dtype=float)

    counts = {}
    for score in {*SCORES, run.detector.settings.min_score}:
        found = list(_found_at(run, float(score)))
        shown = matches(found, examples)
        found = [audio for place, audio in enumerate(found) if place not in shown]
        counts[float(score)] = by_file(found), by_file(found[n] for n in matches(found, true))
    return curve_from_truth(by_file(true), counts)


def _found_at(run: Run, min_score: float) -> Iterator[Audio]:
    settings = replace(run.detector.settings, min_score=min_score)
    detector, most_s = replace(run.detector, settings=settings), settings.max_duration_s or np.inf
    for audio, candidates in run.candidates:
        rate = audio.sample_rate
        boxes = detector.chosen(candidates, rate)
        for bout in bouts_of(boxes, settings.bout_gap_s * rate, settings.min_bout_s * rate):
            for start, stop in bout[["start", "stop"]].tolist():
                if stop - start <= most_s * rate:
                    yield replace(audio, start=audio.start + start, stop=audio.start + stop)


def _with_a_file(source: str, searched: pd.DataFrame) -> Sequence[Audio]:
    """Those for which a folder of annotations holds one, even if it is empty."""
    if not os.path.isdir(source):
        return []
    names = [
        p.name.casefold() for p in visible_files(Path(source)) if p.suffix.lower() in _ANNOTATIONS
    ]
    stems = {name[:place] for name in names for place, mark in enumerate(name) if mark == "."}
    own = Counter(path.stem.casefold() for path in set(searched["path"]))
    return [
        a for a in searched["audio"] if own[stem := a.path.stem.casefold()] == 1 and stem in stems
    ]


def _without(table: pd.DataFrame, places: Iterable[int]) -> pd.DataFrame:
    return table[~np.isin(range(len(table)), list(places))]
