"""The embedder under test, and the synthetic clips that it is given."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed.core.devices import check_device
from bioembed.core.embedder import Embedder, EmbedderLike, EmbedderSpec, Learner
from bioembed.core.species import USUAL_RATE, Species
from bioembed.core.species_file import as_species
from bioembed.embedding.model import Model, build_model
from bioembed.embedding.model_folder import existing_model
from bioembed.embedding.request import single_request, spec_of
from bioembed.embedding.run import Run

log = logging.getLogger("bioembed")


# Unsorted, with two alike, and one longer than the window of most pretrained models.
_PROBE_SECONDS = (0.6, 3.3, 0.25, 0.6, 1.1)
_TRAINING_SECONDS = (0.5, 0.8, 1.2, 1.7) * 8
_BRIEF_STEPS = 3


class Subject:
    """Each part is built when a check first asks for it."""

    def __init__(
        self,
        embedder: EmbedderLike,
        species: str | Species,
        options: Mapping[str, object],
        device: str,
    ) -> None:
        self._embedder = embedder
        self._species = species
        self._options = options
        self.device = device

    def check_arguments(self) -> None:
        check_device(self.device)
        _ = self.spec, self.species

    @cached_property
    def spec(self) -> EmbedderSpec:
        return spec_of(self._embedder)

    @cached_property
    def species(self) -> Species:
        return as_species(self._species).adapted_to(USUAL_RATE)

    @property
    def trains(self) -> bool:
        return self.spec.learns and self.spec.roles.weights not in self._options

    @cached_property
    def model(self) -> Model:
        options = dict(self._options)
        known = [option.name for option in fields(self.spec.options)] if self.spec.options else []
        steps = self.spec.roles.steps
        if self.trains and steps in known and steps not in options:
            log.info("Checking with %s=%d. Set it to train for longer.", steps, _BRIEF_STEPS)
            options[steps] = _BRIEF_STEPS
        return existing_model(single_request(self._embedder, options), self.species, self.device)

    @cached_property
    def embedder(self) -> Embedder:
        """Ready to embed."""
        return self.fitted(self.model.embedder) if self.trains else self.model.embedder

    def rebuilt(self) -> Embedder:
        """Another instance. A learner comes back untrained."""
        return build_model(self.model.request, self.model.species, self.device).embedder

    def fitted(self, learner: Embedder) -> Embedder:
        audio = self._songs(_TRAINING_SECONDS, first_seed=len(_PROBE_SECONDS))
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as stack:
            cast(Learner, learner).fit(audio, Run(self.model.request.name, 0, Path(folder), stack))
        return learner

    @cached_property
    def clips(self) -> list[Array]:
        return self._songs(_PROBE_SECONDS, first_seed=0)

    @cached_property
    def rows(self) -> NDArray[Any]:
        """The vectors of `clips`, embedded together."""
        return self.embed(self.clips)

    def embed(self, clips: Sequence[Array], embedder: Embedder | None = None) -> NDArray[Any]:
        """Copies go in and come out, so that no check spoils another."""
        chosen = self.embedder if embedder is None else embedder
        return np.array(chosen.embed([clip.copy() for clip in clips]))

    def _songs(self, durations_s: Sequence[float], first_seed: int) -> list[Array]:
        species, rate = self.model.species, self.model.embedder.sample_rate
        top_hz = min(species.fmax_hz, 0.45 * rate)
        band = (species.fmin_hz if species.fmin_hz < top_hz else 0.0, top_hz)
        shrink = min((species.max_duration_s or np.inf) / max(durations_s), 1)
        return [
            _song(max(round(seconds * shrink * rate), 1), rate, band, seed)
            for seed, seconds in enumerate(durations_s, first_seed)
        ]


def _song(samples: int, rate: int, band_hz: tuple[float, float], seed: int) -> Array:
    """Repeated sweeps in a little noise. Pitch, tempo and level differ from seed to seed."""
    rng = np.random.RandomState(seed)
    start_hz, end_hz = np.interp(rng.uniform(0.1, 0.9, 2), (0, 1), band_hz)
    within_note = np.linspace(0, rng.randint(2, 9), samples) % 1
    phase = 2 * np.pi * np.cumsum(start_hz + (end_hz - start_hz) * within_note) / rate
    notes = rng.uniform(0.1, 0.8) * np.sin(phase) * np.sin(np.pi * within_note) ** 2
    song: Array = (notes + rng.normal(0, 0.01, samples)).astype(np.float32)
    return song
