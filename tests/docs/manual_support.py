"""The manual's pages, and the examples in them."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path
    for path in [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
}


@dataclass(frozen=True)
class Example:
    """One shell command, or a whole block of another language."""

    language: str
    text: str


def examples(markdown):
    """In the page's order. An indented block counts too, and has no language."""
    found = []
    for block in MarkdownIt().parse(markdown):
        if block.type not in ("fence", "code_block"):
            continue
        texts = commands(block.content) if block.info == "sh" else [block.content]
        found += [Example(block.info, text) for text in texts]
    return found


def commands(script):
    joined = re.sub(r" *\\\n *", " ", script)
    bare = re.sub(r"(^| +)# .*", "", joined, flags=re.MULTILINE)
    return [command for command in re.split(r"\n| && ", bare) if command]
