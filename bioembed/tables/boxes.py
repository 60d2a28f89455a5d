"""The box in frequency that each clip has."""

from dataclasses import replace

import pandas as pd

from bioembed.audio.excerpt import Audio
from bioembed.tables.selecting import boxes_of


def boxed_audio(table: pd.DataFrame) -> list[Audio]:
    """Each clip's audio, whose `band_hz` is the band that is heard, or else the one drawn."""
    return [
        replace(audio, band_hz=(box[0] * audio.expansion, box[1] * audio.expansion))
        if box and not audio.band_hz
        else audio
        for audio, box in zip(table["audio"], boxes_of(table), strict=True)
    ]
