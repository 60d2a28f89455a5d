"""A clip as a small picture and a small sound, for the HTML report."""

import base64
import io
import math
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import soundfile
from numpy.typing import NDArray
from PIL import Image

from bioembed._util.memo import remembered
from bioembed._util.progress import progress
from bioembed._util.threads import ahead
from bioembed.core import spectrogram
from bioembed.core.species import HEARD, Species
from bioembed.data.audio import UnusableAudio, decode, resample
from bioembed.data.clips import Audio

MOST_CLIPS = 1000
MOST_SECONDS = 10
_MP3_RATES = (16_000, 22_050, 32_000, 44_100)
_HIGHEST_AUDIBLE_HZ = 22_050
_HIGHEST_RUMBLE_HZ = 600
_RUMBLE_PLAYED_UP_TO_HZ = 2400
_FASTEST = 40
_SHORTEST_SOUND_S = 0.25
_WIDEST_PICTURE = 320
_RANGE_SHOWN = 5.0  # natural logarithms of magnitude: 43 dB


def slowing(species: Species) -> int:
    """How many times slower than life the report plays this species."""
    return max(species.time_expansion, math.ceil(species.fmax_hz / _HIGHEST_AUDIBLE_HZ))


def playback_speed(species: Species) -> float:
    """Below 1 for ultrasound, and above 1 for sounds too low for a laptop's speakers."""
    if species.fmax_hz <= _HIGHEST_RUMBLE_HZ:
        return min(round(_RUMBLE_PLAYED_UP_TO_HZ / species.fmax_hz), _FASTEST)
    return 1 / slowing(species)


def media_of(
    wanted: Iterable[tuple[int, Audio]], count: int, species: Species, most_bytes: int
) -> dict[int, list[str]]:
    """Base64 JPEG and MP3, by each clip's number, for the first of `count` clips that fit."""
    media: dict[int, list[str]] = {}
    made = ahead(lambda clip: (clip[0], _texts(clip[1], species)), islice(wanted, MOST_CLIPS), 2)
    with closing(made), progress("Making the report's sounds", min(count, MOST_CLIPS)) as advance:
        for number, texts in made:
            most_bytes -= sum(map(len, texts))
            if most_bytes < 0:
                break
            if texts:
                media[number] = texts
            advance()
    return media


def _texts(audio: Audio, species: Species) -> list[str]:
    try:
        key = audio.key, [getattr(species, name) for name in HEARD]
        both = remembered(lambda: _encoded(audio, species), key, folder="media")
    except UnusableAudio:  # the file has gone since it was embedded, or begins with silence
        return []
    return [base64.b64encode(both[name].tobytes()).decode() for name in ("picture", "sound")]


def _encoded(audio: Audio, species: Species) -> NDArray[np.void]:
    most = round(MOST_SECONDS / slowing(species) * audio.sample_rate)
    waveform = decode(replace(audio, stop=min(audio.stop, audio.start + most)))
    waveform *= np.float32(0.8) / np.abs(waveform).max()
    picture = _picture(resample(waveform, audio.sample_rate, species.sample_rate), species)
    sound = _sound(waveform, audio.sample_rate, species)
    layout = [("picture", f"V{len(picture)}"), ("sound", f"V{len(sound)}")]
    return np.frombuffer(picture + sound, dtype=layout)


def _picture(waveform: NDArray[np.float32], species: Species) -> bytes:
    """Dark on light, with each band's steady background taken away."""
    mel = spectrogram.log_mel(waveform, species)
    # A clip of one note has no background, so the whole picture's level caps each band's.
    mel -= np.minimum(np.median(mel, axis=1, keepdims=True), np.percentile(mel, 60))
    top = max(float(np.percentile(mel, 99.9)), 1.5)
    low = max(top - _RANGE_SHOWN, 0.3)
    shade = 255 - 255 * np.clip((mel[::-1] - low) / (top - low), 0, 1)
    image = Image.fromarray(shade.astype(np.uint8))
    stream = io.BytesIO()
    image.resize((min(image.width, _WIDEST_PICTURE), image.height)).save(stream, "JPEG", quality=60)
    return stream.getvalue()


def _sound(waveform: NDArray[np.float32], own_rate: int, species: Species) -> bytes:
    slow = slowing(species)
    rate = next(rate for rate in _MP3_RATES if rate >= 2 * species.fmax_hz / slow)
    samples = resample(waveform, own_rate, rate * slow)
    # Browsers refuse an MP3 of only a frame or two.
    samples = np.pad(samples, (0, max(round(_SHORTEST_SOUND_S * rate) - len(samples), 0)))
    stream = io.BytesIO()
    soundfile.write(
        stream, samples, rate, format="MP3", bitrate_mode="VARIABLE", compression_level=0.8
    )
    return stream.getvalue()
