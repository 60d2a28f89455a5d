"""The embedder, and how each of the four is loaded."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bioembed import BioembedError, Context, InputError, Readiness, UnavailableError
from bioembed.weights import Weights, WeightsIdentity, check_hash, pooled
from bioembed_onnx import published
from bioembed_onnx.encoder import Encoder
from bioembed_onnx.graph import Array, Graph, GraphMismatch
from bioembed_onnx.options import OnnxOptions
from bioembed_onnx.session import open_session

_MOST_BYTES = 2 << 30  # protobuf's limit; a larger model keeps its tensors in other files


class Onnx:
    """`size` is given for a published model. What does not fit is then the file's fault."""

    def __init__(
        self, context: Context, weights: Weights, options: OnnxOptions, size: int | None = None
    ) -> None:
        if options.rate is None:
            raise InputError(
                f"{weights.path} does not say its sample rate. Pass --set onnx.rate=HZ, with the "
                "rate that the model was trained at."
            )
        self.sample_rate = context.species.rate_for(options.rate)
        session, self.identity = open_session(weights, context.device)
        self._weights = replace(weights, content=b"")
        self._pooling, self._own = options.pooling, size is None
        with self._explained():
            self._encoder = Encoder(Graph(session, options), options, options.rate)
        if size and self._encoder.size != size:
            raise weights.unusable(f"its vectors have {self._encoder.size:,} numbers, not {size:,}")

    def embed(self, waveforms: Sequence[Array]) -> Array:
        pieces = (
            (clip, frames)
            for clip, waveform in enumerate(waveforms)
            for frames in self._encoder.frames(waveform)
        )
        with self._explained():
            return pooled(pieces, self._pooling)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except GraphMismatch as mismatch:
            if not (self._own and mismatch.option):
                raise self._weights.unusable(str(mismatch)) from mismatch
            raise InputError(
                f"{self._weights.path} does not fit the options of onnx: {mismatch}. "
                f"Pass --set onnx.{mismatch.option}={mismatch.example or 'NAME'}."
            ) from mismatch


def own(context: Context) -> Onnx:
    options: OnnxOptions = context.options
    _require(published.own_readiness(options))
    path = Path(options.weights or "").expanduser()
    try:
        with path.open("rb") as stream:
            content = stream.read(min(path.stat().st_size, _MOST_BYTES))
    except OSError as error:
        raise BioembedError(f"Cannot read {path}: {error.strerror}. Give another file.") from error
    check_hash(content, options.hash, path)
    identity = WeightsIdentity(sha256=hashlib.sha256(content).hexdigest(), source=str(path))
    return Onnx(context, Weights(path=path, content=content, identity=identity), options)


def perch(context: Context) -> Onnx:
    return _published(context, published.PERCH)


def birdnet3(context: Context) -> Onnx:
    return _published(context, published.BIRDNET3)


def aves(context: Context) -> Onnx:
    return _published(context, published.aves(context.options))


def _published(context: Context, model: published.PublishedModel) -> Onnx:
    _require(model.readiness(context.options))
    settings = replace(model.settings, pooling=context.options.pooling)
    weights = model.file.fetch(context.options)
    if model.note:
        weights.identity.setdefault("note", model.note)
    return Onnx(context, weights, settings, model.size)


def _require(readiness: Readiness) -> None:
    if readiness.state == "unavailable":
        raise UnavailableError(readiness.detail)
