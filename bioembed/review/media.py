"""Pictures and sounds of clips, by id, and of the recordings that hold them."""

import io
from dataclasses import replace

import numpy as np
import soundfile
from starlette.responses import Response

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import blocks, resample
from bioembed.errors import InputError
from bioembed.report.pictures import picture_of
from bioembed.review.session import ReviewSession

FAINT = 0.25
MOST_SAMPLES = 15_000_000
_MOST_PIXELS = 4096
_PLAYBACK_RATE = 48_000
_MOST_PLAYED_S = 300
_FADE = 96  # samples, so that a cut makes no click
# An id follows from the sound, so its picture never changes.
_LASTING = {"Cache-Control": "private, max-age=86400"}


def clip_picture(
    session: ReviewSession, id: str, seconds: float, columns: float, rows: float
) -> Response:
    return _picture(session, _part(_audio(session, id), 0, seconds), columns, rows)


def clip_sound(session: ReviewSession, id: str, speed: float) -> Response:
    return _sound(_audio(session, id), speed)


def recording_picture(
    session: ReviewSession, id: str, start: float, seconds: float, columns: float, rows: float
) -> Response:
    return _picture(session, _part(session.recordings[id], start, seconds), columns, rows)


def recording_sound(
    session: ReviewSession, id: str, start: float, seconds: float, speed: float
) -> Response:
    return _sound(_part(session.recordings[id], start, seconds), speed)


def _audio(session: ReviewSession, id: str) -> Audio:
    if session.check is not None and id not in session.aliases:
        raise InputError("That clip is no part of the blind check.")
    return session.project.audio_of(session.aliases.get(id, id))


def _part(audio: Audio, start_s: float, seconds: float) -> Audio:
    start = audio.start + round(max(start_s, 0) * audio.sample_rate)
    count = min(max(round(seconds * audio.sample_rate), 1), MOST_SAMPLES)
    if start >= audio.stop:
        raise InputError(f"The sound ends at {audio.duration_s:g} s.")
    return replace(audio, start=start, stop=min(start + count, audio.stop))


def _samples(audio: Audio) -> Array:
    """Unlike `decode`, this takes silence too."""
    return np.concatenate([*blocks(audio, audio.stop - audio.start), np.zeros(1, np.float32)])


def _picture(session: ReviewSession, audio: Audio, columns: float, rows: float) -> Response:
    width, height = (int(np.clip(side, 1, _MOST_PIXELS)) for side in (columns, rows))
    species, stream = session.species, io.BytesIO()
    image = picture_of(_samples(audio), audio.sample_rate, species, (width, height), FAINT)
    image.save(stream, "PNG", compress_level=1)
    return Response(stream.getvalue(), media_type="image/png", headers=_LASTING)


def _sound(audio: Audio, speed: float) -> Response:
    """Every clip is made equally loud."""
    if not 0.01 <= speed <= 100:
        raise InputError(f"The speed is {speed:g}. Choose one from 0.01 to 100.")
    samples = _samples(_part(audio, 0, _MOST_PLAYED_S * speed))
    samples = resample(samples - samples.mean(), audio.sample_rate, round(_PLAYBACK_RATE / speed))
    edge = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    samples = samples * np.minimum(edge / _FADE, 1)
    loud, stream = samples * 0.7 / np.abs(samples).max(initial=1e-9), io.BytesIO()
    soundfile.write(stream, loud, _PLAYBACK_RATE, "PCM_16", format="WAV")
    return Response(stream.getvalue(), media_type="audio/wav")
