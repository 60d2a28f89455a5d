"""`drl` with `size=base`: it starts from `drl-base`, and adapts to the user's clips without labels.

A clip and one of its nearest neighbours stand in for two renditions of a type. Both are shifted and
stretched alike, which makes a new type of them, and each goes through a channel of its own.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bioembed import Context, TrainingRun
from bioembed.plugin import log_mel
from bioembed_drl.base.channel import Recording, record
from bioembed_drl.base.embedder import MOST_FRAMES, load_weights
from bioembed_drl.base.network import (
    STRIDE,
    UNITS,
    GlobalHalf,
    LocalEncoder,
    followed_by_silence,
    levels_of,
    step_mask,
)
from bioembed_drl.base.objective import terms_of
from bioembed_drl.base.scenes import BANDS, SCENES, scene
from bioembed_drl.corpus import Corpus, Indices
from bioembed_drl.embedders import Drl
from bioembed_drl.inputs import Array
from bioembed_drl.losses import Terms
from bioembed_drl.networks import Posterior
from bioembed_drl.views import Disguise, excerpt

_MOST_TRAINING_FRAMES = 128
_MOST_SHIFT = 4.0
_MOST_WARP = 0.12


class BaseAutoencoder(nn.ModuleDict):
    def __init__(self, *, both: bool) -> None:
        super().__init__({"local": LocalEncoder(), **({"global": GlobalHalf()} if both else {})})
        load_weights(dict(self))
        self.information = nn.Buffer(torch.zeros(UNITS))

    def train(self, mode: bool = True) -> Self:
        """The norms keep their statistics, since a batch of like lengths is no fair sample."""
        return super().train(False)


class AdaptedDrl(Drl):
    """Its songs are (frames, bands) levels, which `drl-base` takes for a spectrogram."""

    def __init__(self, context: Context) -> None:
        super().__init__(replace(context, species=replace(context.species, n_mels=BANDS)))

    def new_network(self) -> BaseAutoencoder:
        return BaseAutoencoder(both=self.options.encoders == "both")

    def song(self, waveform: Array) -> Array:
        return np.ascontiguousarray(levels_of(log_mel(waveform, self.species)).T)

    def corpus(self, audio: Sequence[Array], run: TrainingRun) -> Corpus:
        self._network = self._initial_network(run.seed).eval()

        def descriptor(mel: Array) -> Array:
            with torch.inference_mode():
                return functional.normalize(self.vector(mel.T), dim=0).cpu().numpy()

        songs = self._mels(audio)
        return Corpus(songs, lambda mel: levels_of(mel).T, Path(run.checkpoints), descriptor)

    def terms(self, corpus: Corpus, songs: Indices, step: int, rng: np.random.Generator) -> Terms:
        count = self.options.neighbours
        nearest = corpus.neighbours(songs, count) if count else songs[:, None]
        pairs = []
        for index, others in zip(songs, nearest, strict=True):
            shift, warp = rng.uniform(-1, 1, 2)
            disguise = Disguise(shift=_MOST_SHIFT * shift, tempo=float(np.exp(_MOST_WARP * warp)))
            both = index, rng.choice(others)
            pairs.append([_heard(corpus.song(each), disguise, rng) for each in both])
        heard = [recording for side in zip(*pairs, strict=True) for recording in side]
        frames = max(each.mel.shape[1] for each in heard)
        other = self.network["global"] if self.options.encoders == "both" else None
        return terms_of(heard, frames + -frames % STRIDE, self.network["local"], other)

    def local(self, songs: Sequence[Array]) -> Posterior:
        each = []
        for song in songs:
            pieces = np.array_split(song, -(-len(song) // MOST_FRAMES))
            codes = [self.network["local"](*followed_by_silence(p.T, self.device)) for p in pieces]
            each.append([torch.cat(part).mean(dim=0) for part in zip(*codes, strict=True)])
        return Posterior(*(torch.stack(parts) for parts in zip(*each, strict=True)))

    def timing(self, song: Array) -> Tensor:
        """(steps, units), with a step for every four frames."""
        views, frames = followed_by_silence(song.T, self.device)
        code: Tensor = self.network["global"].encode(views, step_mask(frames, views)).mean[0]
        return code

    def redraw(self, song: Array, vector: Array) -> Array:
        mask = step_mask(*followed_by_silence(song.T, self.device)[::-1])
        drawn = self.network["global"].decode(self.timing(song)[None], self._tensor(vector), mask)
        # The decoder draws the top 35 dB, at half the scale of the levels.
        levels: Array = 2 * drawn[0].T[: len(song)].cpu().numpy() + 2
        return levels


def _heard(song: Array, disguise: Disguise, rng: np.random.Generator) -> Recording:
    power = np.exp(2 * excerpt(song, _MOST_TRAINING_FRAMES, disguise, rng).T)
    place = scene(int(rng.integers(SCENES // 8)))
    return record(power, (), place, power.shape[1], rng.random() < 0.3, rng)
