"""Whisper's encoder on a spectrogram of any length up to its own.

transformers' encoder insists on 30 s, which is a hundred times the work for a short call.
"""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

from bioembed_speech.embedder import LayerEmbedder
from bioembed_speech.front_ends import FrontEnd
from bioembed_speech.tensors import read_tensors, refuse_tensors
from bioembed_speech.whisper.inputs import front_end


class AttentionLayer(nn.Module):
    def __init__(self, size: int, heads: int, inner: int) -> None:
        super().__init__()
        self.heads = heads
        self.self_attn = nn.ModuleDict(
            {f"{x}_proj": nn.Linear(size, size, bias=x != "k") for x in ("q", "k", "v", "out")}
        )
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.fc1, self.fc2 = nn.Linear(size, inner), nn.Linear(inner, size)

    def forward(self, states: Tensor) -> Any:
        normed = self.self_attn_layer_norm(states)
        queries, keys, values = (
            self.self_attn[name](normed).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for name in ("q_proj", "k_proj", "v_proj")
        )
        mixed = scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)
        states = states + self.self_attn["out_proj"](mixed)
        return states + self.fc2(gelu(self.fc1(self.final_layer_norm(states))))


class Encoder(nn.Module):
    """The parts have the names that a checkpoint gives them."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        size, positions = config["d_model"], config["max_source_positions"]
        heads, inner = config["encoder_attention_heads"], config["encoder_ffn_dim"]
        if config.get("activation_function", "gelu") != "gelu" or size % heads:
            raise ValueError("its activation or its number of heads is not that of a Whisper")
        self.conv1 = nn.Conv1d(config["num_mel_bins"], size, 3, padding=1)
        self.conv2 = nn.Conv1d(size, size, 3, stride=2, padding=1)
        self.embed_positions = nn.Embedding(positions, size, _weight=torch.empty(positions, size))
        layers = (AttentionLayer(size, heads, inner) for _ in range(config["encoder_layers"]))
        self.layers, self.layer_norm = nn.ModuleList(layers), nn.LayerNorm(size)

    def forward(self, input_features: Tensor) -> dict[str, Tensor]:
        heard = gelu(self.conv2(gelu(self.conv1(input_features)))).mT
        states = heard + self.embed_positions.weight[: heard.shape[1]]
        for layer in self.layers:
            states = layer(states)
        return {"last_hidden_state": self.layer_norm(states)}


class Whisper(LayerEmbedder):
    def read(self, folder: Path, config: dict[str, Any]) -> tuple[Any, FrontEnd]:
        with torch.device("meta"):
            encoder = Encoder(config)
        wanted = encoder.state_dict()
        found = {
            name.partition("encoder.")[2]: tensor.to(torch.float32, copy=True)
            for name, tensor in read_tensors(folder).items()
            if name.startswith(("encoder.", "model.encoder."))
        }
        misshapen = [x for x in wanted.keys() & found.keys() if found[x].shape != wanted[x].shape]
        refuse_tensors(wanted.keys() - found.keys(), misshapen, found.keys() - wanted.keys())
        encoder.load_state_dict(found, assign=True)
        return encoder.eval(), front_end(self._options.input, self._species, config)
