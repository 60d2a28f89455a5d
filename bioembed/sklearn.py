"""Any embedder as a scikit-learn transformer. `EmbeddingTransformer` is public API."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bioembed._util.arrays import Array
from bioembed.audio.files import resample
from bioembed.audio.waveforms import decoding_once
from bioembed.core.devices import check_device
from bioembed.core.embedder import EmbedderLike
from bioembed.core.resources import Resources
from bioembed.core.species import Species
from bioembed.core.species_file import as_species
from bioembed.embedding.batch import checked_rows
from bioembed.embedding.compute import compute_vectors
from bioembed.embedding.fit import Recipe, needs_training, trained_folder
from bioembed.embedding.model import Model
from bioembed.embedding.model_folder import existing_model, load_trained
from bioembed.embedding.request import single_request
from bioembed.embedding.training_set import TrainingSet, training_set
from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.screening import screen
from bioembed.tables.splits import check_seed
from bioembed.workflows.load_data import load_data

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
        embedder: EmbedderLike = "lagcov",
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
        self._learned = self._train(sounds) if needs_training(self._request) else None
        self._model: Model | None = self._load()
        if self._model.candidates:
            raise InputError(
                f"These options leave {self._request.name} a choice. "
                f"Make it in `options`, as in {self._model.candidates[0]}."
            )
        first = sounds.with_items(sounds.items[:1]) if isinstance(sounds, Dataset) else sounds[:1]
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
        """The files of the model, as `train` would write them."""
        with decoding_once():
            recipe = Recipe(request=self._request, clips=self._training_set(sounds), seed=self.seed)
            with trained_folder(recipe, self.device) as folder:
                files = (path for path in folder.rglob("*") if path.is_file())
                return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    def _training_set(self, sounds: _Sounds) -> TrainingSet:
        if isinstance(sounds, Dataset):
            _refuse_skipped(screen(sounds.items)[1])
            return training_set(sounds, sounds.items)
        by_key = {f"{hashlib.sha256(s.tobytes()).hexdigest()}@{self._rate()}": s for s in sounds}
        return TrainingSet(
            keys=sorted(by_key),
            waveforms=partial(self._resampled, [by_key[key] for key in sorted(by_key)]),
            species=self.species_,
            source="waveforms given in Python",
            individuals=[],
        )

    def _load(self) -> Model:
        if self._learned is None:
            return existing_model(self._request, self.species_, self.device)
        with TemporaryDirectory(ignore_cleanup_errors=True) as saved:
            for name, content in self._learned.items():
                Path(saved, name).parent.mkdir(parents=True, exist_ok=True)
                Path(saved, name).write_bytes(content)
            return load_trained(self._request, Path(saved), self.species_, self.device)

    def _embed(self, sounds: _Sounds) -> Array:
        model = self._model = self._model or self._load()
        if isinstance(sounds, Dataset):
            computed = compute_vectors([model], sounds.items, Resources())
            _refuse_skipped(computed.skipped)
            return computed.rows(model.request.name)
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
