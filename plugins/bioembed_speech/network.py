"""Run a loaded model, and collect its hidden states."""

import threading
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

Array = NDArray[np.float32]


class Network:
    """Takes the model over. Several threads may use it at once."""

    def __init__(self, model: Any, *, device: torch.device, mixed: bool, every_layer: bool) -> None:
        self._model, self._device, self._mixed = model, device, mixed
        self._seen = seen = threading.local()
        for part in model.encoder.layers.modules():
            if mixed and isinstance(part, torch.nn.Linear):
                part.bfloat16()  # autocast would convert the weights anew for every clip
        for layer in model.encoder.layers if every_layer else ():
            layer.register_forward_pre_hook(lambda _, inputs: seen.states.append(inputs[0]))

    @torch.inference_mode()
    def states(self, audio: Array) -> Array:
        """(pieces, time, layers, size), from one forward pass."""
        states: list[torch.Tensor] = []
        self._seen.states = states
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._mixed):
            output = self._model(torch.from_numpy(audio).to(self._device), return_dict=True)
        del self._seen.states
        return torch.stack([*states, output.last_hidden_state], dim=2).float().cpu().numpy()


def ending_at(model: Any, layer: int) -> Any:
    """Drop all that comes after a layer, so that it is not computed."""
    if layer < len(model.encoder.layers):
        model.encoder.layers = model.encoder.layers[:layer]
        if model.config.do_stable_layer_norm:  # then this norm follows the last layer
            model.encoder.layer_norm = torch.nn.Identity()
    model.adapter = None
    return model
