"""Which embedder the user asked for, with which options. Nothing heavy is loaded here."""

import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args, get_type_hints

from bioembed._util.files import digest
from bioembed._util.sources import code_of
from bioembed.core import registry
from bioembed.core.devices import torch_device
from bioembed.core.embedder import EmbedderSpec
from bioembed.core.options import build_options
from bioembed.core.precision import choose_precision
from bioembed.core.species import HEARD, Species
from bioembed.tables.dataset_spec import DatasetSpec

Settings = Mapping[str, object]

# The host's own code that shapes what an embedder hears.
_HOST_MODULES = ("bioembed.audio.files", "bioembed.audio.spectrogram")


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

    @property
    def preset(self) -> str | None:
        return getattr(self.options, self.spec.roles.preset or "", None)


def make_request(
    name: str,
    embedder: str | EmbedderSpec,
    settings: Mapping[str, Settings],
    dataset: DatasetSpec | None = None,
    precision: str = "auto",
) -> Request:
    """`precision` goes to the option with that role, where there is one and it is not set."""
    if isinstance(embedder, str):
        spec = registry.find_embedder(embedder)
        family = spec.model_of or embedder
    else:
        spec, family = embedder, name
    given = {**settings.get(spec.model_of or "", {}), **settings.get(name, {})}
    weights = given.pop(spec.roles.weights, None) if spec.learns else None
    suggested = dict(dataset.options.get(family, {}) if dataset else {})
    if precision != "auto" and spec.roles.precision:
        suggested[spec.roles.precision] = precision
    options = build_options(name, spec, given, suggested)
    return Request(
        name=name,
        family=family,
        spec=spec,
        given=given,
        options=options,
        weights=None if weights is None else Path(os.path.expanduser(str(weights))),
        code=code_digest(spec, options) if isinstance(embedder, str) else None,
    )


def single_request(
    embedder: str | EmbedderSpec,
    options: Settings | None,
    dataset: DatasetSpec | None = None,
    precision: str = "auto",
) -> Request:
    name = embedder if isinstance(embedder, str) else "custom"
    return make_request(name, embedder, {name: options or {}}, dataset, precision)


def with_precision_chosen(request: Request, device: str) -> Request:
    """The request with float32 or bfloat16 in place of `auto`, so that keys and records hold it.

    A plugin that declares nothing and learns nothing is left to choose for itself.
    """
    spec, role = request.spec, request.spec.roles.precision or ""
    if getattr(request.options, role, None) != "auto":
        return request
    if spec.suits_bfloat16 is None:
        knows_float32 = "float32" in get_args(get_type_hints(spec.options).get(role))
        if not (spec.learns and knows_float32):
            return request
    suits = spec.suits_bfloat16 is not None and spec.suits_bfloat16(request.options)
    chosen = choose_precision("auto", torch_device(device)) if suits else "float32"
    return replace(request, options=replace(request.options, **{role: chosen}))


def code_digest(spec: EmbedderSpec, options: Any) -> str:
    names = spec.other_embedders(options) if spec.other_embedders else ()
    others = [(each.version, _plugin_code(each)) for each in map(registry.find_embedder, names)]
    host = [code_of(name) for name in _HOST_MODULES]
    decoders = [version(name) for name in ("soundfile", "soxr", "av")]
    return digest(spec.version, _plugin_code(spec), host, decoders, *others)


def heard_of(species: Species, request: Request) -> dict[str, Any]:
    """The fields of a profile that can shape the results: those of the sound, and any that the
    plugin's source names."""
    code = "\n".join(_plugin_code(request.spec)) if request.code else ""
    # Words as common as these count only where they plainly belong to a species.
    owner = dict.fromkeys(("name", "summary", "labels", "embedder"), r"(species|profile)\.")
    return {
        name: value
        for name, value in asdict(species).items()
        if name in HEARD or re.search(rf"{owner.get(name, '')}\b{name}\b", code)
    }


def _plugin_code(spec: EmbedderSpec) -> list[str]:
    module = spec.load.partition(":")[0] if isinstance(spec.load, str) else spec.load.__module__
    others = (text for name in spec.other_code for text in code_of(name, whole_package=True))
    return [*code_of(module), *others]
