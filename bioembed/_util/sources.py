"""The source code that shapes a result, for the keys of the cache. Nothing is imported to find it.

Comments, docstrings and layout do not count, nor do modules that the code never imports.
"""

import ast
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from bioembed.errors import UnavailableError

# They word messages, show progress and move bytes, and so change no result.
_PLUMBING = {
    "bioembed.errors",
    *(f"bioembed._util.{name}" for name in ("files", "progress", "sources", "text", "threads")),
}
# Code that uses one of these may import any module of its package.
_IMPORTS_BY_NAME = ("import_module", "__import__", "resolve_name", "__getattr__")


def code_of(name: str, *, whole_package: bool = False) -> tuple[str, ...]:
    """The text of a module and of all that it imports from its own top-level package."""
    found = _find(name)
    if found is None:
        raise UnavailableError(
            f"The source of the module '{name}' cannot be found, so there is no telling whether "
            "cached results are still right. Install it, or correct its name."
        )
    top = name.partition(".")[0]
    waiting = [name, *(_modules_below(name) if whole_package else ())]
    texts: dict[str, str] = {}
    while waiting:
        module = waiting.pop()
        if module in texts or module in _PLUMBING or module == "bioembed" or not _find(module):
            continue
        texts[module], imported = _read(module)
        waiting += [each for each in imported if each.partition(".")[0] == top]
        waiting.append(module.rpartition(".")[0] or module)
        if top != "bioembed" and any(word in texts[module] for word in _IMPORTS_BY_NAME):
            waiting += _modules_below(top)
    return tuple(texts[module] for module in sorted(texts))


@cache
def _find(name: str) -> ModuleSpec | None:
    parent = name.rpartition(".")[0]
    if not parent:
        try:
            return find_spec(name)
        except ValueError:  # a module that was made in memory
            return None
    package = _find(parent)
    folders = package.submodule_search_locations if package else None
    # By its last part alone, or a namespace package would want its parent imported.
    return PathFinder.find_spec(name.rpartition(".")[2], list(folders)) if folders else None


def _modules_below(name: str) -> Iterator[str]:
    found = _find(name)
    for folder in (found and found.submodule_search_locations) or ():
        for path in Path(folder).rglob("*.py"):
            parts = path.relative_to(folder).with_suffix("").parts
            yield ".".join([name, *parts]).removesuffix(".__init__")


@cache
def _read(name: str) -> tuple[str, tuple[str, ...]]:
    """A module's bare text, and what it may import."""
    found = _find(name)
    if found is None or not found.has_location or found.origin is None:
        return "", ()  # a namespace package, or a part of Python itself
    content = found.loader.get_data(found.origin)  # type: ignore[union-attr]
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):  # compiled code, or a fault that importing will report
        return hashlib.sha256(content).hexdigest(), ()
    package = name if found.submodule_search_locations else name.rpartition(".")[0]
    imported: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # it reaches above its package
                base = resolve_name("." * node.level + (node.module or ""), package)
                imported += [base, *(f"{base}.{alias.name}" for alias in node.names)]
        elif (
            isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            and ast.get_docstring(node) is not None
        ):
            del node.body[0]
    return ast.unparse(tree), tuple(imported)
