"""`drl-base` as an embedder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from bioembed import BioembedError, Context, UnavailableError
from bioembed.plugin import file_digest, log_mel, side_by_side, torch_device
from bioembed_drl.base.network import LocalEncoder, local_code
from bioembed_drl.base.scenes import BANDS
from bioembed_drl.inputs import Array

# Fitted blends and projects rest on these weights. Other weights need a name of their own.
SHIPPED = Path(__file__).with_name("drl-base.safetensors")
SHIPPED_SHA256 = "134581bc447f85130d0a5c41f46283aa820f91221d38a3a8f738c2e0188fc3d3"
MOST_FRAMES = 4096


class DrlBase:
    """It takes the band and the window from the species, but always has 64 bands."""

    def __init__(self, context: Context) -> None:
        given = context.options and context.options.weights
        path = Path(given).expanduser() if given else SHIPPED
        self.species = replace(context.species, n_mels=BANDS)
        self.sample_rate = context.species.sample_rate
        self.device = torch_device(context.device)
        self._encoder = LocalEncoder()
        load_weights({"local": self._encoder}, path)
        self._encoder.to(self.device).eval()
        self.identity = {"sha256": file_digest(path)}
        if given:
            self.identity["note"] = f"Its weights are {path}, not the shipped ones."
        elif self.identity["sha256"] != SHIPPED_SHA256:
            raise BioembedError(f"{path} is damaged. Install bioembed again.")

    def embed(self, waveforms: Sequence[Array]) -> Array:
        def vector(waveform: Array) -> Array:
            return self.describe(log_mel(waveform, self.species))

        return np.stack(list(side_by_side(vector, waveforms, self.device)))

    def describe(self, mel: Array) -> Array:
        """A very long clip is heard in pieces, so that memory stays bounded."""
        pieces = np.array_split(mel, -(-mel.shape[1] // MOST_FRAMES), axis=1)
        mean: Array = np.mean([local_code(self._encoder, piece) for piece in pieces], axis=0)
        return mean


def load_weights(networks: dict[str, nn.Module], path: Path = SHIPPED) -> None:
    """Fill the `local` encoder, the `global` half or both from what `drl pretrain` wrote."""
    if not path.is_file():
        raise UnavailableError(f"{path} does not exist. Give a file of `bioembed drl pretrain`.")
    try:
        tensors = load_file(path)
        wanted = {name: each for name, each in tensors.items() if name.split(".")[0] in networks}
        nn.ModuleDict(networks).load_state_dict(wanted)
    except (OSError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise BioembedError(
            f"Cannot use the weights in {path} ({cause}). Give a file of `bioembed drl pretrain`."
        ) from error
