"""What an embedder plugin provides, and what the host hands it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

from bioembed.core.species import Species

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@runtime_checkable
class Embedder(Protocol):
    """Turns clips into vectors. The host decodes, resamples, batches, caches and validates.

    Two attributes are optional. `identity` is a JSON-ready dict of what else decides the vectors,
    such as a hash of the weights; it enters the cache key and the results. `candidates` names
    equal blocks of each row, such as `["layer=1", "layer=2"]`; `bench` keeps the block that does
    best on the val individuals.
    """

    @property
    def sample_rate(self) -> int:
        """The rate in Hz at which the embedder wants its audio."""
        ...

    def embed(self, waveforms: Sequence[NDArray[np.float32]]) -> NDArray[np.floating[Any]]:
        """One row for each mono waveform. A row must not depend on the other waveforms."""
        ...


class TrainingRun(Protocol):
    """The host's side of one training."""

    @property
    def seed(self) -> int: ...

    @property
    def checkpoints(self) -> Path:
        """A folder that survives a killed run and is handed to its rerun."""
        ...

    def report(self, step: int, total: int, terms: Mapping[str, float]) -> None:
        """Say that `step` (from 1) of `total` is done. Feeds the bar, the log and the curves."""
        ...


@runtime_checkable
class Learner(Embedder, Protocol):
    """An embedder that learns from audio. It gets no labels and no held-out clip."""

    def fit(self, audio: Sequence[NDArray[np.float32]], run: TrainingRun) -> None:
        """Learn from waveforms, which are decoded on access and come in no meaningful order."""
        ...

    def save(self, folder: Path) -> None:
        """Write what was learned into an existing folder."""
        ...

    def load(self, folder: Path) -> None:
        """Restore what `save` wrote."""
        ...


@dataclass(frozen=True, kw_only=True)
class Context:
    """All that an embedder is built from. `options` is an instance of the spec's options."""

    species: Species
    options: Any = None
    device: str = "auto"


@dataclass(frozen=True)
class Readiness:
    """What `bioembed list` says of an embedder: `ready`, `download` or `unavailable`, and why."""

    state: Literal["ready", "download", "unavailable"]
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class OptionRoles:
    """The options that the host itself acts on, by their names. None gives a role to no option.

    preset: chooses among the spec's `presets`, and is shown beside the embedder's name.
    weights: for a learner, the folder of a trained model. The host takes this option and loads the
        model, so it is no field of the options.
    precision: receives `--precision`, unless it is set itself.
    steps: the length of a training, which the conformance checks cut short.
    """

    preset: str | None = "preset"
    weights: str = "weights"
    precision: str | None = "precision"
    steps: str | None = "steps"


@dataclass(frozen=True, kw_only=True)
class EmbedderSpec:
    """The light description that a `bioembed.embedders` entry point names.

    load: builds the embedder from a `Context`. As text, `"module:attribute"`, it is imported
        only when the embedder is used.
    caveat: what a user should know before relying on it, such as what it has not been run on.
    version: part of every cache key, as is every file of the package that `load` is in.
    options: a dataclass whose fields, all with defaults, are what `--set` can change.
    presets: named groups of option values, chosen by the option with the role `preset`.
    learns: true for a `Learner`.
    readout_options: a learner's options that play no part in training.
    model_of: the learner whose options and trained model this one shares.
    other_code: further top-level modules or packages whose files the vectors depend on.
    readiness: tells from the options, with no heavy import or connection, what loading needs.
    roles: which of the options the host acts on.
    suits_bfloat16: tells from the options whether the precision `auto` may become bfloat16.
    fits_every_clip: for a learner that describes the clips at hand. `embed` and `cluster` then fit
        it on all of them, and not on the training individuals alone.
    other_embedders: tells from the options which other embedders it runs. Their code then enters
        its cache keys too.
    earlier_defaults: option values of an earlier version. A stored model or project that lacks one
        of these options gets this value, until `project embed` moves it to today's defaults.
    """

    load: str | Callable[[Context], Embedder]
    summary: str = ""
    caveat: str = ""
    version: str = "1"
    licence: str = ""
    citation: str = ""
    options: type | None = None
    presets: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    learns: bool = False
    readout_options: tuple[str, ...] = ()
    model_of: str | None = None
    other_code: tuple[str, ...] = ()
    readiness: Callable[[Any], Readiness] | None = None
    roles: OptionRoles = OptionRoles()
    suits_bfloat16: Callable[[Any], bool] | None = None
    fits_every_clip: bool = False
    other_embedders: Callable[[Any], Sequence[str]] | None = None
    earlier_defaults: Mapping[str, object] = field(default_factory=dict)


# `f(waveforms)` or `f(waveforms, sample_rate)`, which gives a row for each mono waveform.
EmbeddingFunction = Callable[..., Any]
EmbedderLike = str | EmbedderSpec | EmbeddingFunction
