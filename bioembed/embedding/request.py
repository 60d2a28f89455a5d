"""Which embedder the user asked for, with which options. Nothing heavy is loaded here."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bioembed import registry
from bioembed.data.clips import DatasetSpec
from bioembed.embedder import EmbedderSpec
from bioembed.files import digest
from bioembed.options import build_options

Settings = Mapping[str, object]

# The host's own code that shapes what an embedder hears.
_HOST_MODULES = ("bioembed.data.audio", "bioembed.spectrogram")


@dataclass(frozen=True, kw_only=True)
class Request:
    """`name` heads the row of results, and `family` is the name of the model that it runs.

    `code` digests the source. It is None for a spec that is not installed: that may close over
    any state, so nothing of it is cached.
    """

    name: str
    family: str
    spec: EmbedderSpec
    given: Settings
    options: Any
    weights: Path | None
    code: str | None = field(repr=False)


def make_request(
    name: str,
    embedder: str | EmbedderSpec,
    settings: Mapping[str, Settings],
    dataset: DatasetSpec | None = None,
    precision: str = "auto",
) -> Request:
    """`precision` goes to the option of that name, where there is one and it is not set."""
    if isinstance(embedder, str):
        spec = registry.find_embedder(embedder)
        family, code = spec.model_of or embedder, code_digest(spec)
    else:
        spec, family, code = embedder, name, None
    given = {**settings.get(spec.model_of or "", {}), **settings.get(name, {})}
    weights = given.pop("weights", None) if spec.learns else None
    suggested = dict(dataset.options.get(family, {}) if dataset else {})
    if precision != "auto":
        suggested["precision"] = precision
    return Request(
        name=name,
        family=family,
        spec=spec,
        given=given,
        options=build_options(name, spec, given, suggested),
        weights=None if weights is None else Path(os.path.expanduser(str(weights))),
        code=code,
    )


def single_request(
    embedder: str | EmbedderSpec,
    options: Settings | None,
    dataset: DatasetSpec | None = None,
    precision: str = "auto",
) -> Request:
    name = embedder if isinstance(embedder, str) else "custom"
    return make_request(name, embedder, {name: options or {}}, dataset, precision)


def code_digest(spec: EmbedderSpec) -> str:
    module = spec.load.partition(":")[0] if isinstance(spec.load, str) else spec.load.__module__
    packages = (module.partition(".")[0], *spec.other_code, *_HOST_MODULES)
    decoders = [version(name) for name in ("soundfile", "soxr")]
    return digest(spec.version, [_source_digest(name) for name in packages], decoders)


@cache
def _source_digest(name: str) -> str:
    found = find_spec(name)
    if found is None:
        return "missing"  # loading it will say so
    folders = [Path(folder) for folder in found.submodule_search_locations or ()]
    files = [path for folder in folders for path in sorted(folder.rglob("*.py"))]
    content = hashlib.sha256()
    for path in files if folders else [Path(found.origin or "")]:
        if path.is_file():
            content.update(hashlib.sha256(path.read_bytes()).digest())
    return content.hexdigest()
