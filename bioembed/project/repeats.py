"""New clips that a project has already, though their box has moved or their file is another."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft, rfftfreq

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, read_header, resample
from bioembed.audio.stft import hann
from bioembed.catalogue.assigning import NewClips
from bioembed.errors import InputError
from bioembed.project.embedder import ProjectEmbedder
from bioembed.project.log import edited_places
from bioembed.project.schema import DELETED
from bioembed.project.store import Store
from bioembed.tables.clip_table import items_of
from bioembed.tables.clips import Item
from bioembed.tables.manifest_frame import interval_of
from bioembed.tables.selecting import boxes_of
from bioembed.vectors.neighbours import most_alike

_NEIGHBOURS, _FILES_TRIED, _PROBES = 6, 3, 3
_LONGEST_PROBE_S = 2
_MOST_DELAY_S = 0.06  # an encoder's
# Two renditions of a song may correlate well. Only one recording also agrees in its background,
# which is most of the whitened sound. A lossy copy keeps less of that, but keeps its name.
_LEAST_CORRELATION, _LEAST_WHITENED, _LEAST_WHITENED_NAMESAKE = 0.9, 0.85, 0.3
_SAME_VECTOR, _CLOSE_VECTOR = 1 - 1e-6, 0.999


def repeats(store: Store, embedder: ProjectEmbedder, new: NewClips) -> NDArray[np.bool_]:
    """Whether each is a clip of the project, one that a person took out of it, or listed twice."""
    with store.reading() as state:
        places = np.flatnonzero((state.numbers != DELETED) | edited_places(store))
        items = [*store.items(places), *items_of(new.table)]
        boxes = [*boxes_of(store.table(places)), *boxes_of(new.table)]
        unit = np.concatenate([store.vectors()[places], new.unit])
    times = np.array([interval_of(item.audio) for item in items])
    files: dict[str, list[int]] = defaultdict(list)
    for row, item in enumerate(items):
        files[item.audio.sha256].append(row)
    first, original = len(places), {sha256: sha256 for sha256 in files}
    namesakes = defaultdict(list)
    for sha256, rows in files.items():
        namesakes[_stem(items[rows[0]].audio)].append(sha256)
    nearest = most_alike(new.unit, unit, min(_NEIGHBOURS, len(unit)))[0]
    for sha256, rows in files.items():
        if rows[0] < first:
            continue
        alike = (n for row in rows for n in _overlapping(times, row, nearest[row - first]))
        votes = Counter(items[n].audio.sha256 for n in alike)
        votes.update(namesakes[_stem(items[rows[0]].audio)][-_FILES_TRIED:])
        earlier = [other for other, _ in votes.most_common() if files[other][0] < rows[0]]
        for other in earlier[:_FILES_TRIED]:
            pairs = [(n, row) for row in rows for n in _overlapping(times, row, files[other])[:1]]
            probes = pairs[:: -(-len(pairs) // _PROBES) or 1]
            if probes and all(_is_copy(embedder, items, unit, *pair) for pair in probes):
                original[sha256] = original[other]
                break

    def may_be_one(one: int, other: int) -> bool:
        channels = {items[row].audio.channel for row in (one, other)} - {None}
        bands = [items[row].clip.band_hz or boxes[row] or (0, np.inf) for row in (one, other)]
        lows, highs = zip(*bands, strict=True)
        return len(channels) < 2 and 2 * (min(highs) - max(lows)) >= min(np.subtract(highs, lows))

    found = np.zeros(len(items), dtype=np.bool_)
    for sha256, rows in files.items():
        own = [row for row in rows if row >= first]
        known = [*files[original[sha256]], *rows]
        exact = {n for row in own for n in _coinciding(times, row, known) if n != row}
        for row in own:
            # Boxes that overlap in the user's own table are two sounds, unless they are the same.
            others = [n for n in _overlapping(times, row, known) if n not in (*exact, *own)]
            others += _coinciding(times, row, known)
            found[row] = any(n < row and may_be_one(n, row) for n in others)
    for row in (np.flatnonzero(~found[first:]) + first).tolist():
        twins = (n for n in nearest[row - first] if n < first and may_be_one(n, row))
        close = [n for n in twins if unit[n] @ unit[row] >= _CLOSE_VECTOR]
        found[row] = any(_is_cut_from(items[n].audio, items[row].audio) for n in close[:1])
    return found[first:]


def _overlapping(times: Array, row: int, among: Sequence[int] | NDArray[np.intp]) -> list[int]:
    """Those that share over half of the shorter one's time with the row."""
    (onsets, offsets), (onset, offset) = times[among].T, times[row]
    shared = np.minimum(offsets, offset) - np.maximum(onsets, onset)
    return list(np.asarray(among)[2 * shared > np.minimum(offsets - onsets, offset - onset)])


