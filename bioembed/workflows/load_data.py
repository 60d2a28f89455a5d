"""From what the user names as data to a `Dataset`."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from bioembed._util.text import counted
from bioembed.core import registry
from bioembed.core.defaults import DEFAULT_DATA
from bioembed.core.species import AUTO, LabelScope, Species
from bioembed.core.species_file import as_species
from bioembed.errors import InputError, unknown_name
from bioembed.project.as_data import project_species
from bioembed.tables.checks import warn_of_likely_mistakes
from bioembed.tables.clip_table import clip_table, clips_of
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.merging import merged
from bioembed.tables.opening import open_clips, with_distinct_names
from bioembed.tables.readers.annotations import Entries
from bioembed.tables.readers.formats import Format
from bioembed.tables.readers.pattern import apply_pattern, compile_pattern
from bioembed.tables.screening import screen
from bioembed.tables.selecting import confident, in_own_bands
from bioembed.workflows.auto_species import measured
from bioembed.workflows.sources import ONE_SOURCE, Source, SourceRows, checked_reading, read_source

log = logging.getLogger("bioembed")


@dataclass(frozen=True)
class Deferred:
    """The arguments of `load_data`, held back until cheaper checks have passed."""

    source: Source
    reading: Mapping[str, Any]


Data = Dataset | Deferred | Source


def load_data(
    source: Source = DEFAULT_DATA,
    *,
    species: str | os.PathLike[str] | Species | None = None,
    labels: LabelScope | None = None,
    format: Format = "auto",
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    audio: str | os.PathLike[str] | None = None,
    pattern: str | None = None,
    channel: int | None = None,
    data_options: Mapping[str, str] | None = None,
    strict: bool = False,
    encoding: str | None = None,
    min_confidence: float | None = None,
    own_bands: bool | None = None,
) -> Dataset:
    """Read a table, a folder, an audio file, a data set's `NAME` or `NAME:PATH`, a DataFrame
    with a manifest's columns, or a list of paths or `Clip`s.

    species: a name, a TOML file or a profile; `auto` measures one from the clips. It defaults to
        the data set's, else `generic`, in place of which `cluster` measures one.
    labels: defaults to the species' scope, or to `shared` for the numbers in a `clusters.csv`.
    columns: a table's heading for each field, as in `{"path": "Take"}`. `""` means no column.
    audio: the folder in which a table's audio is found by name, or its one recording.
    pattern: where a path holds the fields, as in `"{individual}_{label}_*"`.
    channel: the one to take from files that have several, counted from 1.
    data_options: a registered data set's own, as in `{"lengths": "paper"}`.
    strict: decode every clip now, and raise `InputError` where one would be skipped as unusable.
    encoding: that of the tables, as in `"cp1250"`, if it is neither Unicode nor Windows-1252.
    min_confidence: leave out the rows to which a detector gave less.
    own_bands: hear each clip only between the low and high frequency that its table gives. By
        default that is done if boxes in different bands overlap in time.
    """
    if labels is not None and labels not in get_args(LabelScope):
        raise unknown_name("label scope", labels, get_args(LabelScope))
    if channel is not None and channel < 1:
        raise InputError(f"The channel is {channel}. Channels count from 1.")
    profile = None if species is None else as_species(species)
    matcher = None if pattern is None else compile_pattern(pattern)
    reading = checked_reading(
        format, columns or {}, sheet, audio, encoding, by_layout=pattern is None
    )
    found = read_source(source, reading, data_options or {})
    banded = any(isinstance(row, Clip) and row.band_hz for row in found.rows)
    rows = with_distinct_names(_selected(found, min_confidence, own_bands))
    if matcher:
        rows = [apply_pattern(matcher, row) if isinstance(row, Clip) else row for row in rows]
    items, skipped = open_clips(rows, channel, sure_bands=own_bands is not None or banded)
    items = _kept(items, found)
    if strict:
        _refuse(skipped or screen(items, trust_cache=False)[1])
    if not items:
        raise nothing_usable(found.name, skipped)
    table = clip_table(items)
    warn_of_likely_mistakes(table)
    if profile is None and found.format == "project":
        profile = project_species(Path(found.name).expanduser())
    unnamed = profile is None and (found.spec is None or found.spec.species == "generic")
    profile = profile or registry.find_species(found.spec.species if found.spec else "generic")
    commonest_rate = max(
        Counter(item.audio.sample_rate for item in items).items(), key=lambda pair: pair[::-1]
    )[0]
    given = {
        "format": found.format,
        "columns": dict(reading.columns),
        "sheet": sheet,
        "audio": audio and os.fspath(audio),
        "pattern": pattern,
        "channel": channel,
        "data_options": found.options,
        "encoding": encoding,
        "min_confidence": min_confidence,
        "own_bands": own_bands,
    }
    dataset = Dataset(
        source=found.name,
        table=table,
        skipped=tuple(skipped),
        species=profile.adapted_to(commonest_rate),
        labels=labels or ("shared" if found.format in ("clusters", "project") else profile.labels),
        spec=found.spec,
        reading={name: value for name, value in given.items() if value},
        species_choice="default" if unnamed else "named",
        kept_rows=_kept_rows(found.rows, items),
    )
    if profile.name == AUTO.name and not profile.sample_rate:
        dataset = measured(dataset, dataset.items)
    if dataset.simulated:
        log.info("These songs are simulated. They say little about real recordings.")
    return dataset


def as_dataset(data: Data | None) -> Dataset:
    if isinstance(data, Dataset):
        return data
    if isinstance(data, Deferred):
        return load_data(data.source, **data.reading)
    return load_data() if data is None else load_data(data)


def nothing_usable(source: str, skipped: Sequence[Skipped]) -> InputError:
    if not skipped:
        return InputError(
            f"{source} holds no clips. Give audio files, such as WAV, FLAC or MP3, or a table with "
            "a row for each clip."
        )
    return InputError(
        f"No usable clip in {source}: {len(skipped):,} skipped, the first being {skipped[0].id} "
        f"({skipped[0].reason}). Check the files; a table's paths are relative to it, "
        "or to --audio."
    )


def warn_of_skipped(skipped: Sequence[Skipped], full_list: str = "") -> None:
    """Count and list what was left out: all of it, unless `full_list` says where the rest is."""
    if not skipped:
        return
    shown = skipped[:10] if full_list else skipped
    lines = [f"  {entry.id}: {entry.reason}" for entry in shown]
    if len(shown) < len(skipped):
        lines.append(f"  and {len(skipped) - len(shown):,} more, listed in {full_list}")
    log.warning("Skipped %s:\n%s", counted(len(skipped), "clip"), "\n".join(lines))


def _selected(found: SourceRows, min_confidence: float | None, own_bands: bool | None) -> Entries:
    table = clip_table([row for row in found.rows if isinstance(row, Clip)])
    if min_confidence is not None:
        table = confident(table, min_confidence)
    if found.format not in ONE_SOURCE:
        table = merged(table)
    # A project's clips are heard as they were.
    if own_bands or (own_bands is None and found.format not in ("project", "clusters")):
        table = in_own_bands(table, asked=bool(own_bands))
    return [*(row for row in found.rows if isinstance(row, Skipped)), *clips_of(table)]


def _kept(items: list[Item], found: SourceRows) -> list[Item]:
    """A data set's own selection is a choice, so what it leaves out is not listed as skipped."""
    if found.spec is None or found.spec.keep is None:
        return items
    kept = [item for item in items if found.spec.keep(item.audio.duration_s, **found.options)]
    if len(kept) < len(items):
        log.info("The data set's length filter keeps %d of %d clips.", len(kept), len(items))
    return kept


def _kept_rows(rows: Entries, items: Sequence[Item]) -> NDArray[np.bool_]:
    """Reading drops rows and fills in cells, but keeps their order, files and origins."""

    def place(clip: Clip) -> tuple[object, ...]:
        return clip.origin, clip.path, clip.member, clip.onset_s

    kept, waiting = np.zeros(len(rows), np.bool_), [place(item.clip) for item in reversed(items)]
    for number, row in enumerate(rows):
        if waiting and isinstance(row, Clip) and place(row) == waiting[-1]:
            kept[number] = True
            waiting.pop()
    return kept


def _refuse(skipped: Sequence[Skipped]) -> None:
    if skipped:
        others = f", and so would {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
        raise InputError(
            f"{skipped[0].id} would be skipped ({skipped[0].reason}){others}. Repair or remove "
            "what `bioembed data check` lists, or drop --strict."
        )
