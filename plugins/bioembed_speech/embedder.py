"""Pool the hidden states of Wav2Vec2 or HuBERT over a clip."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bioembed import Context
from bioembed.plugin import choose_precision, torch_device
from bioembed.weights import chosen_layers, pooled, probe_sound
from bioembed_speech.checkpoint import PREPROCESSOR, checkpoint_folder, read_settings
from bioembed_speech.model import identify, load_model
from bioembed_speech.options import SpeechOptions

Array = NDArray[np.float32]

# 20 s. Attention costs the square of the length, so longer clips are cut into equal pieces.
_MOST_SAMPLES = 320_000


class Speech:
    """Layer 0 is the input of the first transformer layer, and the last is the model's output."""

    def __init__(self, context: Context) -> None:
        self._options: SpeechOptions = context.options
        folder = checkpoint_folder(self._options)
        settings = read_settings(folder / PREPROCESSOR) if (folder / PREPROCESSOR).exists() else {}
        self._normalise = bool(settings.get("do_normalize", True))
        rate = int(settings.get("sampling_rate", 16_000))
        self.sample_rate = rate * context.species.time_expansion
        self.identity = identify(folder, self._options)
        self.identity |= {"normalised": self._normalise, "sample_rate": rate}

        model = load_model(folder, self._options.family)
        available = range(len(model.encoder.layers) + 1)
        wanted = chosen_layers(self._options.layer, available, self._options.family)
        self.candidates = [f"layer={n}" for n in available if self._options.layer == "auto"]
        self._shortest = _receptive_field(model.config)
        self._device = torch_device(context.device)
        self._model = _ending_at(model, wanted[-1]).to(self._device)
        sound = self._pieces(probe_sound(rate, 3))[0][None]
        precision = choose_precision(
            self._options.precision,
            self._device,
            lambda mixed: self._states(sound, mixed).mean(axis=1),
            (self.identity, self._options.layer),
        )
        self._mixed = precision == "bfloat16"
        self.identity |= {"precision": precision}

    def embed(self, waveforms: Sequence[Array]) -> Array:
        return pooled(self._frames(waveforms), self._options.pooling)

    def _frames(self, waveforms: Sequence[Array]) -> Iterator[tuple[int, Array]]:
        """Only equal lengths share a batch: group norm would see padding, with a mask or not."""
        by_length: dict[int, list[tuple[int, Array]]] = {}
        for clip, waveform in enumerate(waveforms):
            for piece in self._pieces(waveform):
                by_length.setdefault(len(piece), []).append((clip, piece))
        for length, pieces in by_length.items():
            size = max(1, min(32, _MOST_SAMPLES // length))
            for first in range(0, len(pieces), size):
                clips, audio = zip(*pieces[first : first + size], strict=True)
                states = self._states(np.stack(audio, dtype=np.float32), self._mixed)
                yield from zip(clips, states, strict=True)

    def _pieces(self, waveform: Array) -> list[Array]:
        if self._normalise and len(waveform):
            mean, variance = waveform.mean(dtype=np.float64), waveform.var(dtype=np.float64)
            waveform = (waveform - float(mean)) / float(np.sqrt(variance + 1e-7))
        padded = np.pad(waveform, (0, max(0, self._shortest - len(waveform))))
        return np.array_split(padded, -(-len(padded) // _MOST_SAMPLES))

    @torch.inference_mode()
    def _states(self, audio: Array, mixed: bool) -> Array:
        """(pieces, time, layers, size), from one forward pass."""
        states: list[torch.Tensor] = []
        hooks = [
            layer.register_forward_pre_hook(lambda _, inputs: states.append(inputs[0]))
            for layer in (self._model.encoder.layers if self.candidates else ())
        ]
        try:
            with torch.autocast(self._device.type, torch.bfloat16, enabled=mixed):
                output = self._model(torch.from_numpy(audio).to(self._device), return_dict=True)
        finally:
            for hook in hooks:
                hook.remove()
        return torch.stack([*states, output.last_hidden_state], dim=2).float().cpu().numpy()


def _ending_at(model: Any, layer: int) -> Any:
    """Drop all that comes after a layer, so that it is not computed."""
    if layer < len(model.encoder.layers):
        model.encoder.layers = model.encoder.layers[:layer]
        if model.config.do_stable_layer_norm:  # then this norm follows the last layer
            model.encoder.layer_norm = torch.nn.Identity()
    model.adapter = None
    return model


def _receptive_field(config: Any) -> int:
    """The fewest samples that give one frame: 400 in the published models."""
    samples = 1
    for kernel, stride in zip(config.conv_kernel[::-1], config.conv_stride[::-1], strict=True):
        samples = (samples - 1) * stride + kernel
    return samples
