"""Choose between float32 and bfloat16. No clock is read, so that every run chooses alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal

from bioembed.core.resources import Precision

if TYPE_CHECKING:
    import torch
    from numpy.typing import NDArray

Chosen = Literal["float32", "bfloat16"]

# Stricter than the 0.999 that is promised, since the probe is not the user's audio.
_LEAST_COSINE = 0.9995

# While a model loads: the choices that it is to repeat, and those that it has made.
_choices: ContextVar[tuple[Iterator[Chosen], list[Chosen]]] = ContextVar("choices")


def offers_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Emulated, it is slower than float32."""
    import torch

    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and bool(native())


def choose_precision(
    wanted: Precision,
    device: torch.device,
    probe: Callable[[bool], NDArray[Any]] | None = None,
) -> Chosen:
    """For a model that suits bfloat16: `auto` is that, if the device computes in it.

    A model that is unsure gives `probe`, which does a piece of typical work in bfloat16 or not.
    The two results must then agree.
    """
    if wanted != "auto":
        return wanted
    given, made = _choices.get((iter(()), []))
    if (chosen := next(given, None)) is None:
        suits = offers_bfloat16(device) and (probe is None or _agree(probe(False), probe(True)))
        chosen = "bfloat16" if suits else "float32"
    made.append(chosen)
    return chosen


@contextmanager
def precision_choices(given: Sequence[Chosen] = ()) -> Iterator[list[Chosen]]:
    """Collect what `choose_precision` makes of `auto`. It first repeats the choices `given`.

    That is how workers follow the machine that sent them a model. A model that is loaded as
    part of another shares the outer one's list.
    """
    token = _choices.set(_choices.get((iter(given), [])))
    try:
        yield _choices.get()[1]
    finally:
        _choices.reset(token)


def _agree(exact: NDArray[Any], rough: NDArray[Any]) -> bool:
    import numpy as np

    exact, rough = exact.ravel().astype(float), rough.ravel().astype(float)
    return bool(exact @ rough > _LEAST_COSINE * np.linalg.norm(exact) * np.linalg.norm(rough))
