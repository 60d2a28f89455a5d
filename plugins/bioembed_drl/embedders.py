"""The learners. Clips are embedded one at a time, so no vector can depend on its batch."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from bioembed import BioembedError, Context, TrainingRun
from bioembed.plugin import log_mel, progress, torch_device
from bioembed_drl.base.autoencoder import BaseAutoencoder
from bioembed_drl.base.network import UNITS
from bioembed_drl.base.planes import BANDS, levels_of
from bioembed_drl.corpus import Corpus, Indices
from bioembed_drl.inputs import Array, network_input, padded, tiled
from bioembed_drl.losses import LossTerms, base_terms, drl_terms, vae_terms
from bioembed_drl.networks import SIZES, Autoencoder, Posterior
from bioembed_drl.options import CompactOptions
from bioembed_drl.training import adamw, learning_rate, seeded, train
from bioembed_drl.units import informative_units, unit_information
from bioembed_drl.views import Augmentation, drl_batch, random_crop, rerecorded_pairs
from bioembed_drl.weights_file import read_weights, write_weights
from bioembed_spectral.lagcov import lag_descriptor, without_background

log = logging.getLogger("bioembed")

_WEIGHTS = "weights.safetensors"
_SONGS_FOR_UNITS = 600


class _Learner:
    """A model supplies its network, its loss for a batch and its vector for a song."""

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

    def new_network(self) -> nn.Module:
        raise NotImplementedError

    def loss(self, corpus: Corpus, songs: Indices, step: int, rng: Generator) -> LossTerms:
        raise NotImplementedError

    def vector(self, song: Array) -> Tensor:
        raise NotImplementedError

    def network_input(self, mel: Array) -> Array:
        return network_input(mel, self.options.input)

    def descriptor(self, mel: Array) -> Array:
        """The unit vector by which a training song's neighbours are found."""
        return lag_descriptor(without_background(mel))

    def song(self, waveform: Array) -> Array:
        return self.network_input(log_mel(waveform, self.species))

    def embed(self, waveforms: Sequence[Array]) -> Array:
        songs = [self.song(waveform) for waveform in waveforms]
        with torch.inference_mode():
            return torch.stack([self.vector(song) for song in songs]).cpu().numpy()

    def fit(self, audio: Sequence[Array], run: TrainingRun) -> None:
        self._network = self._initial_network(run.seed)
        descriptor = self.descriptor if getattr(self.options, "neighbours", 0) else None
        try:
            corpus = Corpus(self._mels(audio), self.network_input, run.checkpoints, descriptor)
            self.learn(corpus, run)
        except BaseException:
            self._network = None
            raise

    def learn(self, corpus: Corpus, run: TrainingRun) -> None:
        def objective(step: int, rng: Generator) -> LossTerms:
            return self.loss(corpus, corpus.batch(step, self.options.batch, run.seed), step, rng)

        bfloat16 = self.options.precision == "bfloat16"
        hardware = f"{self.device.type}, {'bfloat16' if bfloat16 else 'float32'}"
        log.info("Device: %s.", hardware)
        train(
            self.network,
            objective,
            [adamw(self.network.parameters(), weight_decay=0.01)],
            [learning_rate(step, self.options) for step in range(self.options.steps)],
            seeds=[run.seed, 1],
            checkpoint=run.checkpoints / "latest.pt",
            report=run.report,
            bfloat16=bfloat16,
        )
        self.identity = {"trained_with": hardware}

    def save(self, folder: Path) -> None:
        write_weights(self.network, folder / _WEIGHTS, self.identity)

    def load(self, folder: Path) -> None:
        network = self._initial_network(0)
        remedy = "They must fit the options in model.json. Restore the model, or train it again."
        self.identity = read_weights(network, folder / _WEIGHTS, remedy)
        self._network = network

    def global_code(self, song: Array) -> Tensor:
        """(frames, units) of means, encoded in stretches as long as in training."""
        stretches = torch.split(self._tensor(song), self.options.frames, dim=1)
        return torch.cat([self.network.encode_global(part).mean[0] for part in stretches])

    def _tensor(self, song: Array) -> Tensor:
        return torch.tensor(song, device=self.device)[None]

    def _initial_network(self, seed: int) -> nn.Module:
        with seeded(seed):
            return self.new_network().to(self.device).eval()

    def _mels(self, audio: Sequence[Array]) -> Iterator[Array]:
        with progress("Making spectrograms", len(audio)) as advance:
            for waveform in audio:
                yield log_mel(waveform, self.species)
                advance()


