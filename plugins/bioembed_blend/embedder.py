"""The learner: it runs the parts on one spectrogram, and fits or applies their mixture."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from safetensors import SafetensorError

from bioembed import BioembedError, Context, InputError, Learner, TrainingRun, load_embedder
from bioembed.plugin import log_mel, rows_of_clips, side_by_side
from bioembed_blend import BlendOptions, other_embedders
from bioembed_blend.descriptors import DESCRIPTORS
from bioembed_blend.mixture import PART_OF_CODE, Mixture, load_mixture
from bioembed_drl.base.codes import unit
from bioembed_drl.base.embedder import DrlBase
from bioembed_drl.options import BaseOptions
from bioembed_spectral.baselines import Array

_FILE = "blend.safetensors"
_MOST_CLIPS_FITTED = 8000

# The clips of the latest fit are usually embedded next, by another instance. Their built-in parts
# wait here until then, by the digest of the settings and the sound.
_just_described: dict[bytes, dict[str, Array]] = {}


class _Heard(NamedTuple):
    """A clip's built-in parts so far. It has a `mel` if the network is still to hear it."""

    key: bytes
    vectors: dict[str, Array]
    mel: Array | None = None


class Blend:
    def __init__(self, context: Context) -> None:
        options: BlendOptions = context.options
        self.sample_rate = context.species.sample_rate
        self._weights = options.weights_by_part
        self._base = DrlBase(replace(context, options=BaseOptions(model=options.model)))
        self._descriptors = {n: DESCRIPTORS[n] for n in self._weights if n in DESCRIPTORS}
        self._names = {*self._weights}
        if "drl-base" in self._weights and self._base.has_global_code:
            self._names.update(PART_OF_CODE.values())
        self._settings = repr((self._base.species, options)).encode()
        self._others = {
            name: load_embedder(
                name,
                species=context.species,
                options=options.options_by_part.get(name),
                device=context.device,
            )
            for name in other_embedders(options)
        }
        self._learners = {
            name: other
            for name, other in self._others.items()
            if isinstance(other, Learner) and "weights" not in options.options_by_part.get(name, {})
        }
        self._mixture: Mixture | None = None

    @property
    def identity(self) -> dict[str, object]:
        others = {name: getattr(other, "identity", None) for name, other in self._others.items()}
        return {"parts": {"drl-base": self._base.identity, **others}}

    def fit(self, audio: Sequence[Array], run: TrainingRun) -> None:
        for name, learner in self._learners.items():
            learner.fit(_AtRate(audio, self.sample_rate, learner.sample_rate), _PartRun(run, name))
        _just_described.clear()
        widths = {name: row.size for name, row in self._parts(audio[:1], keep=False).items()}
        # A cluster's workers lack what the parts have just learnt.
        sharing = None if self._learners else run
        rows = rows_of_clips(self.joined_parts, audio[:_MOST_CLIPS_FITTED], sharing)
        blocks = np.hsplit(rows, np.cumsum([*widths.values()])[:-1])
        self._mixture = Mixture.fit(dict(zip(widths, blocks, strict=True)), self._weights)

    def joined_parts(self, waveforms: Sequence[Array]) -> Array:
        if len(_just_described) >= _MOST_CLIPS_FITTED:  # on a worker, no `fit` clears them
            _just_described.clear()
        return np.hstack([*self._parts(waveforms, keep=True).values()])

    def embed(self, waveforms: Sequence[Array]) -> Array:
        # The products are tiny, and BLAS's own threads would only wait for each other.
        (vectors,) = side_by_side(self._fitted(), [self._parts(waveforms, keep=False)], None)
        return vectors

    def save(self, folder: Path) -> None:
        self._fitted().save(folder / _FILE)
        for name, learner in self._learners.items():
            (folder / name).mkdir()
            learner.save(folder / name)

    def load(self, folder: Path) -> None:
        try:
            self._mixture = load_mixture(folder / _FILE, self._weights, self._names)
        except (OSError, KeyError, SafetensorError) as error:
            raise InputError(
                f"{folder / _FILE} does not fit the options in its model.json ({error}). "
                "Restore the model, or fit it again."
            ) from error
        for name, learner in self._learners.items():
            learner.load(folder / name)

    def _fitted(self) -> Mixture:
        if self._mixture is None:
            raise BioembedError("This blend is not fitted. Fit it, or give it the option weights.")
        return self._mixture

    def _parts(self, waveforms: Sequence[Array], *, keep: bool) -> dict[str, Array]:
        heard = list(side_by_side(lambda n: self._heard(waveforms[n]), range(len(waveforms)), None))
        new = [each for each in heard if each.mel is not None]
        if new and "drl-base" in self._weights:
            for code, rows in self._base.codes([e.mel for e in new if e.mel is not None]).items():
                for each, row in zip(new, rows, strict=True):
                    each.vectors[PART_OF_CODE[code]] = row
        if keep:
            _just_described.update((each.key, each.vectors) for each in heard)
        parts = {
            name: np.stack([each.vectors[name] for each in heard]) for name in heard[0].vectors
        }
        for name, other in self._others.items():
            at_rate = list(_AtRate(waveforms, self.sample_rate, other.sample_rate))
            parts[name] = np.asarray(other.embed(at_rate), dtype=np.float32)
        return {name: unit(rows) for name, rows in parts.items()}

    def _heard(self, waveform: Array) -> _Heard:
        digest = hashlib.sha256(self._settings)
        digest.update(np.ascontiguousarray(waveform).data)
        if (vectors := _just_described.pop(key := digest.digest(), None)) is not None:
            return _Heard(key, vectors)
        mel = log_mel(waveform, self._base.species)
        return _Heard(key, {name: of(mel) for name, of in self._descriptors.items()}, mel)


class _AtRate(Sequence[Array]):
    """Copies of waveforms at another rate, made on access."""

    def __init__(self, waveforms: Sequence[Array], rate: int, wanted: int) -> None:
        self._waveforms, self._rates = waveforms, (rate, wanted)

    def __len__(self) -> int:
        return len(self._waveforms)

    def __getitem__(self, index: int | slice) -> "Array | _AtRate":  # type: ignore[override]
        if isinstance(index, slice):
            return _AtRate(self._waveforms[index], *self._rates)
        waveform = self._waveforms[index]
        resampled: Array = soxr.resample(waveform, *self._rates)
        return resampled if len(resampled) else waveform[:1].copy()


class _PartRun:
    """A part's share of the training: its own checkpoints, and no place in the log."""

    def __init__(self, run: TrainingRun, name: str) -> None:
        self.seed, self.checkpoints = run.seed, run.checkpoints / name
        self.checkpoints.mkdir(exist_ok=True)

    def report(self, step: int, total: int, terms: object) -> None:
        pass
