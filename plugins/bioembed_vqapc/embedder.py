"""Pool the states of VQ-APC's recurrent layers over a clip."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.utils.rnn import pad_sequence

from bioembed import Context
from bioembed.plugin import torch_device
from bioembed.weights import chosen_layers, pooled
from bioembed_vqapc import OFFICIAL, VqapcOptions
from bioembed_vqapc.checkpoint import read_checkpoint
from bioembed_vqapc.fbank import RATE

Array = NDArray[np.float32]

_CLIPS_AT_ONCE = 32
_FRAMES_AT_ONCE = 256


class Vqapc:
    def __init__(self, context: Context) -> None:
        self._options: VqapcOptions = context.options
        weights = OFFICIAL.fetch(self._options)
        try:
            checkpoint = read_checkpoint(weights.content)
        except ValueError as error:
            raise weights.unusable(str(error)) from error
        available = range(1, len(checkpoint.layers) + 1)
        self._wanted = chosen_layers(self._options.layer, available, "vqapc")
        self._device = torch_device(context.device)
        self._layers = [layer.to(self._device) for layer in checkpoint.layers[: self._wanted[-1]]]
        self._residual = checkpoint.residual
        self.filter_bank = checkpoint.filter_bank
        self.sample_rate = context.species.rate_for(RATE)
        self.identity = weights.identity
        self.candidates = [f"layer={n}" for n in available if self._options.layer == "auto"]

    def embed(self, waveforms: Sequence[Array]) -> Array:
        return pooled(self.frames(waveforms), self._options.pooling)

    def frames(self, waveforms: Sequence[Array]) -> Iterator[tuple[int, Array]]:
        """(clip number, a stretch of its states as (time, layers, size)), each clip in order.

        The layers look only backwards, so neither padding nor a cut with its state carried over
        changes a frame.
        """
        longest_first = sorted(range(len(waveforms)), key=lambda clip: -len(waveforms[clip]))
        for first in range(0, len(waveforms), _CLIPS_AT_ONCE):
            clips = longest_first[first : first + _CLIPS_AT_ONCE]
            features = [torch.from_numpy(self.filter_bank(waveforms[clip])) for clip in clips]
            memory: dict[int, torch.Tensor] = {}
            for start in range(0, len(features[0]), _FRAMES_AT_ONCE):
                parts = [f[start : start + _FRAMES_AT_ONCE] for f in features if len(f) > start]
                states = self._advance(pad_sequence(parts, batch_first=True), memory)
                for clip, part, state in zip(clips, parts, states, strict=False):
                    yield clip, state[: len(part)]

    @torch.inference_mode()
    def _advance(self, features: torch.Tensor, memory: dict[int, torch.Tensor]) -> Array:
        """Run one stretch. `memory` holds each layer's last state; ended clips are its tail."""
        signal, kept = features.to(self._device), []
        for number, layer in enumerate(self._layers, 1):
            before = memory[number][:, : len(signal)].contiguous() if number in memory else None
            output, memory[number] = layer(signal, before)
            signal = output + signal if self._residual and number > 1 else output
            if number in self._wanted:
                kept.append(signal)
        return torch.stack(kept, dim=2).cpu().numpy()
