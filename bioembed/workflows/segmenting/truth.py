"""Score a run against the user's own boxes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bioembed._util.files import write_csv
from bioembed._util.text import counted
from bioembed.audio.excerpt import Audio
from bioembed.errors import InputError
from bioembed.segmentation.agreement import Agreement, agreement_of, matches
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.selecting import box_of
from bioembed.tables.writers import interval
from bioembed.workflows.load_data import warn_of_skipped

log = logging.getLogger("bioembed")


@dataclass(frozen=True)
class Scored:
    agreement: Agreement
    matched: list[Item]
    missed: list[Item]
    extra: list[Item]


def true_boxes(truth: Dataset, searched: Sequence[Item]) -> list[Item]:
    """Those that lie in what is searched. Recordings are known by their content."""
    if all(clip.onset_s is None and clip.offset_s is None for clip in truth.clips):
        raise InputError(
            f"--truth {truth.source} marks no times. Give a table with a start and an end for "
            "each sound."
        )
    warn_of_skipped(truth.skipped)
    spans: dict[str, list[Audio]] = {}
    for item in searched:
        spans.setdefault(item.audio.sha256, []).append(item.audio)
    inside = [
        Item(item.clip, replace(item.audio, band_hz=item.audio.band_hz or _band_of(item)))
        for item in truth.items
        if any(
            span.start <= (item.audio.start + item.audio.stop) / 2 <= span.stop
            for span in spans.get(item.audio.sha256, ())
        )
    ]
    if not inside:
        raise InputError(
            f"None of the boxes in --truth {truth.source} lies in the recordings that are "
            "searched. Give the table that goes with --data."
        )
    return inside


def _band_of(item: Item) -> tuple[float, float] | None:
    band, speed = box_of(item.clip), item.audio.expansion
    return band and (band[0] * speed, band[1] * speed)


def score_run(found: Sequence[Item], true: Sequence[Item], examples: Sequence[Item]) -> Scored:
    """A recording with no true box may simply not have been annotated, so it does not count."""
    annotated = {item.audio.sha256 for item in true}
    if beyond := sum(item.audio.sha256 not in annotated for item in found):
        log.info("Not scoring %s in recordings that --truth lacks.", counted(beyond, "clip"))
    found = [item for item in found if item.audio.sha256 in annotated]
    if shown := matches(_audios(true), _audios(examples)):
        if len(shown) == len(true):
            log.warning("Every true box is an example, so the score is too good. Box some others.")
        else:
            log.info(
                "Not scoring %s, since finding those is no test.", counted(len(shown), "example")
            )
            again = matches(_audios(found), _audios(examples))
            true = [item for place, item in enumerate(true) if place not in shown]
            found = [item for place, item in enumerate(found) if place not in again]
    pairs = matches(_audios(found), _audios(true))
    hit = set(pairs.values())
    return Scored(
        agreement_of(_audios(found), _audios(true), pairs),
        matched=[item for place, item in enumerate(true) if place in hit],
        missed=[item for place, item in enumerate(true) if place not in hit],
        extra=[item for place, item in enumerate(found) if place not in pairs],
    )


def write_outcomes(path: Path, scored: Scored) -> None:
    outcomes = {"found": scored.matched, "missed": scored.missed, "extra": scored.extra}
    rows = [
        (str(item.clip.path.absolute()), *interval(item), item.clip.label or "", outcome)
        for outcome, items in outcomes.items()
        for item in items
    ]
    write_csv(path, ["path", "onset_s", "offset_s", "label", "outcome"], sorted(rows))


def _audios(items: Sequence[Item]) -> list[Audio]:
    return [item.audio for item in items]
