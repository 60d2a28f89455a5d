"""A plain Python function from waveforms to vectors, as an embedder."""

import inspect
import logging
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any

from bioembed._util.arrays import Array
from bioembed._util.limits import LEAST_SAMPLE_RATE, MOST_SAMPLE_RATE
from bioembed.core.embedder import Context, EmbedderSpec, EmbeddingFunction
from bioembed.errors import InputError

log = logging.getLogger("bioembed")

_RATE_NAMES = ("sample_rate", "sampling_rate", "samplerate", "sr", "rate", "fs")
_FORMS = "Write it as f(waveforms), f(waveforms, sample_rate) or f(waveforms, sample_rate=32000)."


def name_of(function: EmbeddingFunction) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def function_spec(function: EmbeddingFunction) -> EmbedderSpec:
    """The default of its parameter for the rate is the rate that it hears. Without one it hears
    the species' rate."""
    parameter = _rate_parameter(function)
    wanted: Any = (
        None if parameter is None or parameter.default is parameter.empty else parameter.default
    )
    if wanted is not None and not (
        isinstance(wanted, Real) and LEAST_SAMPLE_RATE <= float(wanted) <= MOST_SAMPLE_RATE
    ):
        raise InputError(
            f"The function {name_of(function)} asks for a sample rate of {wanted!r}. "
            "Give one in Hz, such as 32000."
        )
    return EmbedderSpec(load=partial(_FunctionEmbedder, function, parameter, float(wanted or 0)))


def is_function(spec: EmbedderSpec) -> bool:
    return isinstance(spec.load, partial) and spec.load.func is _FunctionEmbedder


class _FunctionEmbedder:
    def __init__(
        self,
        function: EmbeddingFunction,
        parameter: inspect.Parameter | None,
        wanted: float,
        context: Context,
    ) -> None:
        species = context.species
        self._function, self._parameter = function, parameter
        self._rate = round(wanted or species.sample_rate)
        # A fixed rate hears the species' time expansion, as every pretrained model does.
        self.sample_rate = species.rate_for(self._rate) if wanted else self._rate
        self.identity = {"function": name_of(function), "sample_rate": self._rate}
        if parameter is None:
            log.info("%s hears the clips at %s Hz.", name_of(function), f"{self._rate:,}")

    def embed(self, waveforms: Sequence[Array]) -> Any:
        if self._parameter is None:
            return self._function(waveforms)
        if self._parameter.kind is self._parameter.POSITIONAL_ONLY:
            return self._function(waveforms, self._rate)
        return self._function(waveforms, **{self._parameter.name: self._rate})


def _rate_parameter(function: EmbeddingFunction) -> inspect.Parameter | None:
    """The one that is named as a rate, or else a second one that has no default."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # compiled code need not tell
        return None
    others = [p for p in parameters[1:] if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    required = [p for p in others if p.default is p.empty]
    rate = next(iter([p for p in others if p.name in _RATE_NAMES] or required), None)
    if not parameters or any(each is not rate for each in required):
        raise InputError(f"The function {name_of(function)} takes other arguments. {_FORMS}")
    return rate
