"""Flags that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from bioembed.core import registry
from bioembed.core.defaults import DEFAULT_DATA
from bioembed.core.resources import Precision
from bioembed.core.species import LabelScope
from bioembed.errors import InputError
from bioembed.tables.readers.formats import Format

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_DATA_HELP = "A manifest, a folder, another tool's tables, or a data set's NAME or NAME:PATH."
_TYPED = click.core.ParameterSource.COMMANDLINE


def _parse_pairs(_: click.Context, flag: click.Parameter, texts: tuple[str, ...]) -> Any:
    for text in (text for text in texts if "=" not in text):
        raise click.BadParameter(f"write {flag.metavar}, not {text!r}.")
    pairs = (text.partition("=") for text in texts)
    return {name.strip(): value.strip() for name, _equals, value in pairs}


# Each of these becomes the argument of `load_data` that has its name.
_READING: dict[str, Decorator] = {
    "species": click.option(
        "--species",
        metavar="NAME|FILE",
        help="A species profile's name or TOML file, or auto to measure one from the clips.  "
        "[default: the data set's, else auto for cluster and generic for the rest]",
    ),
    "labels": click.option(
        "--labels",
        type=click.Choice(get_args(LabelScope)),
        help="Whether label A of two individuals is one type.  [default: the species' habit]",
    ),
    "format": click.option(
        "--format",
        type=click.Choice(get_args(Format)),
        default="auto",
        metavar="KIND",
        help=f"{', '.join(get_args(Format)[1:])}.  [default: found from the files]",
    ),
    "columns": click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=HEADING",
        callback=_parse_pairs,
        help="The column that holds path, individual, label, onset_s... Repeatable.",
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of an xlsx manifest."),
    "encoding": click.option(
        "--encoding",
        metavar="NAME",
        help="The tables' text encoding, such as cp1250.  [default: Unicode or Windows-1252]",
    ),
    "min_confidence": click.option(
        "--min-confidence",
        type=float,
        metavar="X",
        help="Leave out the rows to which a detector gave less.",
    ),
    "own_bands": click.option(
        "--own-bands/--no-own-bands",
        default=None,
        help="Hear each selection only between its own frequencies.  [default: if boxes in "
        "different bands overlap in time]",
    ),
    "audio": click.option(
        "--audio", metavar="DIR", help="Where a table's recordings are.  [default: its folder]"
    ),
    "pattern": click.option(
        "--pattern",
        metavar="TEXT",
        help="Where paths hold the fields, as in '{individual}_{label}_*'.",
    ),
    "channel": click.option(
        "--channel",
        type=click.IntRange(min=1),
        metavar="N",
        help="The channel to use, from 1.  [default: the table's, or the average]",
    ),
    "data_options": click.option(
        "--data-option",
        "data_options",
        multiple=True,
        metavar="OPTION=VALUE",
        callback=_parse_pairs,
        help="An option of a registered data set. Repeatable.",
    ),
    "strict": click.option(
        "--strict", is_flag=True, help="Stop at an unusable clip instead of skipping it."
    ),
}


def data_flags(default: str | None = None) -> Decorator:
    """`--data` and the flags that say how to read it."""
    presence: dict[str, Any] = {"default": default} if default else {"required": True}
    source = click.option(
        "--data",
        metavar="D",
        show_default=True,
        help=_DATA_HELP,
        **presence,
    )
    return _stacked(source, reading_flags)


def several_sets_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """A `--data` that may be repeated. The command gets the `reading` flags that were typed."""

    @wraps(command)
    def with_reading(**arguments: Any) -> Any:
        reading = given_flags({name: arguments.pop(name) for name in _READING})
        return command(reading=reading, **arguments)

    source = click.option(
        "--data",
        multiple=True,
        metavar="D",
        help=f"{_DATA_HELP} Repeatable.  [default: {DEFAULT_DATA}]",
    )
    return _stacked(source, *_READING.values())(with_reading)


def given_flags(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those that the user typed, even if with their default values."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in arguments.items() if source(name) is _TYPED}


def reading_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command's `data` becomes a `Deferred`, which opens no file until the API needs it."""

    @wraps(command)
    def with_data(data: str, **arguments: Any) -> Any:
        from bioembed.workflows.load_data import Deferred

        reading = {name: arguments.pop(name) for name in _READING}
        return command(data=Deferred(data, reading), **arguments)

    return _stacked(*_READING.values())(with_data)


def _stacked(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _parse_settings(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> Any:
    settings: dict[str, dict[str, str]] = {}
    for text in texts:
        target, equals, value = text.partition("=")
        embedder, _dot, option = target.strip().rpartition(".")
        if not (embedder and option and equals):
            raise click.BadParameter(f"write EMBEDDER.OPTION=VALUE, not {text!r}.")
        settings.setdefault(embedder, {})[option] = value
    return settings


def settings_of(embedder: str, settings: dict[str, dict[str, str]]) -> dict[str, str]:
    """The `--set` values of a command that runs one embedder."""
    shared = registry.find_embedder(embedder).model_of
    for name in settings.keys() - {embedder, shared}:
        raise InputError(f"--set names '{name}', but this command runs {embedder}. Use that name.")
    return {**settings.get(shared or "", {}), **settings.get(embedder, {})}


def one_embedder(
    data: Any, embedder: str | None, options: dict[str, dict[str, str]], **others: Any
) -> dict[str, Any]:
    """The API's arguments for a command that has `embedder_flag`."""
    if embedder is None and options:  # only the data can say which embedder they must be for
        from bioembed.workflows.load_data import as_dataset

        data = as_dataset(data)
        embedder = data.species.embedder
    own = settings_of(embedder, options) if embedder else {}
    return {"data": data, "embedder": embedder, "options": own, **others}


def folder_flag(purpose: str, default: str | None = None) -> Decorator:
    presence: dict[str, Any] = {"default": default} if default else {"required": True}
    kind = click.Path(path_type=Path)
    return click.option(
        "--out", type=kind, show_default=True, metavar="DIR", help=purpose, **presence
    )


embedder_flag = click.option(
    "--embedder", metavar="NAME", help="A name from `bioembed list`.  [default: the species' own]"
)

report_flag = click.option(
    "--report/--no-report", default=True, help="Whether to write the HTML report.  [default: yes]"
)

scheduler_flag = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this dask.distributed cluster."
)

jobs_flag = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="Threads that decode audio.  [default: one per core, up to 8]",
)

set_flag = click.option(
    "--set",
    "options",
    multiple=True,
    metavar="EMBEDDER.OPTION=VALUE",
    callback=_parse_settings,
    help="An embedder's option. Repeatable.",
)

run_flags = _stacked(
    set_flag,
    click.option(
        "--seed", default=0, show_default=True, help="Seeds the split, training and UMAP."
    ),
    click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda[:N] or mps."),
    jobs_flag,
    click.option(
        "--precision",
        type=click.Choice(get_args(Precision)),
        default="auto",
        show_default=True,
        help="auto is bfloat16 if the device has it and the model suits it, else float32.",
    ),
)

split_flag = click.option(
    "--split-by",
    metavar="auto|none|COLUMN",
    default="auto",
    show_default=True,
    help="What to hold apart: individual, site, recording or any column. auto is the data's own "
    "split, else individuals, else recordings, else nothing.",
)
