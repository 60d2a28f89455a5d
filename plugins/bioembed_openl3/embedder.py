"""Pool OpenL3's vectors over a clip's windows."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray

from bioembed import Context
from bioembed.plugin import side_by_side, torch_device
from bioembed.weights import pooled
from bioembed_openl3 import Openl3Options, official
from bioembed_openl3.frontend import RATE, Frontend, windows
from bioembed_openl3.keras_file import read_layers
from bioembed_openl3.network import Network

Array = NDArray[np.float32]


class Openl3:
    def __init__(self, context: Context) -> None:
        options: Openl3Options = context.options
        weights = official(options).fetch(options)
        self.sample_rate = context.species.rate_for(RATE)
        self._options = options
        self._device = torch_device(context.device)
        self._frontend = Frontend(options.input, options.frontend, self._device)
        try:
            self._network = Network(read_layers(weights.content), options.size, self._device)
        except ValueError as error:
            raise weights.unusable(str(error)) from error
        self._mixed = options.precision == "bfloat16"
        self.identity = {**weights.identity, "precision": "bfloat16" if self._mixed else "float32"}

    def embed(self, waveforms: Sequence[Array]) -> Array:
        return pooled(self.frames(waveforms), self._options.pooling)

    def frames(self, waveforms: Sequence[Array]) -> Iterator[tuple[int, Array]]:
        """(clip number, one window's vector as a row), in order."""
        waiting = (
            (clip, window)
            for clip, waveform in enumerate(waveforms)
            for window in windows(waveform, self._options.hop, self._options.center)
        )
        size = 1 if self._device.type == "cpu" else 32
        batches = iter(lambda: list(islice(waiting, size)), [])
        for vectors in side_by_side(self._of_batch, batches, self._device):
            yield from vectors

    def _of_batch(self, batch: list[tuple[int, Array]]) -> list[tuple[int, Array]]:
        clips, audio = zip(*batch, strict=True)
        vectors = self._vectors(np.stack(audio, dtype=np.float32))
        return list(zip(clips, vectors[:, None], strict=True))

    @torch.inference_mode()
    def _vectors(self, audio: Array) -> Array:
        spectrograms = self._frontend(torch.from_numpy(audio).to(self._device))
        return self._network(spectrograms, mixed=self._mixed).cpu().numpy()
