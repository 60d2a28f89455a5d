"""Pool the hidden states of an encoder over a clip."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bioembed import BioembedError, Context
from bioembed.plugin import side_by_side, torch_device
from bioembed.weights import chosen_layers, pooled
from bioembed_speech.checkpoint import CONFIG, checkpoint_folder, read_settings
from bioembed_speech.front_ends import Array, FrontEnd, Piece
from bioembed_speech.tensors import identify


class _DeepEnough(Exception):
    """Ends a forward pass at the last layer that is wanted."""


class LayerEmbedder:
    """Layer 0 is the input of the first transformer layer, and the last is the encoder's output."""

    def __init__(self, context: Context) -> None:
        self._options, self._species = context.options, context.species
        folder, family = checkpoint_folder(self._options), self._options.family
        config = read_settings(folder / CONFIG)
        self.identity = identify(folder, config, self._options)
        try:
            if self._options.official and config["model_type"] != family:
                raise ValueError(f"its model_type is '{config['model_type']}', not '{family}'")
            encoder, self._front = self.read(folder, config)
            stack = _transformer_layers(encoder)
        except Exception as error:  # each format and each model has errors of its own
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            cause = f"it lacks {cause}" if isinstance(error, KeyError) else cause
            raise BioembedError(
                f"Cannot use the checkpoint in {folder}: {cause}. Give another as {family}.weights."
            ) from error
        self.sample_rate, self._device = self._front.sample_rate, torch_device(context.device)
        wanted = chosen_layers(self._options.layer, range(len(stack) + 1), family)
        self.candidates = [f"layer={n}" for n in wanted if self._options.layer == "auto"]
        self._depth, self._seen = len(wanted), threading.local()
        for layer in stack[wanted[0] : wanted[-1] + 1]:
            layer.register_forward_pre_hook(partial(_keep_input, self._seen, self._depth))
        self._mixed = getattr(self._options, "precision", None) == "bfloat16"
        self.identity["precision"] = "bfloat16" if self._mixed else "float32"
        for part in stack.modules():
            if self._mixed and isinstance(part, torch.nn.Linear):
                part.bfloat16()  # autocast would convert the weights anew for every clip
        self._encoder = encoder.to(self._device)

    def read(self, folder: Path, config: dict[str, Any]) -> tuple[Any, FrontEnd]:
        """The encoder, whose output has a `last_hidden_state`, and what makes its inputs."""
        raise NotImplementedError

    def embed(self, waveforms: Sequence[Array]) -> Array:
        done = side_by_side(self._frames, self._batches(waveforms), self._device)
        blocks = pooled(chain.from_iterable(done), self._options.pooling)
        return blocks.reshape(len(waveforms), self._depth * blocks.shape[1])

    def _batches(self, waveforms: Sequence[Array]) -> Iterator[list[tuple[int, *Piece]]]:
        """Only equal sizes share a batch: group norm would see padding, with a mask or not."""
        by_length = sorted(enumerate(waveforms), key=lambda each: len(each[1]))
        pieces = ((n, *piece) for n, audio in by_length for piece in self._front.pieces(audio))
        most_numbers = 64_000 if self._device.type == "cpu" else 320_000
        for size, alike in groupby(pieces, lambda piece: sum(map(torch.numel, piece[1].values()))):
            while batch := list(islice(alike, max(1, min(32, most_numbers // size)))):
                yield batch

    def _frames(self, batch: list[tuple[int, *Piece]]) -> list[tuple[int, Array]]:
        """What each layer made of each piece, less the padding, by the number of its block."""
        layers = self._states([inputs for _, inputs, _ in batch])
        frames = []
        for row, (clip, _, share) in enumerate(batch):
            grids = [self._front.in_time(states[row]) for states in layers]
            widest = max(grid.shape[2] for grid in grids)  # candidates must be equal blocks
            for block, grid in enumerate(grids, clip * self._depth):
                heard = grid[: math.ceil(share * len(grid))].reshape(-1, grid.shape[2])
                frames.append((block, np.pad(heard, [(0, 0), (0, widest - grid.shape[2])])))
        return frames

    @torch.inference_mode()
    def _states(self, batch: list[dict[str, torch.Tensor]]) -> list[Array]:
        inputs = {name: torch.cat([x[name] for x in batch]).to(self._device) for name in batch[0]}
        self._seen.states = states = []
        precision = torch.autocast(self._device.type, torch.bfloat16, enabled=self._mixed)
        with precision, suppress(_DeepEnough):
            states.append(self._encoder(**inputs)["last_hidden_state"])
        return [each.float().cpu().numpy() for each in states]


def _keep_input(seen: threading.local, depth: int, layer: Any, inputs: tuple[Any, ...]) -> None:
    seen.states.append(inputs[0])
    if len(seen.states) == depth:
        raise _DeepEnough


def _transformer_layers(encoder: torch.nn.Module) -> Any:
    """The outermost list of parts with attention, whatever this model calls it."""
    for part in encoder.modules():
        if isinstance(part, torch.nn.ModuleList) and "Attention" in repr(part):
            return part
    raise ValueError("it has no transformer layers")
