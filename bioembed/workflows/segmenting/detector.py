"""A search that has been measured or learnt, and so gives each recording the same boxes."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from bioembed._util.array_cache import array_digest
from bioembed._util.files import digest
from bioembed.audio.band import Band
from bioembed.audio.excerpt import Audio
from bioembed.embedding.model import Model
from bioembed.errors import InputError
from bioembed.segmentation.boxes import Boxes, Tick, lengths_of
from bioembed.segmentation.by_example import ExampleSearch, detect
from bioembed.segmentation.candidates import band_of
from bioembed.segmentation.levels import loud_notes
from bioembed.segmentation.notes import notes_in
from bioembed.segmentation.pictures import Listener
from bioembed.segmentation.settings import GivenSettings, Settings, overridden, sounds_of
from bioembed.segmentation.spectra import Analysis

_OF_EVERY_SEARCH = ("threshold_db", "gap_s", "min_duration_s", "max_duration_s")


@dataclass(frozen=True, kw_only=True)
class Learnt:
    """A search by example. `ids` and `labels` are of the examples, the wanted ones first."""

    search: ExampleSearch
    model: Model
    source: str
    ids: tuple[str, ...]
    labels: tuple[str | None, ...]
    wanted: int


@dataclass(frozen=True, kw_only=True)
class Detector:
    """how: by level in this analysis, by the network, or by example.
    asked: digests the flags and examples that it was made with.
    """

    settings: Settings
    how: Analysis | Listener | Learnt
    asked: str
    seed: int = 0

    @property
    def analysis(self) -> Analysis:
        how = self.how.search.proposer if isinstance(self.how, Learnt) else self.how
        return how if isinstance(how, Analysis) else how.analysis

    @property
    def listener(self) -> Listener | None:
        how = self.how.search.proposer.listener if isinstance(self.how, Learnt) else self.how
        return how if isinstance(how, Listener) else None

    @property
    def band_hz(self) -> Band:
        how = self.how
        return (
            band_of(how.search.proposer.shapes)
            if isinstance(how, Learnt)
            else self.analysis.band_hz
        )

    @property
    def key(self) -> str:
        """It digests all that `candidates` depends on."""
        how = self.how
        weights = self.listener and array_digest(np.frombuffer(self.listener.weights, np.uint8))
        if not isinstance(how, Learnt):
            return digest(repr(how), weights or self.settings.threshold_db)
        learnt = array_digest(how.search.second_pass.weights)
        return digest(repr(how.search.proposer), weights, how.model.key, learnt)

    def candidates(self, audio: Audio, tick: Tick) -> Boxes:
        """The slow part, in which few settings have a say."""
        if isinstance(how := self.how, Analysis):
            return loud_notes(audio, how, self.settings.threshold_db, tick)
        return (
            notes_in(audio, how, tick)
            if isinstance(how, Listener)
            else detect(audio, how.search, tick)
        )

    def chosen(self, candidates: Boxes, rate: int) -> Boxes:
        """Of a search with no examples, those that are too long are still among them."""
        settings = self.settings
        if not isinstance(self.how, Learnt):
            boxes = sounds_of(candidates, rate, settings)
        else:
            seconds = lengths_of(candidates) / rate
            fits = (settings.min_duration_s <= seconds) & (
                seconds <= (settings.max_duration_s or math.inf)
            )
            boxes = candidates[fits & (candidates["peak_db"] >= settings.threshold_db)]
        return boxes[boxes["score"] >= settings.min_score]

    def changed(self, given: GivenSettings) -> "Detector":
        if isinstance(self.how, Learnt) and given.gap_s is not None:
            raise InputError("With --like, the examples show what one sound is. Drop --gap.")
        if self.settings.unit == "song" and (given.bout_gap_s, given.min_bout_s) != (None, None):
            raise InputError("--bout-gap and --min-bout are for notes. Add --unit note.")
        return replace(self, settings=overridden(self.settings, given))

    def describe(self) -> dict[str, Any]:
        """For `Segments.settings`. A limit that limits nothing is left out."""
        settings, how = self.settings, self.how
        always = ("min_score", "measured", *(() if isinstance(how, Learnt) else _OF_EVERY_SEARCH))
        told = {n: value for n, value in asdict(settings).items() if value or n in always}
        if isinstance(how, Learnt):
            told |= {"like": how.source, "examples": how.wanted, "seed": self.seed}
            told |= {"rejected": len(how.ids) - how.wanted, "embedder": how.model.request.name}
        return {"band_hz": self.band_hz, **told}
