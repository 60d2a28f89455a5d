"""What the site adds to docs/: the root's pages, each command's help, and lists in docstrings."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import bioembed
from bioembed.cli.main import main

ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {
        name: (ROOT / name).read_text("utf-8").replace("](docs/", "](")
        for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")
    }
    top = click.Context(main, info_name="bioembed", terminal_width=96)
    pages["reference/commands.md"] = "\n\n".join(_help_of(top))
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    return files


def _help_of(context: click.Context, level: int = 1) -> Iterator[str]:
    yield f"{'#' * level} {context.command_path}\n\n```text\n{context.get_help()}\n```"
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if command := group.get_command(context, name):
                yield from _help_of(click.Context(command, context, name), level + 1)


def on_page_content(html: str, page: Page, **_: Any) -> None:
    """Even a strict build would pass with an empty reference."""
    if page.file.src_uri == "reference/api.md":
        for name in bioembed.__all__:
            if f'id="bioembed.{name}"' not in html:
                raise PluginError(f"The API reference lacks bioembed.{name}.")


class OurConventions(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        """bioembed computes its `__all__`, which griffe cannot read from the source."""
        if pkg.name == "bioembed":
            pkg.exports = list(bioembed.__all__)

    def on_object(self, *, obj: griffe.Object, **_: Any) -> None:
        """Our docstrings explain an argument or a field in a line that begins `name: `."""
        if obj.docstring:
            field = r"^([a-z_0-9]+(?:, [a-z_0-9]+)*): "
            obj.docstring.value = re.sub(field, r"\n- **\1**: ", obj.docstring.value, flags=re.M)
