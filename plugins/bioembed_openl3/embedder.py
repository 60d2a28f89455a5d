"""Pool OpenL3's vectors over a clip's windows."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray

from bioembed import Context
from bioembed.plugin import choose_precision, torch_device
from bioembed.weights import pooled, probe_sound
from bioembed_openl3 import Openl3Options, official
from bioembed_openl3.frontend import RATE, Frontend, windows
from bioembed_openl3.keras_file import read_layers
from bioembed_openl3.network import Network

Array = NDArray[np.float32]


class Openl3:
    def __init__(self, context: Context) -> None:
        options: Openl3Options = context.options
        weights = official(options).fetch(options)
        self.sample_rate = RATE * context.species.time_expansion
        self._options = options
        self._device = torch_device(context.device)
        self._frontend = Frontend(options.input, options.frontend, self._device)
        try:
            self._network = Network(read_layers(weights.content), options.size, self._device)
        except ValueError as error:
            raise weights.unusable(str(error)) from error
        sound = probe_sound(RATE, 1)[None]
        precision = choose_precision(
            options.precision,
            self._device,
            lambda mixed: self._vectors(sound, mixed),
            (weights.identity, options.input, options.size),
        )
        self._mixed = precision == "bfloat16"
        self.identity = {**weights.identity, "precision": precision}

    def embed(self, waveforms: Sequence[Array]) -> Array:
        return pooled(self.frames(waveforms), self._options.pooling)

    def frames(self, waveforms: Sequence[Array]) -> Iterator[tuple[int, Array]]:
        """(clip number, one window's vector as a row), in order. Clips share batches."""
        waiting = (
            (clip, window)
            for clip, waveform in enumerate(waveforms)
            for window in windows(waveform, self._options.hop, self._options.center)
        )
        # One window's largest feature map is 13 MB, so a CPU gains nothing from large batches.
        while batch := list(islice(waiting, 2 if self._device.type == "cpu" else 32)):
            audio = np.stack([window for _, window in batch], dtype=np.float32)
            for (clip, _), vector in zip(batch, self._vectors(audio, self._mixed), strict=True):
                yield clip, vector[None]

    @torch.inference_mode()
    def _vectors(self, audio: Array, mixed: bool) -> Array:
        spectrograms = self._frontend(torch.from_numpy(audio).to(self._device))
        return self._network(spectrograms, mixed=mixed).cpu().numpy()
