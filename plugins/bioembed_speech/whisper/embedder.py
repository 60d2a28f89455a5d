"""Pool the hidden states of Whisper's encoder over a clip."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from bioembed import Context
from bioembed.plugin import side_by_side, torch_device
from bioembed.weights import chosen_layers, pooled
from bioembed_speech.checkpoint import checkpoint_folder, readiness, tensor_files
from bioembed_speech.model import config_of, identify, unusable
from bioembed_speech.network import Array
from bioembed_speech.options import WhisperOptions
from bioembed_speech.whisper import inputs
from bioembed_speech.whisper.encoder import read_encoder


class Whisper:
    """Layer 0 is the input of the first transformer layer, and the last is the encoder's output."""

    def __init__(self, context: Context) -> None:
        options: WhisperOptions = context.options
        self._options, self._species = options, context.species
        folder = checkpoint_folder(options, readiness(options))
        self.identity = identify(folder, options)
        config = config_of(folder, options.family)
        try:
            encoder = read_encoder(config, tensor_files(folder))
        except Exception as error:  # each format of tensors has errors of its own
            raise unusable(folder, options.family, error) from error
        available = range(len(encoder.layers) + 1)
        self._layers = chosen_layers(options.layer, available, options.family)
        self.candidates = [f"layer={n}" for n in available if options.layer == "auto"]
        encoder.end_at(self._layers[-1])
        self._device = torch_device(context.device)
        self._encoder = encoder.to(self._device)
        speech_rate = context.species.rate_for(inputs.SPEECH_RATE)
        self.sample_rate = speech_rate if options.input == "speech" else context.species.sample_rate

    def embed(self, waveforms: Sequence[Array]) -> Array:
        states = side_by_side(self._states, self._pieces(waveforms), self._device)
        return pooled(states, self._options.pooling)

    def _pieces(self, waveforms: Sequence[Array]) -> Iterator[tuple[int, Array]]:
        """A clip that outlasts the table of positions is cut into equal pieces."""
        for clip, waveform in enumerate(waveforms):
            if self._options.input == "speech":
                spectrogram = inputs.of_speech(waveform, self._encoder.bands)
            else:
                spectrogram = inputs.of_species(waveform, self._species, self._encoder.bands)
            count = -(-spectrogram.shape[1] // self._encoder.most_frames)
            for piece in np.array_split(spectrogram, count, axis=1):
                yield clip, piece

    @torch.inference_mode()
    def _states(self, piece: tuple[int, Array]) -> tuple[int, Array]:
        """(time, layers, size)"""
        clip, spectrogram = piece
        states = self._encoder(
            torch.tensor(spectrogram[None], dtype=torch.float32).to(self._device)
        )
        return clip, torch.stack([states[n][0] for n in self._layers], dim=1).cpu().numpy()
