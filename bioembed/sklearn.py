"""Any embedder as a scikit-learn transformer. `EmbeddingTransformer` is public API."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bioembed._util.arrays import Array
from bioembed._util.files import digest
from bioembed.core.devices import check_device
from bioembed.core.embedder import EmbedderSpec, Learner
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.core.species_file import as_species
from bioembed.data.audio import Waveforms, resample
from bioembed.data.clips import Clip, Dataset, Skipped
from bioembed.data.load import load_data
from bioembed.data.splits import check_seed
from bioembed.embedding.compute import compute_vectors
from bioembed.embedding.work import checked_rows
from bioembed.errors import InputError, as_ours
from bioembed.models.model import Model, build_model
from bioembed.models.request import single_request
from bioembed.models.run import Run
from bioembed.models.stored import load_trained, model_folder

__all__ = ["EmbeddingTransformer"]

_Sounds = Dataset | list[Array]

_WAVEFORMS_AT_ONCE = 16


class EmbeddingTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns sounds into one float32 row each.

    `X` holds audio files' paths, `Clip`s, or mono waveforms of any lengths at `sample_rate` Hz.
    `fit` trains a learner on `X`, never on `y`, unless `options` holds `weights`.
    """

    def __init__(
        self,
        embedder: str | EmbedderSpec = "lagcov",
        *,
        species: str | Species = "generic",
        sample_rate: int | None = None,
        options: Mapping[str, object] | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.embedder = embedder
        self.species = species
        self.sample_rate = sample_rate
        self.options = options
        self.seed = seed
        self.device = device

    def fit(self, X: Any, y: object = None) -> Self:
        check_seed(self.seed)
        check_device(self.device)
        self.__dict__.pop("n_features_out_", None)  # a fit that fails leaves it unfitted
        self._request = single_request(self.embedder, self.options)
        sounds = self._read(X, self.species)
        if isinstance(sounds, Dataset):
            self.species_ = sounds.species
        else:
            self.species_ = as_species(self.species).adapted_to(self._rate())
        trains = self._request.spec.learns and self._request.weights is None
        self._learned = self._train(sounds) if trains else None
        self._model: Model | None = self._load()
        if self._model.candidates:
            raise InputError(
                f"These options leave {self._request.name} a choice. "
                f"Make it in `options`, as in {self._model.candidates[0]}."
            )
        first = (
            replace(sounds, items=sounds.items[:1]) if isinstance(sounds, Dataset) else sounds[:1]
        )
        self.n_features_out_ = self._embed(first).shape[1]
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self, "n_features_out_")
        return self._embed(self._read(X, self.species_))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self, "n_features_out_")
        return np.array([f"e{index}" for index in range(self.n_features_out_)], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_out_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # An embedder need not pickle, so it is built again from what it saved.
        return {**super().__getstate__(), "_model": None}

    def _rate(self) -> int:
        if self.sample_rate is None or self.sample_rate <= 0:
            raise InputError("X holds waveforms. Give their rate in Hz as sample_rate.")
        return self.sample_rate

    def _read(self, X: Any, species: str | Species) -> _Sounds:
        entries = _entries(X)
        if not all(isinstance(entry, str | os.PathLike | Clip) for entry in entries):
            return [_waveform(entry, index) for index, entry in enumerate(entries)]
        clips = [e if isinstance(e, Clip) else Clip(path=Path(e).expanduser()) for e in entries]
        data = load_data(clips, species=species)
        _refuse_skipped(data.skipped)
        return data

    def _train(self, sounds: _Sounds) -> dict[str, bytes]:
        """The files that the learner saves. Clips go in by digest, as X's order may tell labels."""
        learner = cast(Learner, build_model(self._request, self.species_, self.device).embedder)
        audio: Sequence[Array]
        if isinstance(sounds, Dataset):
            _refuse_skipped(compute_vectors([], sounds.items, Resources()).skipped)
            by_key = {item.audio.key: item.audio for item in sounds.items}
            audio = Waveforms([by_key[key] for key in sorted(by_key)], learner.sample_rate)
        else:
            by_hash = {hashlib.sha256(sound.tobytes()).digest(): sound for sound in sounds}
            audio = self._resampled([by_hash[key] for key in sorted(by_hash)], learner.sample_rate)
        with TemporaryDirectory() as work, TemporaryDirectory() as saved, ExitStack() as stack:
            learner.fit(audio, Run(self._request.name, self.seed, Path(work), stack))
            learner.save(Path(saved))
            files = (path for path in Path(saved).rglob("*") if path.is_file())
            return {path.relative_to(saved).as_posix(): path.read_bytes() for path in files}

    def _load(self) -> Model:
        request = self._request
        if request.weights is not None:
            return load_trained(request, model_folder(request.weights), self.species_, self.device)
        model = build_model(request, self.species_, self.device)
        if self._learned is None:
            return model
        with TemporaryDirectory() as saved:
            for name, content in self._learned.items():
                Path(saved, name).parent.mkdir(parents=True, exist_ok=True)
                Path(saved, name).write_bytes(content)
            cast(Learner, model.embedder).load(Path(saved))
        hashes = {name: hashlib.sha256(each).hexdigest() for name, each in self._learned.items()}
        return replace(model, training={"model": digest(hashes)})  # it keys the vectors' cache

    def _embed(self, sounds: _Sounds) -> Array:
        model = self._model = self._model or self._load()
        if isinstance(sounds, Dataset):
            computed = compute_vectors([model], sounds.items, Resources())
            _refuse_skipped(computed.skipped)
            if isinstance(vectors := computed.outcomes[model.request.name], Exception):
                raise as_ours(vectors, model.request.name) from vectors
            return vectors.rows
        rate, step = model.embedder.sample_rate, _WAVEFORMS_AT_ONCE
        batches = (sounds[start : start + step] for start in range(0, len(sounds), step))
        return np.vstack([checked_rows(model, self._resampled(batch, rate)) for batch in batches])

    def _resampled(self, waveforms: Sequence[Array], rate: int) -> list[Array]:
        """Copies, so that no embedder can change the caller's arrays."""
        return [resample(waveform, self._rate(), rate).copy() for waveform in waveforms]


def _entries(X: Any) -> list[Any]:
    if isinstance(X, str | os.PathLike | Clip):
        raise InputError("X is a single clip. Put it in a list.")
    table = np.asarray(X) if hasattr(X, "__array__") else X
    # One column of a table, as a ColumnTransformer hands it over.
    if isinstance(table, np.ndarray) and table.dtype.kind in "OU" and table.shape[1:] == (1,):
        table = table[:, 0]
    if not (entries := list(table)):
        raise InputError("X is empty. Give paths, clips or waveforms.")
    return entries


def _waveform(entry: Any, index: int) -> Array:
    samples = np.asarray(entry)
    if samples.ndim != 1 or samples.dtype.kind != "f" or not len(samples):
        raise InputError(
            f"X[{index}] has shape {samples.shape} and type {samples.dtype}. Give a list of paths, "
            "or of mono waveforms: one dimension each, with floats from -1 to 1."
        )
    if not np.isfinite(samples).all():
        raise InputError(f"X[{index}] has NaN or infinite samples. Leave it out.")
    return np.ascontiguousarray(samples, dtype=np.float32)


def _refuse_skipped(skipped: Sequence[Skipped]) -> None:
    if skipped:
        more = f" (nor are {len(skipped) - 1:,} more)" if len(skipped) > 1 else ""
        raise InputError(
            f"{skipped[0].id} is not usable{more}: {skipped[0].reason}. "
            "A transformer cannot skip a row, so leave it out of X and y."
        )
