"""`drl-base` as an embedder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from bioembed import BioembedError, Context, UnavailableError
from bioembed.plugin import file_digest, log_mel, side_by_side, torch_device
from bioembed_drl.base.network import BaseAutoencoder
from bioembed_drl.base.scenes import BANDS
from bioembed_drl.inputs import Array
from bioembed_drl.weights_file import read_weights

# Fitted blends and projects rest on these weights. Other weights need a name of their own.
SHIPPED = Path(__file__).with_name("drl-base.safetensors")
SHIPPED_SHA256 = "134581bc447f85130d0a5c41f46283aa820f91221d38a3a8f738c2e0188fc3d3"


class DrlBase:
    """It takes the band and the window from the species, but always has 64 bands."""

    def __init__(self, context: Context) -> None:
        given = context.options and context.options.weights
        path = Path(given).expanduser() if given else SHIPPED
        self.species = replace(context.species, n_mels=BANDS)
        self.sample_rate = context.species.sample_rate
        self.device = torch_device(context.device)
        self._network = pretrained("local", path).to(self.device)
        self.identity = {"sha256": file_digest(path)}
        if given:
            self.identity["note"] = f"Its weights are {path.name}, not the shipped ones."

    def embed(self, waveforms: Sequence[Array]) -> Array:
        def vector(waveform: Array) -> Array:
            return self.describe(log_mel(waveform, self.species))

        return np.stack(list(side_by_side(vector, waveforms, self.device)))

    @torch.inference_mode()
    def describe(self, mel: Array) -> Array:
        return self._network.local_code(mel).mean[0].cpu().numpy()


def pretrained(encoders: str, path: Path = SHIPPED) -> BaseAutoencoder:
    remedy = "Give a file of `bioembed drl pretrain`."
    if not path.is_file():
        raise UnavailableError(f"{path} does not exist. {remedy}")
    if path == SHIPPED and file_digest(path) != SHIPPED_SHA256:
        raise BioembedError(f"{path} is damaged. Install bioembed again.")
    network = BaseAutoencoder(encoders)
    read_weights(network, path, remedy)
    return network.eval()
