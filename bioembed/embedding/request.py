"""Which embedder the user asked for, with which options. Nothing heavy is loaded here."""

import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args, get_type_hints

from bioembed._util.code_keys import own_code, package_code, package_source
from bioembed._util.files import digest
from bioembed.core import registry
from bioembed.core.devices import torch_device
from bioembed.core.embedder import EmbedderLike, EmbedderSpec
from bioembed.core.options import build_options
from bioembed.core.precision import choose_precision
from bioembed.core.species import HEARD, Species
from bioembed.embedding.function import function_spec
from bioembed.errors import InputError
from bioembed.tables.dataset_spec import DatasetSpec

Settings = Mapping[str, object]

# Our own code that shapes what an embedder hears, or that plugins compute with.
_HOST_CODE = ("audio", "vectors", "weights.py")


@dataclass(frozen=True, kw_only=True)
class Request:
    """`name` heads the row of results, and `family` is the name of the model that it runs.

    `code` digests the plugin's package. It is None, and nothing is cached, for a spec that is not
    installed, which may close over any state, and for a package that was edited after loading.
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


def spec_of(embedder: EmbedderLike) -> EmbedderSpec:
    if isinstance(embedder, str):
        return registry.find_embedder(embedder)
    if isinstance(embedder, EmbedderSpec):
        return embedder
    if not callable(embedder) or isinstance(embedder, type):
        raise InputError(
            f"The embedder is of the type {type(embedder).__name__}. Give a name, a function of "
            "waveforms or an EmbedderSpec. `bench` and `cluster` take finished ones as `vectors`."
        )
    return function_spec(embedder)


def make_request(
    name: str,
    embedder: EmbedderLike,
    settings: Mapping[str, Settings],
    dataset: DatasetSpec | None = None,
    precision: str = "auto",
) -> Request:
    """`precision` goes to the option with that role, where there is one and it is not set."""
    spec = spec_of(embedder)
    family = spec.model_of or embedder if isinstance(embedder, str) else name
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
    embedder: EmbedderLike,
    options: Settings | None,
    dataset: DatasetSpec | None = None,
    precision: str = "auto",
) -> Request:
    name = embedder if isinstance(embedder, str) else "custom"
    return make_request(name, embedder, {name: options or {}}, dataset, precision)


def stored_request(embedder: EmbedderLike, recorded: Settings, given: Settings | None) -> Request:
    """With the options of a stored record, as far as the embedder still has them."""
    plain = single_request(embedder, {})
    known = {name: value for name, value in recorded.items() if hasattr(plain.options, name)}
    return single_request(embedder, {**plain.spec.earlier_defaults, **known, **(given or {})})


def newest_request(embedder: EmbedderLike, recorded: Settings, given: Settings) -> Request:
    """As `stored_request`, but an earlier version's defaults give way to today's.

    That version's record lacks an option that came later. Giving its old value means to stay.
    """
    stored = stored_request(embedder, recorded, given)
    earlier = stored.spec.earlier_defaults
    later = earlier.keys() - recorded.keys()
    if not later or any(n in given and getattr(stored.options, n) == earlier[n] for n in later):
        return stored
    stale = {n for n in earlier.keys() - given.keys() if getattr(stored.options, n) == earlier[n]}
    options = {name: value for name, value in stored.given.items() if name not in stale}
    return replace(single_request(embedder, options), weights=stored.weights)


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


def code_digest(spec: EmbedderSpec, options: Any) -> str | None:
    specs = _specs_run(spec, options)
    packages = [package_code(module) for module in _modules(specs)]
    if None in packages:
        return None
    decoders = [version(name) for name in ("soundfile", "soxr", "av")]
    return digest([each.version for each in specs], packages, own_code(*_HOST_CODE), decoders)


def heard_of(species: Species, request: Request) -> dict[str, Any]:
    """The fields of a profile that can shape the results: those of the sound, and any that the
    plugin's source names."""
    modules = _modules(_specs_run(request.spec, request.options)) if request.code else []
    code = "\n".join(package_source(m) for m in modules if m.partition(".")[0] != "bioembed")
    # Words as common as these count only where they plainly belong to a species.
    common = ("name", "summary", "labels", "embedder")
    owner = dict.fromkeys(common, r"(species|profile)\.")
    return {
        name: value
        for name, value in asdict(species).items()
        if name in HEARD or re.search(rf"{owner.get(name, '')}\b{name}\b", code)
    }


def _specs_run(spec: EmbedderSpec, options: Any) -> list[EmbedderSpec]:
    names = spec.other_embedders(options) if spec.other_embedders else ()
    return [spec, *map(registry.find_embedder, names)]


def _modules(specs: list[EmbedderSpec]) -> list[str]:
    loads = (spec.load for spec in specs)
    own = (load.partition(":")[0] if isinstance(load, str) else load.__module__ for load in loads)
    return [*own, *(name for spec in specs for name in spec.other_code)]
