"""The three learners. Clips are embedded one at a time, so no vector can depend on its batch."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from bioembed import BioembedError, Context, InputError, TrainingRun
from bioembed.plugin import log_mel, progress, torch_device
from bioembed_drl.corpus import Corpus, Indices
from bioembed_drl.inputs import Array, network_input, tiled
from bioembed_drl.losses import Terms, drl_terms, vae_terms
from bioembed_drl.networks import SIZES, Autoencoder, Posterior
from bioembed_drl.options import CompactOptions
from bioembed_drl.training import optimise, seeded
from bioembed_drl.units import informative_units, unit_information
from bioembed_drl.views import Disguise, drl_batch, excerpt, padded
from bioembed_spectral.lagcov import lag_descriptor, without_background

_WEIGHTS = "weights.safetensors"
_SONGS_FOR_UNITS = 600


class _Learner:
    def __init__(self, context: Context) -> None:
        self.species = context.species
        self.options = context.options
        self.sample_rate = context.species.sample_rate
        self.device = torch_device(context.device)
        self.identity: dict[str, str] = {}
        self._network: Any = None

    @property
    def network(self) -> Any:
        if self._network is None:
            raise BioembedError("This model is untrained. Fit it, or give it the option weights.")
        return self._network

    def new_network(self) -> torch.nn.Module:
        raise NotImplementedError

    def vector(self, song: Array) -> Tensor:
        raise NotImplementedError

    def terms(self, corpus: Corpus, songs: Indices, step: int, rng: np.random.Generator) -> Terms:
        raise NotImplementedError

    def song(self, waveform: Array) -> Array:
        return network_input(log_mel(waveform, self.species), self.options.input)

    def embed(self, waveforms: Sequence[Array]) -> Array:
        songs = [self.song(waveform) for waveform in waveforms]
        with torch.inference_mode():
            return torch.stack([self.vector(song) for song in songs]).cpu().numpy()

    def fit(self, audio: Sequence[Array], run: TrainingRun) -> None:
        self.learn(self.corpus(audio, run), run)

    def corpus(self, audio: Sequence[Array], run: TrainingRun) -> Corpus:
        def descriptor(mel: Array) -> Array:
            return lag_descriptor(without_background(mel))

        song_of = partial(network_input, kind=self.options.input)
        compare = bool(getattr(self.options, "neighbours", 0))
        return Corpus(self._mels(audio), song_of, run.checkpoints, descriptor if compare else None)

    def learn(self, corpus: Corpus, run: TrainingRun) -> None:
        def objective(step: int, rng: np.random.Generator) -> Terms:
            return self.terms(corpus, corpus.batch(step, self.options.batch, run.seed), step, rng)

        self._network = self._initial_network(run.seed)
        try:
            hardware = optimise(self._network, objective, self.options, run, self.device)
            self.identity = {"trained_with": hardware}
        except BaseException:
            self._network = None
            raise

    def save(self, folder: Path) -> None:
        tensors = {
            name: value.cpu().contiguous() for name, value in self.network.state_dict().items()
        }
        (folder / _WEIGHTS).write_bytes(save(tensors, metadata=self.identity))

    def load(self, folder: Path) -> None:
        network = self._initial_network(0)
        try:
            with safe_open(folder / _WEIGHTS, "pt") as stored:
                network.load_state_dict(
                    {name: stored.get_tensor(name) for name in stored.offset_keys()}
                )
                self.identity = stored.metadata() or {}
        except (OSError, RuntimeError, SafetensorError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(
                f"{folder / _WEIGHTS} does not fit the options in its model.json ({cause}). "
                "Restore the model, or train it again."
            ) from error
        self._network = network.eval()

    def timing(self, song: Array) -> Tensor:
        """(frames, units) of the global code's means, in stretches as long as in training."""
        stretches = torch.split(self._tensor(song), self.options.frames, dim=1)
        return torch.cat([self.network.encode_global(part).mean[0] for part in stretches])

    def _tensor(self, song: Array) -> Tensor:
        return torch.tensor(song, device=self.device)[None]

    def _initial_network(self, seed: int) -> torch.nn.Module:
        with seeded(seed, torch.device("cpu")):
            return self.new_network().to(self.device)

    def _mels(self, audio: Sequence[Array]) -> Iterator[Array]:
        with progress("Making spectrograms", len(audio)) as advance:
            for waveform in audio:
                yield log_mel(waveform, self.species)
                advance()


class Vae(_Learner):
    def new_network(self) -> torch.nn.Module:
        return Autoencoder(self.species.n_mels, SIZES[self.options.size], local=False)

    def terms(self, corpus: Corpus, songs: Indices, step: int, rng: np.random.Generator) -> Terms:
        parts = [excerpt(corpus.song(i), self.options.frames, Disguise(), rng) for i in songs]
        return vae_terms(self.network, *padded(parts, self.device), self.options)

    def vector(self, song: Array) -> Tensor:
        code = self.timing(song)
        return code.sum(dim=0) if self.options.pooling == "sum" else code.mean(dim=0)


class Drl(_Learner):
    def new_network(self) -> torch.nn.Module:
        size, both = SIZES[self.options.size], self.options.encoders == "both"
        return Autoencoder(self.species.n_mels, size, local=True, frames=both)

    def terms(self, corpus: Corpus, songs: Indices, step: int, rng: np.random.Generator) -> Terms:
        batch = drl_batch(corpus, songs, self.options, rng, self.device)
        return drl_terms(self.network, *batch, self.options, step)

    def learn(self, corpus: Corpus, run: TrainingRun) -> None:
        super().learn(corpus, run)
        sample = np.random.default_rng(run.seed).permutation(len(corpus))[:_SONGS_FOR_UNITS]
        with torch.no_grad():
            local = self.local([corpus.song(index) for index in sample])
            self.network.information.copy_(unit_information(local))

    def local(self, songs: Sequence[Array]) -> Posterior:
        """Each song is seen whole and in order, tiled if it is shorter than in training."""
        each = [
            self.network.encode_local(self._tensor(tiled(song, self.options.local_frames)))
            for song in songs
        ]
        return Posterior(*(torch.cat(parts) for parts in zip(*each, strict=True)))

    def vector(self, song: Array) -> Tensor:
        return self.local([song]).mean[0]

    def embed(self, waveforms: Sequence[Array]) -> Array:
        vectors = super().embed(waveforms)
        if not isinstance(self.options, CompactOptions):
            return vectors
        return vectors[:, informative_units(self.network.information, self.options.units)]

    def redraw(self, song: Array, vector: Array) -> Array:
        """The song's timing, decoded with any local vector."""
        stretches = torch.split(self.timing(song)[None], self.options.frames, dim=1)
        decoded = [self.network.decode(part, self._tensor(vector))[0] for part in stretches]
        return torch.cat(decoded).cpu().numpy()
