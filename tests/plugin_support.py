"""The code blocks of the plugin manual, and plugins that are installed for one test."""

import re
import sys
from contextlib import contextmanager
from pathlib import Path

from bioembed.core import registry

ROOT = Path(__file__).parents[1]
MANUAL = (ROOT / "docs/authors/plugins.md").read_text(encoding="utf-8")


def code_blocks(section, language):
    text = MANUAL.split(f"\n## {section}\n")[1].split("\n## ")[0]
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    assert blocks, f"no {language} under '{section}'"
    return blocks


@contextmanager
def visible(folder):
    """Let this process find the plugins that `install_plugin` laid out in a folder."""
    sys.path.insert(0, str(folder))
    registry.registered.cache_clear()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        registry.registered.cache_clear()
        for module in folder.glob("*.py"):
            sys.modules.pop(module.stem, None)
