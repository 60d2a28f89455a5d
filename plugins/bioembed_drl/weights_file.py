"""A network's weights as a safetensors file."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from bioembed import InputError


def write_weights(network: nn.Module, path: Path, metadata: Mapping[str, str]) -> None:
    """Into a scratch folder, which the caller moves into place once it is whole."""
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    path.write_bytes(save(tensors, metadata=dict(metadata)))


def read_weights(network: nn.Module, path: Path, remedy: str) -> dict[str, str]:
    """Fill the network from a file that may hold more than it, and return the file's metadata."""
    try:
        with safe_open(path, "pt") as file:
            network.load_state_dict({name: file.get_tensor(name) for name in network.state_dict()})
            return file.metadata() or {}
    except (OSError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"Cannot use the weights in {path} ({cause}). {remedy}") from error
