"""Filling the templates in page/."""

import re
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from bioembed._util.text import short_text, terminal_text
from bioembed.report.paths import without_full_paths

_IMPORTS_AND_EXPORTS = re.compile(r"^(import .*\n|export )", re.MULTILINE)


def render(template: str, data_folders: Sequence[str] = (), **values: object) -> str:
    """The filter `plain` is for every text that may hold a path or a control character."""
    jinja = Environment(autoescape=True, undefined=StrictUndefined)
    jinja.filters["plain"] = lambda text: terminal_text(without_full_paths(text, data_folders))
    jinja.filters["cell"] = lambda text: short_text(text, 1000)
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return jinja.from_string(_read(template)).render(joined=_joined, **values)


def _joined(*names: str) -> str:
    """Style sheets or modules as one text, since a file on its own can import nothing."""
    return _IMPORTS_AND_EXPORTS.sub("", "".join(map(_read, names)))


def _read(name: str) -> str:
    return (files("bioembed.report") / "page" / name).read_text("utf-8")