class Vae(_Learner):
    def new_network(self) -> nn.Module:
        return Autoencoder(self.species.n_mels, SIZES[self.options.size], local=False)

    def loss(self, corpus: Corpus, songs: Indices, step: int, rng: Generator) -> LossTerms:
        frames = self.options.frames
        crops = [random_crop(corpus.song(index), frames, Augmentation(), rng) for index in songs]
        return vae_terms(self.network, *padded(crops, self.device), self.options)

    def vector(self, song: Array) -> Tensor:
        code = self.global_code(song)
        return code.sum(dim=0) if self.options.pooling == "sum" else code.mean(dim=0)


class Drl(_Learner):
    def new_network(self) -> nn.Module:
        size, both = SIZES[self.options.size], self.options.encoders == "both"
        return Autoencoder(self.species.n_mels, size, local=True, frames=both)

    def loss(self, corpus: Corpus, songs: Indices, step: int, rng: Generator) -> LossTerms:
        batch = drl_batch(corpus, songs, self.options, rng, self.device)
        return drl_terms(self.network, *batch, self.options, step)

    def learn(self, corpus: Corpus, run: TrainingRun) -> None:
        super().learn(corpus, run)
        sample = np.random.default_rng(run.seed).permutation(len(corpus))[:_SONGS_FOR_UNITS]
        with torch.no_grad():
            codes = Posterior.joined(self.local_code(corpus.song(index)) for index in sample)
            self.network.information.copy_(unit_information(codes))

    def local_code(self, song: Array) -> Posterior:
        """The song is seen whole and in order, tiled if it is shorter than in training."""
        whole = self._tensor(tiled(song, self.options.local_frames))
        code: Posterior = self.network.encode_local(whole)
        return code

    def vector(self, song: Array) -> Tensor:
        return self.local_code(song).mean[0]

    def embed(self, waveforms: Sequence[Array]) -> Array:
        vectors = super().embed(waveforms)
        if not isinstance(self.options, CompactOptions):
            return vectors
        return vectors[:, informative_units(self.network.information, self.options.units)]

    def redraw(self, song: Array, vector: Array) -> Array:
        """The song's global code, decoded with any local vector."""
        stretches = torch.split(self.global_code(song)[None], self.options.frames, dim=1)
        decoded = [self.network.decode(part, self._tensor(vector))[0] for part in stretches]
        return torch.cat(decoded).cpu().numpy()


class AdaptedDrl(Drl):
    """`size=base`: it starts from the first `drl-base`. Spectrograms are its songs transposed."""

    def __init__(self, context: Context) -> None:
        super().__init__(replace(context, species=replace(context.species, n_mels=BANDS)))

    def new_network(self) -> nn.Module:
        network = BaseAutoencoder(self.options.encoders)
        network.information = nn.Buffer(torch.zeros(UNITS))
        return network

    def network_input(self, mel: Array) -> Array:
        return np.ascontiguousarray(levels_of(mel).T)

    @torch.inference_mode()
    def descriptor(self, mel: Array) -> Array:
        return functional.normalize(self.vector(mel.T), dim=0).cpu().numpy()

    def loss(self, corpus: Corpus, songs: Indices, step: int, rng: Generator) -> LossTerms:
        sounds = rerecorded_pairs(corpus, songs, self.options.neighbours, rng)
        return base_terms(self.network, sounds)

    def local_code(self, song: Array) -> Posterior:
        code: Posterior = self.network.local_code(song.T)
        return code

    def global_code(self, song: Array) -> Tensor:
        code: Tensor = self.network.global_code(song.T)
        return code

    def redraw(self, song: Array, vector: Array) -> Array:
        levels: Array = self.network.redraw(song.T, self._tensor(vector)).T.cpu().numpy()
        return levels


def drl(context: Context) -> Drl:
    return (AdaptedDrl if context.options.size == "base" else Drl)(context)
