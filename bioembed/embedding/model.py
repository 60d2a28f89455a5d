"""An embedder that is loaded and ready, with all that identifies its vectors."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypedDict

from bioembed._util.files import digest
from bioembed.core.devices import device_meant
from bioembed.core.embedder import Context, Embedder, Learner
from bioembed.core.options import options_as_dict
from bioembed.core.precision import Chosen, precision_choices
from bioembed.core.species import Species
from bioembed.embedding.request import Request, heard_of
from bioembed.errors import BioembedError, UnavailableError


class TrainingRecord(TypedDict):
    """`model` digests the files of a trained model."""

    model: str
    seed: int
    trained_on_clips: int
    trained_on_individuals: list[str]
    trained_on_simulated: bool


class ModelRecord(TypedDict):
    """What results, projects and embedding files record of a model.

    `weights` is the plugin's own `identity`, with the keys of any `TrainingRecord`.
    """

    version: str
    code: str | None
    options: dict[str, Any]
    weights: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Model:
    request: Request
    embedder: Embedder
    species: Species
    training: TrainingRecord | None = None
    folder: Path | None = None  # of a trained model
    precisions: tuple[Chosen, ...] = ()  # what the plugin made of `auto` while it loaded

    @property
    def candidates(self) -> list[str]:
        return list(getattr(self.embedder, "candidates", None) or ())

    @property
    def key(self) -> str | None:
        """The name of its vectors' cache, if they may be cached."""
        if self.request.code is None:
            return None
        load = self.request.spec.load
        loader = load if isinstance(load, str) else getattr(load, "__qualname__", "")
        heard = heard_of(self.species, self.request)
        return digest(self.request.family, loader, self.describe(), heard)

    def describe(self) -> ModelRecord:
        identity = getattr(self.embedder, "identity", None)
        return {
            "version": self.request.spec.version,
            "code": self.request.code,
            "options": options_as_dict(self.request.options),
            "weights": {**(identity or {}), **(self.training or {})},
        }


def build_model(request: Request, species: Species, device: str) -> Model:
    """Run the plugin's loader. A learner comes back untrained."""
    spec, device = request.spec, device_meant(device)
    try:
        load = resolve_name(spec.load) if isinstance(spec.load, str) else spec.load
        with precision_choices() as chosen:
            embedder = load(Context(species=species, options=request.options, device=device))
    except ImportError as error:
        raise UnavailableError(
            f"{request.name} needs a package that does not import ({error}). Install it."
        ) from error
    except SystemExit as error:
        raise BioembedError(
            f"{request.name} exited while it was loading ({error}). Repair or uninstall it."
        ) from error
    rate = getattr(embedder, "sample_rate", None)
    if not isinstance(embedder, Learner if spec.learns else Embedder) or not rate or rate < 0:
        methods = "embed, fit, save and load" if spec.learns else "embed"
        raise BioembedError(
            f"The plugin {request.name} is incomplete. It needs a positive sample_rate, "
            f"and these methods: {methods}."
        )
    return Model(request=request, embedder=embedder, species=species, precisions=tuple(chosen))
