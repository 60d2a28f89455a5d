"""Every relative link in the README and the manual leads to a file, and to a heading in it."""

import re

import pytest
from manual_support import PAGES, ROOT


def prose(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    found, seen = set(), []
    for heading in re.findall(r"^#+ +(.+)$", prose(page), re.MULTILINE):
        slug = re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
        found.add(f"{slug}-{seen.count(slug)}" if slug in seen else slug)
        seen.append(slug)
    return found


def relative_links(page):
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [link for link in links if not re.match(r"[a-z]+:", link)]


def broken_links(page):
    broken = []
    for link in relative_links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES)
def test_every_link_resolves(page):
    assert broken_links(PAGES[page]) == []


def test_a_missing_file_and_a_missing_heading_are_both_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `lagged` size\n```sh\n# comment\n```\n"
        "[a](#the-lagged-size) [b](page.md#comment) ![c](gone.png) [d](https://example.org)\n"
    )
    assert broken_links(page) == ["page.md#comment", "gone.png"]


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links(ROOT / "README.md")}
    assert [name for name, page in PAGES.items() if page not in linked] == ["README.md"]
