"""A species profile from a TOML file, for users who have no package."""

import json
import os
import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_type_hints

from bioembed._util.files import check_format, write_text
from bioembed._util.output import begins_with, output_files
from bioembed.core import registry
from bioembed.core.options import convert
from bioembed.core.species import HEARD, Species
from bioembed.errors import InputError, unknown_name

FORMAT = 1
_HEADING = "# Measured by `--species auto`"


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


def save_species(species: Species, path: Path) -> None:
    """Write a measured profile. A file that someone has edited stays, and this goes beside it."""
    settings = {name: getattr(species, name) for name in ("name", *HEARD, "embedder")}
    lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    text = f"{_HEADING}. n_fft and hop are in samples.\nformat = {FORMAT}\n{lines}"
    ours = begins_with(_HEADING.encode())
    output = output_files("species", path.parent, others=(path.name,), looks_ours=ours)
    with output.writing() as scratch:
        write_text(scratch / path.name, text)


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
