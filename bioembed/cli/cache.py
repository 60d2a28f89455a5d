"""`bioembed cache`"""

import json
from dataclasses import asdict

import click

from bioembed._util.cache_usage import KINDS, QUICK_TO_REMAKE, clear, usage
from bioembed._util.files import cache_root
from bioembed._util.text import size_text


@click.group()
def cache() -> None:
    """Show or clear the cache."""


@cache.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def show(as_json: bool) -> None:
    """Show where the cache is, and what it holds."""
    held = {kind: usage(kind) for kind in KINDS}
    if as_json:
        kinds = {kind: asdict(each) for kind, each in held.items()}
        click.echo(json.dumps({"format": 1, "folder": str(cache_root()), "kinds": kinds}, indent=2))
        return
    from bioembed.report.terminal import print_lines, print_table

    lines = ([k, f"{u.files:,}", size_text(u.bytes), KINDS[k][1]] for k, u in held.items())
    print_table("Cache", ["kind", "files", "size", "if cleared, it is"], lines)
    total = size_text(sum(each.bytes for each in held.values()))
    print_lines([f"{total} in {cache_root()}. BIOEMBED_CACHE moves it."])


@cache.command("clear")
@click.argument("kinds", nargs=-1, type=click.Choice([*KINDS, "all"]), metavar="[KIND]...")
def clear_kinds(kinds: tuple[str, ...]) -> None:
    """Delete vectors, clusterings and media, or the KINDs that are named.

    Trained models, weights and datasets go only when they, or all, are named.
    """
    chosen = list(KINDS) if "all" in kinds else list(dict.fromkeys(kinds or QUICK_TO_REMAKE))
    click.echo(f"Cleared {', '.join(chosen)}: {size_text(clear(chosen))}.")
