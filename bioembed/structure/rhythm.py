"""The measures of each note, and of the song that the notes make."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed.clustering.labels import members_of
from bioembed.structure.inside import Inside

Floats = NDArray[np.float64]

PITCH = tuple(f"pitch_{name}_hz" for name in ("start", "end", "min", "max", "median"))
_OF_A_NOTE = ("start", "stop", "peak_freq_hz", *PITCH, "pitch_slope_hz_per_s", "voiced")
OF_A_SONG = (
    *("notes", "tempo_hz", "note_duration_s", "gap_s", "interval_ratio", "npvi"),
    *("phrase_notes", "phrase_repeats", "trill_rate_hz", "trill_bandwidth_hz", *PITCH[2:]),
)
_LONGEST_PHRASE = 6
# One note repeats another within this many octaves of its frequency and of its length.
_SAME_PITCH, _SAME_LENGTH = 0.15, 0.7
_FEWEST_IN_A_TRILL = 3
_LEAST_VOICED = 0.4


def note_measures(inside: Inside) -> Floats:
    """A row for each note. One that has a pitch for under two fifths of it has none."""
    seconds, rows = inside.seconds, np.full((len(inside.notes), len(_OF_A_NOTE)), np.nan)
    for row, (start, stop, peak_hz) in zip(rows, inside.notes.tolist(), strict=True):
        span = slice(*np.searchsorted(seconds, (start, stop)))
        voiced = np.isfinite(inside.pitch_hz[span])
        row[:3], row[-1] = (start, stop, peak_hz), voiced.sum() / max(len(voiced), 1)
        if row[-1] >= _LEAST_VOICED:
            pitch, times = inside.pitch_hz[span][voiced], seconds[span][voiced]
            ranked, times = np.sort(pitch), times - times.mean()
            middle = (ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2
            slope = times @ pitch / (times @ times) if len(pitch) > 1 else math.nan
            row[3:-1] = pitch[0], pitch[-1], ranked[0], ranked[-1], middle, slope
    return rows


def note_table(measures: Mapping[int, Floats], starts: pd.Series, songs: pd.Series) -> pd.DataFrame:
    """Indexed by each note's clip. `start` and `stop` are true seconds into the recording.

    starts, songs: for each clip, its own start, and the number of the song that it is or is in.
    """
    clips = np.repeat(list(measures), [len(each) for each in measures.values()]).astype(np.intp)
    rows = np.vstack([np.empty((0, len(_OF_A_NOTE))), *measures.values()])
    rows[:, :2] += starts[clips].to_numpy(float)[:, None]
    notes = pd.DataFrame(rows, clips, _OF_A_NOTE).assign(song=songs[clips].to_numpy())
    notes = notes.sort_values(["song", "start"], kind="stable")
    song, start, stop = (notes[name].to_numpy(float) for name in ("song", "start", "stop"))
    goes_on = np.where(np.diff(song, append=np.nan) == 0, 1, np.nan)
    interval = (np.roll(start, -1) - start) * goes_on
    return notes.assign(
        note=notes.groupby("song").cumcount().to_numpy() + 1,
        duration_s=stop - start,
        gap_s=np.roll((np.roll(start, -1) - stop) * goes_on, 1),
        interval_s=interval,
        interval_ratio=interval / (interval + np.roll(interval, -1)).clip(1e-12),
    )


def song_table(notes: pd.DataFrame, types: pd.Series | None) -> pd.DataFrame:
    """Indexed by each song's first clip. With the clips' `types`, those say which notes repeat."""
    by_song = notes.assign(clip=notes.index, uneven=(notes["interval_ratio"] - 0.5).abs()).groupby(
        "song"
    )
    table = by_song.agg(
        clip=("clip", "first"),
        notes=("note", "size"),
        tempo_hz=("interval_s", "mean"),
        note_duration_s=("duration_s", "median"),
        gap_s=("gap_s", "median"),
        interval_ratio=("interval_ratio", "median"),
        npvi=("uneven", "mean"),
        **{name: (name, name.split("_")[1]) for name in PITCH[2:]},
    )
    table = table.assign(
        tempo_hz=1 / table["tempo_hz"].replace(0, np.nan), npvi=400 * table["npvi"]
    )
    pitch = notes["pitch_median_hz"].fillna(notes["peak_freq_hz"])
    traits = np.log2(np.c_[pitch, notes["duration_s"]].clip(1e-9)) / (_SAME_PITCH, _SAME_LENGTH)
    if types is not None:
        traits = 2.0 * types[notes.index].where(lambda each: each >= 0).to_numpy(float)[:, None]
    columns = notes[["start", "pitch_min_hz", "pitch_max_hz"]].to_numpy(float)
    songs = members_of(notes["song"].to_numpy(np.intp)) if len(notes) else []
    phrases = [_phrase(traits[own], *columns[own].T) for own in songs]
    table[list(OF_A_SONG[6:10])] = np.reshape(phrases, (-1, 4))
    return table.set_index("clip")[list(OF_A_SONG)]


def _phrase(traits: Floats, starts: Floats, lows: Floats, highs: Floats) -> tuple[float, ...]:
    """The run of repeats that holds most notes: its notes, repeats, rate and bandwidth."""
    covered, size, first = 0, len(starts), 0
    for period in range(1, min(_LONGEST_PHRASE, len(starts) // 2) + 1):
        same = (np.abs(traits[period:] - traits[:-period]) <= 1).all(axis=1)
        edges = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2)
        for begin, end in edges.tolist():
            # A longer phrase has to explain a whole repeat more than a shorter one does.
            if end - begin >= period and end - begin + period >= covered + (
                period if covered else 0
            ):
                covered, size, first = end - begin + period, period, begin
    repeats = max(covered // size, 1)
    if repeats < _FEWEST_IN_A_TRILL:
        return size, repeats, math.nan, math.nan
    own = slice(first, first + size * repeats)
    onsets = starts[own][::size]
    spans = np.fmax.reduce(highs[own].reshape(-1, size), 1) - np.fmin.reduce(
        lows[own].reshape(-1, size), 1
    )
    spans = spans[np.isfinite(spans)]
    rate = (repeats - 1) / max(onsets[-1] - onsets[0], 1e-12)
    return size, repeats, rate, float(np.median(spans)) if len(spans) else math.nan
