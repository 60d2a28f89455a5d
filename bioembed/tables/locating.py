"""Find a clip's samples in its file."""

from bioembed._util.files import digest
from bioembed.audio.decoding.header import CUT_SHORT, Header
from bioembed.audio.excerpt import Audio
from bioembed.errors import InputError
from bioembed.tables.clips import Clip

# Tables round their times, so an offset may overshoot the end of its file by this much.
OVERSHOOT_S = 0.01


def locate(clip: Clip, header: Header) -> Audio:
    """Find a clip's samples in its file. An interval that cannot be right is an error."""
    _check_clip(clip, header)
    rate, promised = header.sample_rate, max(header.frames, header.promised)
    start = round((clip.onset_s or 0.0) * rate)
    stop = promised if clip.offset_s is None else min(round(clip.offset_s * rate), promised)
    # A clip that runs to the file's end has one digest, whichever length its table believed.
    identity: list[object] = [start, stop if stop < header.frames else promised, clip.channel]
    band = clip.band_hz and (clip.band_hz[0] * header.expansion, clip.band_hz[1] * header.expansion)
    if band or header.expansion > 1:
        identity += [band and list(map(float, band)), header.expansion]
    return Audio(
        path=clip.path,
        member=clip.member,
        start=min(start, header.frames),
        stop=min(stop, header.frames),
        channel=clip.channel,
        sample_rate=rate * header.expansion,
        key=digest(header.sha256, *identity),
        sha256=header.sha256,
        band_hz=band,
        expansion=header.expansion,
        decoder=header.decoder,
        seek_limit=header.seek_limit,
    )


def _check_clip(clip: Clip, header: Header) -> None:
    where = clip.origin or clip.id
    file_name = clip.member or clip.path.name
    length_s = max(header.frames, header.promised) / header.sample_rate
    onset_s = clip.onset_s or 0.0
    offset_s = length_s if clip.offset_s is None else clip.offset_s
    if onset_s >= length_s or offset_s > length_s + OVERSHOOT_S:
        remedy = "Times must be seconds from the file's start."
        if header.flaw == CUT_SHORT:
            remedy = "That file was cut short: restore it, or delete the row."
        raise InputError(
            f"{where}: the interval {onset_s:g} to {offset_s:g} s is past the end of "
            f"{file_name} ({header.frames / header.sample_rate:g} s). {remedy}"
        )
    if not 0 <= onset_s < offset_s:
        raise InputError(
            f"{where}: the interval runs from {onset_s:g} to {offset_s:g} s. "
            "The onset must be 0 or more, and the offset after it."
        )
    if clip.channel is not None and not 1 <= clip.channel <= header.channels:
        raise InputError(
            f"{where}: {file_name} has no channel {clip.channel}. "
            f"Choose one from 1 to {header.channels}."
        )
    if clip.band_hz and not 0 <= clip.band_hz[0] < min(clip.band_hz[1], header.sample_rate / 2):
        raise InputError(
            f"{where}: the band runs from {clip.band_hz[0]:g} to {clip.band_hz[1]:g} Hz. It must "
            f"rise, and begin below {header.sample_rate / 2:g} Hz, where {file_name} ends."
        )
