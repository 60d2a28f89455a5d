"""Choose between float32 and bfloat16 by what the hardware offers and by measurement."""

from __future__ import annotations

import platform
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from bioembed.core.resources import Precision

if TYPE_CHECKING:
    import torch
    from numpy.typing import NDArray

_LEAST_GAIN = 1.25
# Stricter than the 0.999 that is promised, since the probe is not the user's audio.
_LEAST_COSINE = 0.9995
_TIMINGS = 2


def offers_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Emulated, it is slower than float32."""
    import torch

    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and bool(native())


def choose_precision(
    wanted: Precision, device: torch.device, probe: Callable[[bool], NDArray[Any]], key: object
) -> Literal["float32", "bfloat16"]:
    """`auto` is bfloat16 only if `probe(True)` is faster than `probe(False)` and agrees with it.

    `probe` does a piece of typical work, in bfloat16 or not. The answer is cached under `key`,
    which JSON must be able to hold, so that later runs agree with this one.
    """
    if wanted != "auto":
        return wanted
    if not offers_bfloat16(device):
        return "float32"
    import numpy as np
    import torch

    from bioembed._util.memo import remembered

    def measure() -> NDArray[Any]:
        (exact, exact_s), (rough, rough_s) = _timed(probe, False), _timed(probe, True)
        cosine = exact @ rough / max(float(np.linalg.norm(exact) * np.linalg.norm(rough)), 1e-30)
        return np.array([cosine >= _LEAST_COSINE and exact_s >= _LEAST_GAIN * rough_s])

    machine = platform.node(), str(device), torch.__version__
    return "bfloat16" if remembered(measure, key, machine, folder="precision")[0] else "float32"


def _timed(probe: Callable[[bool], NDArray[Any]], mixed: bool) -> tuple[NDArray[Any], float]:
    result, seconds = probe(mixed), []  # the first call sets up
    for _ in range(_TIMINGS):
        started = time.perf_counter()
        probe(mixed)
        seconds.append(time.perf_counter() - started)
    return result.ravel().astype(float), min(seconds)