def _coinciding(times: Array, row: int, among: Sequence[int]) -> list[int]:
    return list(np.asarray(among)[np.abs(times[among] - times[row]).max(axis=1) < 1e-4])


def _stem(audio: Audio) -> str:
    return (audio.path / (audio.member or "")).stem.casefold()


def _is_copy(
    embedder: ProjectEmbedder, items: Sequence[Item], unit: Array, old: int, new: int
) -> bool:
    """By their samples. Where the earlier file has gone, only an exact copy can be known."""
    one, other = items[old].audio, items[new].audio
    with suppress(UnusableAudio):
        if one.path.absolute() != other.path.absolute():
            plain, whitened = _correlations(one, other)
            converted = _stem(one) == _stem(other) and one.path.suffix != other.path.suffix
            least = _LEAST_WHITENED_NAMESAKE if converted else _LEAST_WHITENED
            if plain < _LEAST_CORRELATION or whitened < least:
                return False
            if read_header(one.path, one.member).sha256 == one.sha256:
                return True
    vector, clip = unit[new], items[old].clip
    if interval_of(one) != interval_of(other) and clip.onset_s is not None:
        try:
            there = replace(clip, path=other.path, member=other.member)
            (vector,) = embedder.embed_all([there], "")[1]
        except InputError:
            return False
    return bool(vector.astype(float) @ unit[old] >= _SAME_VECTOR)


def _is_cut_from(one: Audio, other: Audio) -> bool:
    """Whether it has the same samples at another time, as a clip saved as a file of its own has."""
    (onset, offset), (later, end) = interval_of(one), interval_of(other)
    if one.sha256 == other.sha256 or abs((offset - onset) - (end - later)) > 1e-3:
        return False
    with suppress(UnusableAudio):
        if read_header(one.path, one.member).sha256 == one.sha256:
            plain, whitened = _correlations(one, other, later - onset)
            return plain >= _LEAST_CORRELATION and whitened >= _LEAST_WHITENED
    return False


def _correlations(one: Audio, other: Audio, lag: float = 0) -> tuple[float, float]:
    """Of the time that both cover, as it is and with every frequency made equally loud.

    lag: how much later a sound is in the other's file.
    """
    onsets, offsets = zip(interval_of(one), np.subtract(interval_of(other), lag), strict=True)
    onset, offset = max(onsets), min(*offsets, max(onsets) + _LONGEST_PROBE_S)
    rate, waveforms = min(each.sample_rate // each.expansion for each in (one, other)), []
    for audio, late in ((one, 0), (other, lag)):
        own = audio.sample_rate // audio.expansion
        start, stop = (round((time + late) * own) for time in (onset, offset))
        part = replace(audio, start=start, stop=stop, band_hz=None)
        waveforms.append(resample(decode(part), own, rate))
    size = min(map(len, waveforms))
    # Without a recorder's constant offset, and the top, which resamplers and encoders dull.
    kept = (rfftfreq(size) > 2 / size) & (rfftfreq(size) < 0.35)
    spectra = [rfft(each[:size] * hann(size)) * kept for each in waveforms]
    near = np.minimum(np.arange(size), size - np.arange(size)) <= _MOST_DELAY_S * rate

    def peak(first: Array, second: Array) -> float:
        energy = np.linalg.norm(first) * np.linalg.norm(second) + 1e-30
        return float(np.abs(irfft(first * second.conj(), size)[near]).max() * size / 2 / energy)

    return peak(*spectra), peak(*(each / (np.abs(each) + 1e-20) for each in spectra))
