"""`drl-base` as an embedder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bioembed import Context, InputError, UnavailableError
from bioembed.plugin import accelerator, file_digest, log_mel, side_by_side
from bioembed_drl.base.codes import Codes, codes_of, read_network, unit
from bioembed_drl.base.planes import BANDS, Array
from bioembed_drl.base.shipped import shipped_file
from bioembed_drl.options import BaseOptions

# With no clips to fit to, these suit the design sets best.
_WEIGHTS = {"local": 1.0, "order": 0.8, "rhythm": 0.3}
# The global code has those weights at this many frames. A short call has less of a layout.
_USUAL_FRAMES = 128
_CHOSEN = {"all": tuple(_WEIGHTS), "global": ("order", "rhythm")}


class DrlBase:
    """It takes the band and the window from the species, but always has 64 bands."""

    def __init__(self, context: Context) -> None:
        options: BaseOptions = context.options
        path = (
            Path(options.weights).expanduser() if options.weights else shipped_file(options.model)
        )
        if not path.is_file():
            raise UnavailableError(
                f"{path} does not exist. Give a file of `bioembed drl pretrain`."
            )
        self.species = replace(context.species, n_mels=BANDS)
        self.sample_rate = context.species.sample_rate
        self._device = accelerator(context.device)
        self._network = read_network(path, self._device)
        self.has_global_code = self._network.draws_envelope
        if options.codes not in ("all", "local") and not self.has_global_code:
            raise InputError(f"{path.name} has the local code alone. Drop the option codes.")
        self._chosen = _CHOSEN.get(options.codes, (options.codes,))
        self.identity = {"sha256": file_digest(path)}
        if options.weights:
            self.identity["note"] = f"Its weights are {path.name}, not the shipped ones."

    def embed(self, waveforms: Sequence[Array]) -> Array:
        mels = list(side_by_side(lambda each: log_mel(each, self.species), waveforms, None))
        codes = self.codes(mels)
        if not self.has_global_code:
            return codes["local"]
        frames = np.array([[mel.shape[1]] for mel in mels], np.float32)
        layout = np.sqrt((frames / _USUAL_FRAMES).clip(max=2))
        weights = {
            name: _WEIGHTS[name] * (1 if name == "local" else layout) for name in self._chosen
        }
        return unit(np.hstack([weight * unit(codes[name]) for name, weight in weights.items()]))

    def codes(self, mels: Sequence[Array]) -> Codes:
        return codes_of(self._network, mels, self._device)
