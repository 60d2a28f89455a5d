"""A clip as a small picture and a small sound, for the HTML report."""

import base64
import io
import math
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import islice

import av
import numpy as np
from numpy.typing import NDArray

from bioembed._util.array_cache import cached_array
from bioembed._util.progress import progress
from bioembed._util.threads import ahead
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, resample
from bioembed.core.species import HEARD, Species
from bioembed.report.pictures import ROWS, picture_of

MOST_CLIPS = 500
MOST_SECONDS = 10
MOST_SECONDS_IN_ALL = 480  # they take most of a report's size
_MP3_BITS = {16_000: 32_000, 22_050: 40_000, 32_000: 48_000, 44_100: 64_000}  # by sample rate
_HIGHEST_AUDIBLE_HZ = 22_050
_HIGHEST_RUMBLE_HZ = 600
_RUMBLE_PLAYED_UP_TO_HZ = 2400
_FASTEST = 40
_SHORTEST_SOUND_S = 0.25
_WIDEST_PICTURE = 360
_SHARPNESS = 1.5


def playback_speed(species: Species) -> float:
    """Below 1 for ultrasound, and above 1 for sounds too low for a laptop's speakers."""
    if species.fmax_hz <= _HIGHEST_RUMBLE_HZ:
        return min(round(_RUMBLE_PLAYED_UP_TO_HZ / species.fmax_hz), _FASTEST)
    if species.fmax_hz <= _HIGHEST_AUDIBLE_HZ:  # a model may need an expansion that ears do not
        return 1
    return 1 / max(species.time_expansion, math.ceil(species.fmax_hz / _HIGHEST_AUDIBLE_HZ))


def pictured_seconds(pixels_per_second: float) -> float:
    """How much of a long clip its picture shows."""
    return _WIDEST_PICTURE / pixels_per_second


def media_of(
    wanted: Iterable[tuple[int, Audio]], species: Species, pixels_per_second: float, most_bytes: int
) -> dict[int, list[str]]:
    """Base64 JPEG and MP3, by each clip's number, for the first clips that fit."""
    chosen, seconds = [], 0.0
    for number, audio in islice(wanted, MOST_CLIPS):
        seconds += min(audio.duration_s / playback_speed(species), MOST_SECONDS)
        if seconds > MOST_SECONDS_IN_ALL:
            break
        chosen.append((number, audio))
    media: dict[int, list[str]] = {}
    made = ahead(lambda clip: (clip[0], _texts(clip[1], species, pixels_per_second)), chosen, 2)
    with closing(made), progress("Making the report's sounds", len(chosen)) as advance:
        for number, texts in made:
            most_bytes -= sum(map(len, texts))
            if most_bytes < 0:
                break
            if texts:
                media[number] = texts
            advance()
    return media


def _texts(audio: Audio, species: Species, scale: float) -> list[str]:
    try:
        key = audio.key, [getattr(species, name) for name in HEARD], scale
        both = cached_array(lambda: _encoded(audio, species, scale), key, folder="media")
    except UnusableAudio:  # the file has gone since it was embedded, or begins with silence
        return []
    return [base64.b64encode(both[name].tobytes()).decode() for name in ("picture", "sound")]


def _encoded(audio: Audio, species: Species, scale: float) -> NDArray[np.void]:
    rate = audio.sample_rate
    heard = round(MOST_SECONDS * playback_speed(species) * rate)
    seen = round(pictured_seconds(scale) * rate)
    waveform = decode(replace(audio, stop=min(audio.stop, audio.start + max(heard, seen))))
    waveform *= np.float32(0.8) / np.abs(waveform).max()
    picture = _picture(waveform[:seen], rate, species, scale)
    sound = _sound(waveform[:heard], rate, species)
    layout = [("picture", f"V{len(picture)}"), ("sound", f"V{len(sound)}")]
    return np.frombuffer(picture + sound, dtype=layout)


def _picture(waveform: NDArray[np.float32], rate: int, species: Species, scale: float) -> bytes:
    size = math.ceil(_SHARPNESS * scale * len(waveform) / rate), round(_SHARPNESS * ROWS)
    stream = io.BytesIO()
    picture_of(waveform, rate, species, size).save(stream, "JPEG", quality=60)
    return stream.getvalue()


def _sound(waveform: NDArray[np.float32], own_rate: int, species: Species) -> bytes:
    speed = playback_speed(species)
    rate = next(rate for rate in _MP3_BITS if rate >= round(2 * species.fmax_hz * speed))
    samples = resample(waveform, own_rate, round(rate / speed))
    # Browsers refuse an MP3 of only a frame or two.
    samples = np.pad(samples, (0, max(round(_SHORTEST_SOUND_S * rate) - len(samples), 0)))
    stream = io.BytesIO()
    # libsndfile has the same encoder, but only at a quality that takes five times as long.
    options = {"compression_level": "7", "cutoff": str(round(species.fmax_hz * speed))}
    with av.open(stream, "w", "mp3") as file:
        track = file.add_stream("libmp3lame", rate, options=options)
        assert isinstance(track, av.AudioStream)
        track.layout, track.bit_rate = "mono", _MP3_BITS[rate]
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "fltp", "mono")
        frame.sample_rate = rate
        file.mux([*track.encode(frame), *track.encode(None)])
    return stream.getvalue()
