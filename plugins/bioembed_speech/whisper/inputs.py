"""The two spectrograms that Whisper can be shown, as (bands, frames). Gain changes neither."""

import math
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn import functional

from bioembed import Species
from bioembed.plugin import hann, log_mel, mel_filters, stft
from bioembed_speech.front_ends import Array, FrontEnd, Piece

_SPEECH_RATE = 16_000
_WINDOW, _HOP = 400, 160
_DECADES = 8  # of power, below the loudest cell
_LOUDEST = 1.0  # the decade of the loudest cell, which is about that of loud speech


class _Spectrogram(FrontEnd):
    def pieces(self, waveform: Array) -> Iterator[Piece]:
        """A clip that outlasts the table of positions is cut into equal pieces."""
        whole = torch.tensor(self.extractor(waveform, bands=self.config["num_mel_bins"])[None])
        count = math.ceil(whole.shape[2] / (2 * self.config["max_source_positions"]))
        return (({"input_features": part}, 1) for part in whole.float().tensor_split(count, 2))


def front_end(kind: str, species: Species, config: dict[str, Any]) -> FrontEnd:
    if kind == "speech":
        return _Spectrogram(of_speech, config, species.rate_for(_SPEECH_RATE))
    return _Spectrogram(partial(of_species, species=species), config, species.sample_rate)


def of_species(waveform: Array, species: Species, bands: int) -> Array:
    """The species' spectrogram, stretched to the model's bands."""
    decades = log_mel(waveform, species) * np.float32(2 / math.log(10))
    columns = torch.from_numpy(decades - decades.max() + np.float32(_LOUDEST)).T[:, None]
    stretched = functional.interpolate(columns, bands, mode="linear", align_corners=True)
    return _scaled(stretched[:, 0].T.numpy())


def of_speech(waveform: Array, bands: int) -> Array:
    """Whisper's own front end, up to 8 kHz, on the clip at a peak of 1."""
    peak = float(np.abs(waveform).max())
    audio = np.pad(waveform / np.float32(peak or 1), (0, max(0, _WINDOW - len(waveform))))
    padded = np.pad(audio, _WINDOW // 2, mode="reflect")
    blocks = stft(padded, hann(_WINDOW), _HOP)
    power = np.hstack([_filters(bands) @ np.square(np.abs(spectra)).T for spectra in blocks])
    return _scaled(np.log10(np.maximum(power[:, :-1], 1e-10)))


@cache
def _filters(bands: int) -> csr_array:
    filters = mel_filters(_SPEECH_RATE, _WINDOW, bands, 0, _SPEECH_RATE / 2)
    return csr_array(filters.astype(np.float32))


def _scaled(decades: Array) -> Array:
    return np.asarray((np.maximum(decades, decades.max() - _DECADES) + 4) / 4)
