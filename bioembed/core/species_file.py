"""A species profile from a TOML file, for users who have no package."""

import json
import os
import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_type_hints

from bioembed._util.files import check_format, digest, require_writable, write_text
from bioembed.core import registry
from bioembed.core.options import convert
from bioembed.core.species import HEARD, Species
from bioembed.errors import InputError, unknown_name

FORMAT = 1


def as_species(species: str | os.PathLike[str] | Species) -> Species:
    """A profile, from a registered name or the path of a TOML file."""
    if isinstance(species, Species):
        return species
    text = os.fspath(species)
    if text in registry.registered(registry.SPECIES):
        return registry.find_species(text)
    path = Path(text).expanduser()
    if path.suffix.lower() == ".toml" or path.is_file():
        return read_species(path)
    return registry.find_species(text)


def read_species(path: Path) -> Species:
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"Cannot read {path}: {cause}. A species file is TOML in UTF-8, with lines such as "
            "sample_rate = 32000."
        ) from error
    check_format({"format": written.pop("format", FORMAT)}, path, "a species file", FORMAT)
    try:
        return _species(path.stem, written)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def save_species(species: Species, path: Path) -> bool:
    """Write a measured profile, unless that would replace a file that someone has edited."""
    if path.exists():
        first, _, rest = path.read_text("utf-8", "replace").partition("\n")
        if first != _heading(rest):
            return False
    settings = {name: getattr(species, name) for name in ("name", *HEARD, "embedder")}
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    text = f"format = {FORMAT}\n{''.join(lines)}"
    require_writable(path.parent)
    write_text(path, f"{_heading(text)}\n{text}")
    return True


def _heading(text: str) -> str:
    return f"# Measured by `--species auto` ({digest(text)[:8]}). n_fft and hop are in samples."


def _species(name: str, written: dict[str, Any]) -> Species:
    base = written.pop("base", None)
    fields: dict[str, Any] = asdict(registry.find_species(str(base))) if base else {}
    fields |= {"name": name, "summary": ""}
    types = get_type_hints(Species)
    for field, value in written.items():
        if field not in types:
            raise unknown_name("setting", field, [*types, "base", "format"])
        try:
            fields[field] = convert(value, types[field])
        except ValueError as error:
            raise InputError(f"{field} must be {error}, not {value!r}.") from error
    if rate := fields.get("sample_rate"):
        usual = Species(name=name).adapted_to(rate)
        for field in ("fmin_hz", "fmax_hz"):
            if field not in written and not fields.get(field):
                fields[field] = getattr(usual, field)
    return Species(**fields)
