"""Turn a clip into an encoder's inputs, and know which of its outputs are of the clip."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

Array = NDArray[np.float32]
# A batch of one, and the share of its time that comes before any padding.
Piece = tuple[dict[str, torch.Tensor], Fraction | int]


@dataclass
class FrontEnd:
    """Calls an extractor on one piece at a time, so that it never crops, nor pads to a batch."""

    extractor: Any
    config: Any
    sample_rate: int
    shortest: int = 1

    def longest(self) -> int:
        """Whisper's window, or else 20 s at 16 kHz: attention costs the square of the length."""
        return int(getattr(self.extractor, "n_samples", 320_000))

    def pieces(self, waveform: Array) -> Iterator[Piece]:
        padded = np.pad(waveform, (0, max(0, self.shortest - len(waveform))))
        return map(self.piece, np.array_split(padded, math.ceil(len(padded) / self.longest())))

    def piece(self, audio: Array) -> Piece:
        inputs = self.extract(audio)
        mask = inputs["attention_mask"]
        return inputs, Fraction(int(mask.sum()), mask.numel())

    def extract(self, audio: Array) -> dict[str, torch.Tensor]:
        settings = {"sampling_rate": self.extractor.sampling_rate, "return_attention_mask": True}
        return dict(self.extractor(audio, return_tensors="pt", **settings).to(torch.float32))

    def in_time(self, states: Array) -> Array:
        """One layer's output as (time, bands, size)."""
        return states[:, None]


class Waveform(FrontEnd):
    """Wav2Vec2 and its kin hear samples, which are scaled before they are cut or padded."""

    def pieces(self, waveform: Array) -> Iterator[Piece]:
        return super().pieces(self.extract(waveform)["input_values"][0].numpy())

    def piece(self, audio: Array) -> Piece:
        return {"input_values": torch.from_numpy(audio[None])}, 1


class Ast(FrontEnd):
    """Has two tokens of its own, and then the patches of its spectrogram, band after band."""

    def longest(self) -> int:
        return int(400 + 160 * (self.extractor.max_length - 1))  # Kaldi's window and hop

    def piece(self, audio: Array) -> Piece:
        return self.extract(audio), Fraction(len(audio), self.longest())

    def in_time(self, states: Array) -> Array:
        bands = (self.config.num_mel_bins - self.config.patch_size) // self.config.frequency_stride
        return states[2:].reshape(bands + 1, -1, states.shape[1]).swapaxes(0, 1)


class Clap(FrontEnd):
    """Repeats a short clip, and cuts its spectrogram into strips, which it stacks to a square."""

    def longest(self) -> int:
        return int(self.extractor.nb_max_samples)

    def piece(self, audio: Array) -> Piece:
        once = Fraction(len(audio), self.longest())
        repeats = {"repeat": 1 / once, "repeatpad": Fraction(1 // once)}
        return self.extract(audio), once * repeats.get(self.extractor.padding, 1)

    def in_time(self, states: Array) -> Array:
        if states.ndim == 3:  # the output, which the model has unstacked
            return states.T
        side, strips = math.isqrt(len(states)), self.config.spec_size // self.config.num_mel_bins
        square = states.reshape(strips, side // strips, side, -1)
        return square.swapaxes(1, 2).reshape(strips * side, side // strips, -1)
