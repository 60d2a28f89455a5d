"""Choose between float32 and bfloat16. No clock is read, so that every run chooses alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from bioembed.core.resources import Precision

if TYPE_CHECKING:
    import torch
    from numpy.typing import NDArray

# Stricter than the 0.999 that is promised, since the probe is not the user's audio.
_LEAST_COSINE = 0.9995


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
    key: object = None,
) -> Literal["float32", "bfloat16"]:
    """For a model that suits bfloat16: `auto` is that, if the device computes in it.

    A model that is unsure gives `probe`, which does a piece of typical work in bfloat16 or not.
    The two results must then agree. `key` is accepted for older plugins, and is not used.
    """
    if wanted != "auto":
        return wanted
    suits = offers_bfloat16(device) and (probe is None or _agree(probe(False), probe(True)))
    return "bfloat16" if suits else "float32"


def _agree(exact: NDArray[Any], rough: NDArray[Any]) -> bool:
    import numpy as np

    exact, rough = exact.ravel().astype(float), rough.ravel().astype(float)
    return bool(exact @ rough > _LEAST_COSINE * np.linalg.norm(exact) * np.linalg.norm(rough))
