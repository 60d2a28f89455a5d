"""Pool the hidden states of Wav2Vec2 or HuBERT over a clip."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from bioembed import Context
from bioembed.plugin import side_by_side, torch_device
from bioembed.weights import chosen_layers, pooled
from bioembed_speech.checkpoint import (
    PREPROCESSOR,
    checkpoint_folder,
    read_settings,
    readiness_on_transformers,
)
from bioembed_speech.model import identify, load_model
from bioembed_speech.network import Array, Network, ending_at
from bioembed_speech.options import SpeechOptions

# 20 s. Attention costs the square of the length, so longer clips are cut into equal pieces.
_MOST_SAMPLES = 320_000
_SAMPLES_FOR_A_CORE = 64_000


class Speech:
    """Layer 0 is the input of the first transformer layer, and the last is the model's output."""

    def __init__(self, context: Context) -> None:
        self._options: SpeechOptions = context.options
        folder = checkpoint_folder(self._options, readiness_on_transformers(self._options))
        settings = read_settings(folder / PREPROCESSOR) if (folder / PREPROCESSOR).exists() else {}
        self._normalise = bool(settings.get("do_normalize", True))
        rate = int(settings.get("sampling_rate", 16_000))
        self.sample_rate = context.species.rate_for(rate)
        checkpoint = identify(folder, self._options)
        self.identity = {**checkpoint, "normalised": self._normalise, "sample_rate": rate}

        model = load_model(folder, self._options.family)
        available = range(len(model.encoder.layers) + 1)
        wanted = chosen_layers(self._options.layer, available, self._options.family)
        self.candidates = [f"layer={n}" for n in available if self._options.layer == "auto"]
        self._shortest = _receptive_field(model.config)
        self._device = torch_device(context.device)
        model = ending_at(model, wanted[-1]).to(self._device)
        mixed, every_layer = self._options.precision == "bfloat16", bool(self.candidates)
        self._network = Network(model, device=self._device, mixed=mixed, every_layer=every_layer)
        self.identity |= {"precision": "bfloat16" if mixed else "float32"}

    def embed(self, waveforms: Sequence[Array]) -> Array:
        done = side_by_side(self._of_batch, self._batches(waveforms), self._device)
        return pooled(chain.from_iterable(done), self._options.pooling)

    def _batches(self, waveforms: Sequence[Array]) -> Iterator[list[tuple[int, Array]]]:
        """Only equal lengths share a batch: group norm would see padding, with a mask or not."""
        by_length: dict[int, list[tuple[int, Array]]] = {}
        for clip, waveform in enumerate(waveforms):
            for piece in self._pieces(waveform):
                by_length.setdefault(len(piece), []).append((clip, piece))
        samples = _SAMPLES_FOR_A_CORE if self._device.type == "cpu" else _MOST_SAMPLES
        for length, pieces in by_length.items():
            size = max(1, min(32, samples // length))
            for first in range(0, len(pieces), size):
                yield pieces[first : first + size]

    def _of_batch(self, batch: list[tuple[int, Array]]) -> list[tuple[int, Array]]:
        clips, audio = zip(*batch, strict=True)
        states = self._network.states(np.stack(audio, dtype=np.float32))
        return list(zip(clips, states, strict=True))

    def _pieces(self, waveform: Array) -> list[Array]:
        if self._normalise and len(waveform):
            mean, variance = waveform.mean(dtype=np.float64), waveform.var(dtype=np.float64)
            waveform = (waveform - float(mean)) / float(np.sqrt(variance + 1e-7))
        padded = np.pad(waveform, (0, max(0, self._shortest - len(waveform))))
        return np.array_split(padded, -(-len(padded) // _MOST_SAMPLES))


def _receptive_field(config: Any) -> int:
    """The fewest samples that give one frame: 400 in the published models."""
    samples = 1
    for kernel, stride in zip(config.conv_kernel[::-1], config.conv_stride[::-1], strict=True):
        samples = (samples - 1) * stride + kernel
    return samples
