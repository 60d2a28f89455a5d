"""Score a run against the user's own boxes."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bioembed._util.text import counted
from bioembed.audio.excerpt import Audio
from bioembed.errors import InputError
from bioembed.segmentation.agreement import Agreement, agreement_of, matches
from bioembed.tables.boxes import boxed_audio
from bioembed.tables.dataset import Dataset
from bioembed.tables.manifest_frame import manifest_frame
from bioembed.workflows.load_data import warn_of_skipped

log = logging.getLogger("bioembed")


@dataclass(frozen=True, eq=False)
class Scored:
    """`boxes` is a clip table of the true boxes and the found ones that match none, each with its
    `outcome`: `found`, `missed` or `extra`."""

    agreement: Agreement
    boxes: pd.DataFrame

    def audio(self, *outcomes: str) -> list[Audio]:
        return list(self.boxes["audio"][self.boxes["outcome"].isin(outcomes)])

    def to_frame(self) -> pd.DataFrame:
        ours = {name: self.boxes[name] for name in ("label", "outcome")}
        frame = manifest_frame(self.boxes, ours)
        return frame.sort_values(["path", "onset_s", "offset_s"])


def true_boxes(truth: Dataset, searched: pd.DataFrame) -> pd.DataFrame:
    """Those that lie in what is searched. Recordings are known by their content."""
    table = truth.table.assign(audio=pd.Series(boxed_audio(truth.table), truth.table.index))
    if table[["onset_s", "offset_s"]].isna().all(axis=None):
        raise InputError(
            f"--truth {truth.source} marks no times. Give a table with a start and an end for "
            "each sound."
        )
    warn_of_skipped(truth.skipped)
    spans: dict[str, list[Audio]] = {}
    for audio in searched["audio"]:
        spans.setdefault(audio.sha256, []).append(audio)
    inside = [
        any(s.start <= (box.start + box.stop) / 2 <= s.stop for s in spans.get(box.sha256, ()))
        for box in table["audio"]
    ]
    if not any(inside):
        raise InputError(
            f"None of the boxes in --truth {truth.source} lies in the recordings that are "
            "searched. Give the table that goes with --data."
        )
    return table[inside]


def score_run(found: pd.DataFrame, true: pd.DataFrame, examples: list[Audio]) -> Scored:
    """A recording with no true box may simply not have been annotated, so it does not count."""
    annotated = {audio.sha256 for audio in true["audio"]}
    if beyond := [n for n, audio in enumerate(found["audio"]) if audio.sha256 not in annotated]:
        log.info("Not scoring %s in recordings that --truth lacks.", counted(len(beyond), "clip"))
    found = _without(found, beyond)
    if len(shown := matches([*true["audio"]], examples)) == len(true):
        log.warning("Every true box is an example, so the score is too good. Box some others.")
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
    return Scored(agreement_of(*audios, pairs), joined)


def _without(table: pd.DataFrame, places: Iterable[int]) -> pd.DataFrame:
    return table[~np.isin(range(len(table)), list(places))]
