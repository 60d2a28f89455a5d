"""`segment`: long recordings to a manifest of whole songs."""

import logging
import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from threading import Event

from bioembed._util.arrays import Array
from bioembed._util.output import Output
from bioembed._util.progress import Advance, progress
from bioembed._util.text import counted
from bioembed._util.version import __version__
from bioembed.core.defaults import DEFAULT_THRESHOLD_DB
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.data.audio import UnusableAudio
from bioembed.data.clips import Clip, Item, Skipped
from bioembed.data.load import Data, as_dataset, nothing_usable, warn_of_skipped
from bioembed.data.recordings import whereabouts
from bioembed.data.writers import interval, write_annotations, write_manifest, write_skipped
from bioembed.errors import InputError
from bioembed.segmentation.levels import frames_for, prominence
from bioembed.segmentation.songs import songs_in

log = logging.getLogger("bioembed")

_FORMAT = 1
_GUARDED = ("manifest.csv", "raven", "audacity")
_PROMINENCE = "prominence_db"
# A song's first and last notes are often its faintest, so it gets this share of a gap at each end.
_MARGIN = 0.2


@dataclass(frozen=True, kw_only=True)
class Segments:
    """`clips` can be given as the data of `cluster` or `embed`. `seconds` were searched."""

    clips: tuple[Clip, ...] = field(repr=False)
    recordings: int
    seconds: float
    skipped: tuple[Skipped, ...] = field(repr=False)


def segment(
    data: Data,
    *,
    threshold_db: float = DEFAULT_THRESHOLD_DB,
    gap_s: float | None = None,
    min_duration_s: float | None = None,
    max_duration_s: float | None = None,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
) -> Segments:
    """Find songs, and write a manifest and annotation files to `out` if it is given.

    threshold_db: how far a note must stand above the noise floor.
    gap_s, min_duration_s, max_duration_s: default to the species' `song_gap_s`, `min_song_s` and
        `max_duration_s`.
    """
    if not 0 < threshold_db < math.inf:
        raise InputError(f"The threshold is {threshold_db} dB. Give a number above 0.")
    threads = Resources(jobs=jobs).threads
    output = None if out is None else Output(Path(out), "segments.json", _FORMAT, _GUARDED)
    if output:
        output.check()
    dataset = as_dataset(data)
    species = _with_lengths(dataset.species, gap_s, min_duration_s, max_duration_s)
    songs, unusable = _search_all(dataset.items, species, threshold_db, threads)
    skipped = [*dataset.skipped, *unusable.values()]
    searched = [item for index, item in enumerate(dataset.items) if index not in unusable]
    if not searched:
        raise nothing_usable(dataset.source, skipped)
    skipped += [
        Skipped(song.clip.id, f"{problem}; raise --max-duration or --threshold, or lower --gap")
        for song in songs
        if (problem := species.length_problem(song.audio.duration_s))
    ]
    songs = [song for song in songs if not species.length_problem(song.audio.duration_s)]
    warn_of_skipped(skipped, "" if output is None else str(output.folder / "skipped.csv"))
    if not songs:
        log.warning(
            "No song was found in %s. Check --species, or lower --threshold from %g.",
            *(counted(len(searched), "recording"), threshold_db),
        )
    if output:
        about = {"data": dataset.source, "species": asdict(species), "threshold_db": threshold_db}
        about["recordings"] = whereabouts(songs, output.folder)
        with output.writing({"bioembed": __version__, **about}) as scratch:
            write_manifest(scratch / "manifest.csv", songs, {})
            peaks = [song.clip.extra[_PROMINENCE] for song in songs]
            write_annotations(scratch, songs, [""] * len(songs), {"Prominence": peaks}, species)
            write_skipped(scratch, skipped)
    return Segments(
        clips=tuple(song.clip for song in songs),
        recordings=len(searched),
        seconds=sum(item.audio.duration_s for item in searched),
        skipped=tuple(skipped),
    )


def _with_lengths(
    species: Species, gap_s: float | None, least_s: float | None, most_s: float | None
) -> Species:
    least_s = max(species.min_song_s, species.min_duration_s) if least_s is None else least_s
    most_s = species.max_duration_s if most_s is None else most_s
    gap_s = species.song_gap_s if gap_s is None else gap_s
    if not (0 <= gap_s < math.inf and 0 <= least_s < (math.inf if most_s is None else most_s)):
        raise InputError(
            f"Songs cannot last from {least_s} to {most_s} s with gaps of {gap_s} s. Give a --gap "
            "and a --min-duration of 0 or more, and a --max-duration above the latter."
        )
    most_s = None if most_s == math.inf else most_s
    return replace(
        species, song_gap_s=gap_s, min_song_s=least_s, min_duration_s=0, max_duration_s=most_s
    )


def _search_all(
    items: Sequence[Item], species: Species, threshold_db: float, threads: int
) -> tuple[list[Item], dict[int, Skipped]]:
    """The songs, and the recordings that could not be searched, by their place in `items`."""
    songs: list[Item] = []
    unusable = {}
    stopped = Event()
    seconds = math.ceil(sum(item.audio.duration_s for item in items))
    pool = ThreadPoolExecutor(threads)
    with progress("Searching (seconds of sound)", seconds) as advance:
        searches = [_search(item, species, threshold_db, advance, stopped) for item in items]
        try:
            for index, future in enumerate([pool.submit(list, search) for search in searches]):
                try:
                    songs += future.result()
                except UnusableAudio as problem:
                    unusable[index] = Skipped(items[index].clip.id, str(problem))
        finally:
            stopped.set()  # or Ctrl-C would wait for the end of a day-long recording
            pool.shutdown(cancel_futures=True)
    return songs, unusable


def _search(
    item: Item, species: Species, threshold_db: float, advance: Advance, stopped: Event
) -> Iterator[Item]:
    audio, frames = item.audio, frames_for(item.audio, species)
    frame_s = frames.hop / audio.sample_rate
    margin = round(_MARGIN * species.song_gap_s * audio.sample_rate)

    def stretches() -> Iterator[Array]:
        for levels in prominence(audio, frames):
            if stopped.is_set():
                return
            advance(round(len(levels) * frame_s))
            yield levels

    for song in songs_in(stretches(), threshold_db, species.song_gap_s / frame_s):
        if (song.stop - song.start) * frame_s < species.min_song_s:
            continue
        start, stop = (
            audio.start + frames.hop * n + frames.hop // 2 for n in (song.start, song.stop)
        )
        part = replace(
            audio, start=max(start - margin, audio.start), stop=min(stop + margin, audio.stop)
        )
        onset_s, offset_s = interval(Item(item.clip, part))
        extra = {**item.clip.extra, _PROMINENCE: f"{song.peak_db:.1f}"}
        # A recording's event would make all of its songs count as one.
        clip = replace(item.clip, onset_s=onset_s, offset_s=offset_s, event=None, extra=extra)
        yield Item(clip, part)
