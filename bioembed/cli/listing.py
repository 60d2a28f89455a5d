"""`bioembed list`"""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

import bioembed
from bioembed.core.embedder import EmbedderSpec, Readiness
from bioembed.core.options import build_options, options_as_dict
from bioembed.errors import describe_error

Entry = dict[str, Any]


def _embedders() -> list[Entry]:
    return [_embedder(name, spec) for name, spec in bioembed.list_embedders().items()]


def _embedder(name: str, spec: EmbedderSpec) -> Entry:
    defaults = {}
    try:
        options = build_options(name, spec, {})
        defaults = options_as_dict(options)
        readiness = spec.readiness(options) if spec.readiness else Readiness("ready")
    except Exception as error:
        readiness = Readiness("unavailable", describe_error(error))
    return {
        "name": name,
        "summary": spec.summary,
        "caveat": spec.caveat,
        "version": spec.version,
        "learns": spec.learns,
        "status": readiness.state,
        "detail": readiness.detail,
        "licence": spec.licence,
        "citation": spec.citation,
        "options": defaults,
        "presets": list(spec.presets),
    }


def _species() -> list[Entry]:
    return [{**asdict(species), "name": name} for name, species in bioembed.list_species().items()]


def _datasets() -> list[Entry]:
    facts = ("summary", "species", "version", "simulated", "licence", "citation")
    return [
        {"name": name, **{fact: getattr(spec, fact) for fact in facts}}
        for name, spec in bioembed.list_datasets().items()
    ]


def _tasks() -> list[Entry]:
    facts = ("summary", "main", "split_by", "apart", "version")
    return [
        {"name": name, **{fact: getattr(task, fact) for fact in facts}, "scores": [*task.scores]}
        for name, task in bioembed.list_tasks().items()
    ]


def _embedder_cells(entry: Entry) -> dict[str, str]:
    status = "trains" if entry["learns"] and entry["status"] == "ready" else entry["status"]
    licence = f"Licence: {entry['licence']}" if entry["licence"] else ""
    about = "\n".join(filter(None, (entry["summary"], entry["caveat"], entry["detail"], licence)))
    return {"status": status, "about": about}


def _species_cells(entry: Entry) -> dict[str, str]:
    band = f"{entry['fmin_hz'] / 1000:g}-{entry['fmax_hz'] / 1000:g} kHz"
    return {
        "band": band if entry["sample_rate"] else "adapts",
        "labels": entry["labels"],
        "about": entry["summary"],
    }


def _dataset_cells(entry: Entry) -> dict[str, str]:
    return {"species": entry["species"], "licence": entry["licence"], "about": entry["summary"]}


def _task_cells(entry: Entry) -> dict[str, str]:
    return {"main score": entry["main"], "about": entry["summary"]}


_KINDS: dict[str, tuple[Callable[[], list[Entry]], Callable[[Entry], dict[str, str]]]] = {
    "embedders": (_embedders, _embedder_cells),
    "species": (_species, _species_cells),
    "datasets": (_datasets, _dataset_cells),
    "tasks": (_tasks, _task_cells),
}


@click.command("list")
@click.argument("kind", type=click.Choice(list(_KINDS)), required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every option's default.")
def listing(kind: str | None, as_json: bool) -> None:
    """Show the installed embedders, species, data sets and tasks."""
    found = {name: _KINDS[name][0]() for name in ([kind] if kind else _KINDS)}
    if as_json:
        click.echo(json.dumps(found[kind] if kind else found, indent=2))
        return
    from bioembed.report.terminal import print_table

    for name, entries in found.items():
        lines = [{"name": entry["name"], **_KINDS[name][1](entry)} for entry in entries]
        if lines:
            print_table(name.capitalize(), list(lines[0]), ([*line.values()] for line in lines))
