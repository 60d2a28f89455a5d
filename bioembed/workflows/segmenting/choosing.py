"""The detector of a run: the one that was named, the folder's own, or a new one."""

import logging
import math
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bioembed._util.files import digest, read_versioned_json
from bioembed.core.defaults import DEFAULT_LIKE_EMBEDDER, DEFAULT_MIN_SCORE, SURE
from bioembed.core.embedder import EmbedderLike
from bioembed.core.resources import Resources
from bioembed.core.species import Unit
from bioembed.embedding.request import Request, single_request
from bioembed.embedding.request import Settings as Options
from bioembed.errors import InputError
from bioembed.segmentation.settings import (
    GivenSettings,
    Settings,
    is_unnamed,
    settings_for_notes,
    settings_for_songs,
)
from bioembed.tables.dataset import Dataset
from bioembed.tables.empty_recordings import EMPTY
from bioembed.tables.readers.exports import SEGMENTS_RECORD
from bioembed.workflows.segmenting import detector_folder
from bioembed.workflows.segmenting.detector import Detector, Learnt
from bioembed.workflows.segmenting.like import examples_key, learn

log = logging.getLogger("bioembed")


@dataclass(frozen=True, kw_only=True)
class Asked:
    """The arguments of `segment` that say what to search for."""

    unit: Unit | None
    given: GivenSettings
    embedder: EmbedderLike | None
    options: Options | None
    seed: int

    def request(self, precision: str) -> Request:
        return single_request(self.embedder or DEFAULT_LIKE_EMBEDDER, self.options, None, precision)


def named_detector(path: str | os.PathLike[str], asked: Asked, device: str) -> Detector:
    folder = detector_folder.detector_in(Path(path))
    detector = detector_folder.read_detector(folder, device, asked.embedder, asked.options)
    if (asked.embedder or asked.options) and not isinstance(detector.how, Learnt):
        raise InputError(f"The detector in {folder} uses no embedder. Drop --embedder and --set.")
    if asked.unit not in (None, unit := detector.settings.unit):
        raise InputError(f"The detector in {folder} finds {unit}s. Drop --unit, or --detector.")
    return detector.changed(asked.given)


def detector_for(
    dataset: Dataset, shown: Dataset | None, asked: Asked, out: Path | None, resources: Resources
) -> Detector:
    key = _key(dataset, shown, asked)
    added = None if out is None else _added_since(out, dataset, key)
    if out is not None and added is not None:
        log.info(
            "Searching with the detector of the earlier run, so that its boxes stay as they were. "
            "To measure or learn anew, choose another --out."
        )
        kept = named_detector(out, asked, resources.device)
        if added or asked.given.min_score is not None:
            return kept
        usual = DEFAULT_MIN_SCORE if shown else SURE * (kept.settings.unit == "note")
        return kept.changed(GivenSettings(min_score=usual))
    unit = asked.unit or dataset.species.unit
    if unit == "song" and (asked.given.bout_gap_s, asked.given.min_bout_s) != (None, None):
        raise InputError("--bout-gap and --min-bout are for notes. Add --unit note.")
    if shown is None:
        audios = dataset.table["audio"].tolist()
        choose = settings_for_notes if unit == "note" else settings_for_songs
        how, settings = choose(audios, dataset.species, asked.given, resources.threads)
        return Detector(settings=settings, how=how, asked=key)
    learnt = learn(shown, dataset, asked.request(resources.precision), asked.seed, resources)
    # The gap between bouts is measured once there are boxes.
    settings = Settings(
        unit=unit, min_score=DEFAULT_MIN_SCORE, bout_gap_s=math.nan if unit == "note" else 0
    )
    return Detector(settings=settings, how=learnt, asked=key, seed=asked.seed).changed(asked.given)


def _key(dataset: Dataset, shown: Dataset | None, asked: Asked) -> str:
    """Empty if nothing was asked. Another least score needs no new detector."""
    given = asdict(replace(asked.given, min_score=None))
    parts = [
        asked.unit,
        {name: value for name, value in given.items() if value is not None},
        dataset.species_choice == "named"
        and not is_unnamed(dataset.species)
        and repr(dataset.species),
        shown
        and (examples_key(shown), asked.request("auto").name, repr(asked.request("auto").options)),
    ]
    return digest(parts) if any(parts) else ""


def _added_since(out: Path, dataset: Dataset, key: str) -> int | None:
    """How many recordings the folder's earlier run lacked, if this one goes on from it.

    It does if they share a recording, and it has the same flags, or more recordings and no flags.
    """
    if not (out / detector_folder.FOLDER / detector_folder.RECORD).is_file():
        return None
    if not (out / SEGMENTS_RECORD).is_file():
        return None
    record = read_versioned_json(out / SEGMENTS_RECORD, "a folder of segments", 1)
    earlier = [
        *record.get("recordings", ()),
        *(each["recording"] for each in record.get(EMPTY, ())),
    ]
    before, now = {each["sha256"] for each in earlier}, {a.sha256 for a in dataset.table["audio"]}
    stored = detector_folder.read_record(out / detector_folder.FOLDER)
    if stored.get("learnt", {}).get("embedder") == "custom":  # there is no telling if it changed
        return None
    goes_on = before & now and (key == stored.get("asked") or (not key and now - before))
    return len(now - before) if goes_on else None
