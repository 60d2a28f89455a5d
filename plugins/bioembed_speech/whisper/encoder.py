"""Whisper's encoder on a spectrogram of any length up to its own.

transformers' encoder insists on 30 s, which is a hundred times the work for a short call.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

_OF_ENCODER = re.compile(r"(?:model\.)?encoder\.(.+)")


class Attention(nn.Module):
    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q_proj, self.v_proj, self.out_proj = (nn.Linear(size, size) for _ in range(3))
        self.k_proj = nn.Linear(size, size, bias=False)

    def forward(self, states: Tensor) -> Tensor:
        queries, keys, values = (
            project(states).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        mixed = functional.scaled_dot_product_attention(queries, keys, values)
        output: Tensor = self.out_proj(mixed.transpose(1, 2).flatten(2))
        return output


class Block(nn.Module):
    def __init__(self, size: int, heads: int, inner: int) -> None:
        super().__init__()
        self.self_attn = Attention(size, heads)
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.fc1, self.fc2 = nn.Linear(size, inner), nn.Linear(inner, size)

    def forward(self, states: Tensor) -> Tensor:
        attended = states + self.self_attn(self.self_attn_layer_norm(states))
        inner = functional.gelu(self.fc1(self.final_layer_norm(attended)))
        output: Tensor = attended + self.fc2(inner)
        return output


class Encoder(nn.Module):
    """The parts have the names that a checkpoint gives them."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        size, positions = config["d_model"], config["max_source_positions"]
        heads, inner = config["encoder_attention_heads"], config["encoder_ffn_dim"]
        if config.get("activation_function", "gelu") != "gelu" or size % heads:
            raise ValueError("its activation or its number of heads is not that of a Whisper")
        self.bands: int = config["num_mel_bins"]
        self.most_frames: int = 2 * positions
        self.conv1 = nn.Conv1d(self.bands, size, 3, padding=1)
        self.conv2 = nn.Conv1d(size, size, 3, stride=2, padding=1)
        self.embed_positions = nn.Embedding(positions, size, _weight=torch.empty(positions, size))
        self.layers = nn.ModuleList(
            Block(size, heads, inner) for _ in range(config["encoder_layers"])
        )
        self.layer_norm: nn.Module = nn.LayerNorm(size)

    def forward(self, spectrograms: Tensor) -> list[Tensor]:
        """Each layer's (pieces, time, size), from (pieces, bands, frames)."""
        heard = functional.gelu(self.conv2(functional.gelu(self.conv1(spectrograms)))).mT
        states = [heard + self.embed_positions.weight[: heard.shape[1]]]
        for layer in self.layers:
            states.append(layer(states[-1]))
        return [*states[:-1], self.layer_norm(states[-1])]

    def end_at(self, layer: int) -> None:
        """Drop all that comes after a layer, so that it is not computed."""
        if layer < len(self.layers):
            self.layers, self.layer_norm = self.layers[:layer], nn.Identity()


def read_encoder(config: Mapping[str, Any], files: list[Path]) -> Encoder:
    """Every tensor of the encoder must be there, in its shape, and no other."""
    try:
        with torch.device("meta"):
            encoder = Encoder(config)
    except KeyError as error:
        raise ValueError(f"its config lacks {error}") from error
    wanted = encoder.state_dict()
    found = {name: tensor for path in files for name, tensor in _encoder_tensors(path)}
    for name in sorted(wanted.keys() | found.keys()):
        if name not in wanted:
            raise ValueError(f"the tensor encoder.{name} has no place in its config")
        if name not in found:
            raise ValueError(f"the tensor encoder.{name} is missing")
        if found[name].shape != wanted[name].shape:
            raise ValueError(f"the tensor encoder.{name} has the wrong shape")
    encoder.load_state_dict(found, assign=True)
    return encoder.eval()


def _encoder_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """The decoder, which is most of a file, is left unread."""
    if path.suffix == ".safetensors":
        file: Any = safe_open(path, "pt")
        names, tensor_of = file.keys(), file.get_tensor
    else:
        tensors = torch.load(path, "cpu", weights_only=True)
        names, tensor_of = list(tensors), tensors.get
    for name in names:
        if match := _OF_ENCODER.fullmatch(name):
            yield match[1], tensor_of(name).to(torch.float32, copy=True)
