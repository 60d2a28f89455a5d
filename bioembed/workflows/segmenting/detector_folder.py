"""A detector as a folder: JSON and safetensors, and no pickle."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from bioembed._util.files import file_digest, read_versioned_json, write_json
from bioembed._util.version import __version__
from bioembed.core.embedder import EmbedderLike
from bioembed.core.species import Species
from bioembed.embedding.model import Model
from bioembed.embedding.model_folder import existing_model, load_trained
from bioembed.embedding.request import Settings as Options
from bioembed.embedding.request import stored_request
from bioembed.errors import InputError
from bioembed.segmentation.by_example import ExampleSearch, Probe
from bioembed.segmentation.candidates import BoxShape
from bioembed.segmentation.classifier import Classifier
from bioembed.segmentation.pictures import Listener
from bioembed.segmentation.proposer import Proposer
from bioembed.segmentation.settings import Settings
from bioembed.segmentation.spectra import Analysis
from bioembed.workflows.segmenting.detector import Detector, Learnt
from bioembed.workflows.segmenting.like import embedding_with

FOLDER, RECORD = "detector", "detector.json"
_FORMAT = 1
_NETWORK, _ARRAYS, _MODEL = "network.safetensors", "classifiers.safetensors", "embedder"
_WHAT = "the folder `detector` that `bioembed segment` wrote"
_PASSES = ("first_pass", "second_pass")
# Another processor moves a vector by less than this.
_SAME_COSINE = 0.999


def write_detector(detector: Detector, folder: Path) -> None:
    """It holds its own network, so that a later release's does not change it."""
    folder.mkdir()
    how, listener = detector.how, detector.listener
    record: dict[str, Any] = {
        "settings": asdict(detector.settings),
        "analysis": asdict(detector.analysis),
        "listener": listener and asdict(listener.analysis),
    }
    if listener:
        (folder / _NETWORK).write_bytes(listener.weights)
    if isinstance(how, Learnt):
        record["learnt"] = _write_learnt(how, folder)
    files = {path.name: file_digest(path) for path in sorted(folder.glob("*.safetensors"))}
    head = {
        "format": _FORMAT,
        "bioembed": __version__,
        "asked": detector.asked,
        "seed": detector.seed,
    }
    write_json(folder / RECORD, {**head, **record, "files": files})


def detector_in(path: Path) -> Path:
    """Also from the folder of the run that wrote it, and from its record."""
    path = path.expanduser()
    for folder in (path / FOLDER, path, *[path.parent] * (path.name == RECORD)):
        if (folder / RECORD).is_file():
            return folder
    raise InputError(f"{path} holds no {RECORD}. Give --detector {_WHAT}.")


def read_record(folder: Path) -> dict[str, Any]:
    return read_versioned_json(folder / RECORD, _WHAT, _FORMAT)


def read_detector(
    folder: Path, device: str, embedder: EmbedderLike | None = None, options: Options | None = None
) -> Detector:
    """`embedder` and `options` are for one that its record cannot rebuild."""
    record = read_record(folder)
    try:
        for name, sha256 in record["files"].items():
            if name not in (_NETWORK, _ARRAYS) or file_digest(folder / name) != sha256:
                raise ValueError(f"{name} has changed")
        listener = record["listener"] and Listener(
            Analysis(**_frozen(record["listener"])), (folder / _NETWORK).read_bytes()
        )
        analysis = Analysis(**_frozen(record["analysis"]))
        how: Analysis | Listener | Learnt = listener or analysis
        if "learnt" in record:
            model = _model(record["learnt"], folder, device, embedder, options)
            how = _read_learnt(record["learnt"], folder, analysis, listener, model)
        settings = Settings(**_frozen(record["settings"]))
        return Detector(settings=settings, how=how, asked=record["asked"], seed=record["seed"])
    except (KeyError, TypeError, ValueError, AttributeError, OSError, SafetensorError) as error:
        raise InputError(
            f"The detector in {folder} is damaged ({error}). Copy the whole folder again."
        ) from error


def _write_learnt(learnt: Learnt, folder: Path) -> dict[str, Any]:
    search, model = learnt.search, learnt.model
    arrays = {f"probe.{name}": np.atleast_1d(value) for name, value in vars(search.probe).items()}
    for name in _PASSES:
        arrays |= {f"{name}.{part}": each for part, each in getattr(search, name).arrays().items()}
    (folder / _ARRAYS).write_bytes(
        safetensors.numpy.save({name: np.ascontiguousarray(each) for name, each in arrays.items()})
    )
    if model.folder:
        shutil.copytree(model.folder, folder / _MODEL)
    return {
        **{name: getattr(learnt, name) for name in ("source", "ids", "labels", "wanted")},
        "shapes": [asdict(shape) for shape in search.proposer.shapes],
        "margins_s": search.proposer.margins_s,
        "embedder": model.request.name,
        "options": model.describe()["options"],
        "species": asdict(model.species),
    }


def _read_learnt(
    record: Mapping[str, Any],
    folder: Path,
    analysis: Analysis,
    listener: Listener | None,
    model: Model,
) -> Learnt:
    arrays = safetensors.numpy.load((folder / _ARRAYS).read_bytes())

    def part(prefix: str) -> dict[str, Any]:
        return {n.partition(".")[2]: a for n, a in arrays.items() if n.startswith(f"{prefix}.")}

    probe, record = part("probe"), _frozen(record)
    search = ExampleSearch(
        proposer=Proposer(
            shapes=tuple(BoxShape(**_frozen(shape)) for shape in record["shapes"]),
            analysis=analysis,
            listener=listener,
            margins_s=record["margins_s"],
        ),
        embed=embedding_with(model),
        probe=Probe(probe["waveform"], int(probe["rate"][0]), probe["vector"]),
        **{name: Classifier.from_arrays(part(name)) for name in _PASSES},
    )
    if search.probe.cosine(search.embed) < _SAME_COSINE:
        raise InputError(
            f"{model.request.name} no longer gives the vectors that the detector in {folder} "
            "learnt from. Use the embedder that made it, or make a new one with --like and "
            "another --out."
        )
    told = {name: record[name] for name in ("source", "ids", "labels", "wanted")}
    return Learnt(search=search, model=model, **told)


def _model(
    record: Mapping[str, Any],
    folder: Path,
    device: str,
    embedder: EmbedderLike | None,
    options: Options | None,
) -> Model:
    if record["embedder"] == "custom" and embedder is None:
        raise InputError(
            f"The detector in {folder} was made in Python with an embedder that is not installed. "
            "Give that again, as in `bioembed.segment(data, detector=folder, embedder=function)`."
        )
    request = stored_request(embedder or record["embedder"], record["options"], options)
    if (folder / _MODEL).is_dir():
        return load_trained(request, folder / _MODEL, None, device)
    return existing_model(request, Species(**record["species"]), device)


def _frozen(record: Mapping[str, Any]) -> dict[str, Any]:
    """JSON has no tuples."""
    return {n: tuple(value) if isinstance(value, list) else value for n, value in record.items()}
