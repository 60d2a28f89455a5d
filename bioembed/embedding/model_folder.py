"""A trained model on disk: the learner's own files, and a description that the host writes."""

import logging
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, cast

from bioembed._util.files import digest, file_digest, read_versioned_json, write_json, write_text
from bioembed._util.version import __version__
from bioembed.core.embedder import Learner
from bioembed.core.options import build_options, options_as_dict
from bioembed.core.species import Species
from bioembed.embedding.model import Model, TrainingRecord, build_model
from bioembed.embedding.request import Request, with_precision_chosen
from bioembed.embedding.training_set import TrainingSet
from bioembed.errors import InputError, UnavailableError

log = logging.getLogger("bioembed")

_FORMAT = 1
DESCRIPTION = "model.json"
_CLIP_LIST = "clips.txt"
# Records of the training. A model works without them.
_RECORDS = ("metrics.csv", "curves.png")
_WHAT = "a folder that `bioembed train` wrote"


@dataclass(frozen=True, kw_only=True)
class Description:
    """`files` maps each file that the model needs to its SHA-256."""

    embedder: str
    version: str
    options: dict[str, Any]
    species: dict[str, Any]
    data: str
    simulated: bool
    individuals: list[str]
    clips: int
    seed: int
    files: dict[str, str]


def training_options(request: Request) -> dict[str, Any]:
    options = options_as_dict(request.options)
    return {name: options[name] for name in options if name not in request.spec.readout_options}


def write_description(folder: Path, request: Request, clips: TrainingSet, seed: int) -> None:
    write_text(folder / _CLIP_LIST, "".join(f"{key}\n" for key in clips.keys))
    description = Description(
        embedder=request.family,
        version=request.spec.version,
        options=training_options(request),
        species=asdict(clips.species),
        data=clips.source,
        simulated=clips.simulated,
        individuals=clips.individuals,
        clips=len(clips.keys),
        seed=seed,
        files={
            name: file_digest(folder / name) for name in _files_in(folder) if name not in _RECORDS
        },
    )
    content = {"format": _FORMAT, "bioembed": __version__, **asdict(description)}
    write_json(folder / DESCRIPTION, content)


def model_folder(path: Path) -> Path:
    """The folder, also when the user names a file in it."""
    if not path.exists():
        raise UnavailableError(f"{path} does not exist. Put there {_WHAT}.")
    return path.parent if path.is_file() and (path.parent / DESCRIPTION).exists() else path


def read_description(folder: Path) -> Description:
    """The description, once every file that it lists is seen to be intact."""
    content = read_versioned_json(folder / DESCRIPTION, _WHAT, _FORMAT)
    try:
        description = Description(**{part.name: content[part.name] for part in fields(Description)})
        expected = dict(description.files)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder / DESCRIPTION} is incomplete ({error}). Give {_WHAT}."
        ) from error
    for name, sha256 in expected.items():
        if not (folder / name).is_file() or file_digest(folder / name) != sha256:
            raise InputError(
                f"{folder / name} is missing or has changed since training. "
                "Copy the whole model again, or train it again."
            )
    return description


def trained_clips(folder: Path) -> set[str]:
    """The audio digests of the clips that a model learned from."""
    return set((folder / _CLIP_LIST).read_text(encoding="utf-8").split())


def check_replaceable(folder: Path) -> None:
    """Refuse a destination that holds anything but a model, since all of it would be replaced."""
    if not folder.exists():
        return
    ours = set()
    if (folder / DESCRIPTION).is_file():
        listed = read_versioned_json(folder / DESCRIPTION, _WHAT, _FORMAT).get("files", ())
        ours = {DESCRIPTION, *_RECORDS, *listed}
    if folder.is_file() or not ours.issuperset(_files_in(folder)):
        raise InputError(f"{folder} holds other things than a model. Name a new or empty folder.")


def existing_model(request: Request, species: Species, device: str) -> Model:
    """An embedder as it stands. A learner with no weights comes back untrained."""
    if request.weights is None:
        return build_model(with_precision_chosen(request, device), species, device)
    return load_trained(request, model_folder(request.weights), species, device)


def load_trained(request: Request, folder: Path, species: Species | None, device: str) -> Model:
    """The learner as it was trained. The user's options may only change how it is read out."""
    description = read_description(folder)
    if description.embedder != request.family:
        raise InputError(
            f"{folder} is a model of {description.embedder}, not of {request.family}. "
            f"Use it as --set {description.embedder}.weights."
        )
    asked, stored = (
        training_options(request),
        {**request.spec.earlier_defaults, **description.options},
    )
    if asked.get(precision := request.spec.roles.precision or "") == "auto":
        del asked[precision]  # whichever was chosen in training will do
    for name in asked.keys() & request.given.keys() & stored.keys():
        if asked[name] != stored[name]:
            raise InputError(
                f"{folder} was trained with {name}={stored[name]}, and "
                f"{request.name}.{name} is set to {asked[name]}. Drop the option, or train anew."
            )
    options = build_options(request.name, request.spec, {**request.given, **stored})
    try:
        own = Species(**description.species)
    except TypeError as error:
        raise InputError(
            f"{folder / DESCRIPTION} has a bad species ({error}). Train anew."
        ) from error
    if species is not None and species.name not in ("generic", "auto", own.name):
        log.warning("%s was trained on species '%s', and keeps its settings.", folder, own.name)
    model = build_model(replace(request, options=options), own, device)
    cast(Learner, model.embedder).load(folder)
    training: TrainingRecord = {
        "model": digest(description.files),
        "seed": description.seed,
        "trained_on_clips": description.clips,
        "trained_on_individuals": description.individuals,
        "trained_on_simulated": description.simulated,
    }
    return replace(model, training=training, folder=folder.absolute())


def files_of(model: Model) -> dict[str, bytes]:
    """What a learner fitted. An embedder that learns nothing has no files."""
    if (folder := model.folder) is None:
        return {}
    return {name: (folder / name).read_bytes() for name in _files_in(folder)}


def _files_in(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)
