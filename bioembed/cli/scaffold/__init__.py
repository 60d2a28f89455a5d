"""Write a new plugin package from the templates beside this file."""

import re
from importlib.util import find_spec
from pathlib import Path
from string import Template

from bioembed._util.files import require_writable, write_text
from bioembed.core import registry
from bioembed.errors import InputError

_TEMPLATES = Path(__file__).with_name("templates")


def write_plugin(name: str, folder: Path) -> None:
    """The package `bioembed-NAME`: a species and an embedder NAME, and `simulated-NAME`."""
    package = f"bioembed_{name.replace('-', '_')}"
    _check_name(name, package)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Give a new or empty folder with --out.")
    # File by file, since swapping the whole folder would strand a shell that stands in it.
    for template in sorted(_TEMPLATES.rglob("*.tmpl")):
        parts = template.relative_to(_TEMPLATES).with_suffix("").parts
        target = folder.joinpath(*(package if part == "package" else part for part in parts))
        require_writable(target.parent)
        text = Template(template.read_text(encoding="utf-8"))
        write_text(target, text.substitute(name=name, package=package))


def _check_name(name: str, package: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > 40:
        raise InputError(
            f"'{name}' cannot name a plugin. Use up to 40 small letters, digits and single "
            "hyphens, starting with a letter, as in marsh-wren."
        )
    names = {
        registry.EMBEDDERS: name,
        registry.SPECIES: name,
        registry.DATASETS: f"simulated-{name}",
    }
    for group, wanted in names.items():
        if point := registry.registered(group).get(wanted):
            raise InputError(
                f"{registry.package_of(point)} already has the {registry.NOUNS[group]} '{wanted}'. "
                "Choose another name."
            )
    if find_spec(package):
        raise InputError(f"A package called {package} is installed. Choose another name.")
