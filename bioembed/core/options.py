"""Turn `--set` text or Python values into an embedder's typed options."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, fields
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from bioembed.core.embedder import EmbedderSpec
from bioembed.errors import InputError, unknown_name

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def build_options(
    name: str,
    spec: EmbedderSpec,
    given: Mapping[str, object],
    suggested: Mapping[str, object] | None = None,
) -> Any:
    """Defaults, then the data set's suggestions, then the preset, then what the user gave."""
    types = get_type_hints(spec.options) if spec.options else {}
    known = [option.name for option in fields(spec.options)] if spec.options else []
    values = {}
    for option, value in given.items():
        if option not in known:
            raise unknown_name(f"{name} option", option, known + [spec.roles.weights] * spec.learns)
        try:
            values[option] = convert(value, types[option])
        except ValueError as error:
            raise InputError(f"{name}.{option} must be {error}, not '{value}'.") from error
    if spec.options is None:
        return None
    chooser = spec.roles.preset or ""
    preset = values.get(chooser, getattr(spec.options, chooser, ""))
    usable = {option: value for option, value in (suggested or {}).items() if option in known}
    try:
        return spec.options(**{**usable, **spec.presets.get(str(preset), {}), **values})
    except ValueError as error:
        raise InputError(f"Bad options for {name}: {error}.") from error


def options_as_dict(options: Any) -> dict[str, Any]:
    return {} if options is None else asdict(options)


def convert(value: object, kind: Any) -> object:
    """`value` as the annotated type. The ValueError says what would have been accepted."""
    text = str(os.fspath(value) if isinstance(value, os.PathLike) else value)
    if get_origin(kind) in (Union, UnionType):
        wanted = []
        # None first, or `str | None` would read "none" as text.
        for member in sorted(get_args(kind), key=lambda member: member is not NoneType):
            try:
                return convert(value, member)
            except ValueError as error:
                wanted.append(str(error))
        raise ValueError(" or ".join(wanted))
    if get_origin(kind) is Literal:
        choices = {str(choice): choice for choice in get_args(kind)}
        if text not in choices:
            raise ValueError(" or ".join(f"'{choice}'" for choice in choices))
        return choices[text]
    if kind is NoneType:
        if text.lower() != "none":
            raise ValueError("'none'")
        return None
    if kind not in _WANTED:
        raise ValueError(f"of a type that options support (its plugin declares {kind})")
    try:
        converted = _TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        raise ValueError(_WANTED[kind]) from None
    if kind is float and not math.isfinite(converted):
        raise ValueError("a finite number")
    return converted
