"""The learner: it runs the parts on one spectrogram, and fits or applies their mixture."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr
from safetensors import SafetensorError
from threadpoolctl import ThreadpoolController

from bioembed import BioembedError, Context, InputError, Learner, TrainingRun, load_embedder
from bioembed.plugin import log_mel, rows_of_clips, side_by_side
from bioembed_blend import BlendOptions, descriptors, other_embedders
from bioembed_blend.mixture import Mixture, load_mixture, unit
from bioembed_drl.base.embedder import DrlBase
from bioembed_spectral.baselines import Array

_FILE = "blend.safetensors"
_MOST_CLIPS_FITTED = 8000

# The clips of the latest fit are usually embedded next, by another instance. Their built-in parts
# wait here until then, by the digest of the profile, the parts and the sound.
_just_described: dict[bytes, dict[str, Array]] = {}


class Blend:
    def __init__(self, context: Context) -> None:
        options: BlendOptions = context.options
        self.sample_rate = context.species.sample_rate
        self._weights = options.weights_by_part
        self._base = DrlBase(replace(context, options=None))
        known: dict[str, Callable[[Array], Array]] = {
            "drl-base": self._base.describe,
            "lagcov": descriptors.lagcov,
            "picture": descriptors.picture,
            "modulation": descriptors.modulation,
        }
        self._built_in = {name: known[name] for name in self._weights if name in known}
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
        self._threads = ThreadpoolController()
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
        mixture = self._fitted()
        with self._threads.limit(limits=1, user_api="blas"):
            return mixture(self._parts(waveforms, keep=False))

    def save(self, folder: Path) -> None:
        self._fitted().save(folder / _FILE)
        for name, learner in self._learners.items():
            (folder / name).mkdir()
            learner.save(folder / name)

    def load(self, folder: Path) -> None:
        try:
            self._mixture = load_mixture(folder / _FILE, self._weights)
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
        def built_in_vectors(place: int) -> dict[str, Array]:
            waveform = waveforms[place]
            setting = repr((self._base.species, [*self._built_in])).encode()
            key = hashlib.sha256(setting + waveform.tobytes()).digest()
            if (vectors := _just_described.pop(key, None)) is None:
                mel = log_mel(waveform, self._base.species)
                vectors = {name: describe(mel) for name, describe in self._built_in.items()}
            if keep:
                _just_described[key] = vectors
            return vectors

        # The products are tiny, and BLAS's own threads would only wait for each other.
        with self._threads.limit(limits=1, user_api="blas"):
            each = list(side_by_side(built_in_vectors, range(len(waveforms)), self._base.device))
        parts = {name: np.stack([vectors[name] for vectors in each]) for name in self._built_in}
        for name, other in self._others.items():
            heard = list(_AtRate(waveforms, self.sample_rate, other.sample_rate))
            parts[name] = np.asarray(other.embed(heard), dtype=np.float32)
        return {name: unit(rows) for name, rows in parts.items()}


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
