"""Resolve `--device` for plugins that run on torch."""

from __future__ import annotations

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bioembed.errors import InputError

if TYPE_CHECKING:
    import torch


def check_device(name: str) -> None:
    """Refuse a device that is misspelt or absent. torch is imported for accelerators only."""
    if device_meant(name) not in ("auto", "cpu"):
        torch_device(name)


def check_device_name(name: str) -> None:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise InputError(f"Unknown device '{name}'. Choices: auto, cpu, cuda, cuda:N, mps.")


def device_meant(name: str) -> str:
    """`BIOEMBED_DEVICE` stands in for `auto`, where an accelerator is listed and does not work."""
    return (os.environ.get("BIOEMBED_DEVICE") or name) if name == "auto" else name


def torch_device(name: str) -> torch.device:
    """The named device; `auto` is CUDA, else MPS, else the CPU."""
    name = device_meant(name)
    check_device_name(name)
    import torch

    count = {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    if name == "auto":
        name = next(kind for kind in count if count[kind])
    device = torch.device(name)
    if (device.index or 0) >= count[device.type]:
        raise InputError(f"torch finds no device '{name}' on this machine. Use --device cpu.")
    return device


def accelerator(name: str) -> torch.device | None:
    """As `torch_device`, but None for the CPU. torch is imported only where a GPU may be."""
    name = device_meant(name)
    if name == "cpu" or (name == "auto" and not _has_gpu_driver()):
        return None
    device = torch_device(name)
    return None if device.type == "cpu" else device


def _has_gpu_driver() -> bool:
    """NVIDIA's, AMD's or Apple's."""
    apple = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    nvidia = shutil.which("nvidia-smi") or os.path.exists("/dev/nvidiactl")
    return bool(apple or nvidia or os.path.exists("/dev/kfd"))


@contextmanager
def full_precision() -> Iterator[None]:
    """Keep cuDNN from rounding float32 to TF32, since all devices share one cache of vectors."""
    loaded = sys.modules.get("torch")
    if loaded is None or not loaded.cuda.is_initialized():
        yield
        return
    before, loaded.backends.cudnn.allow_tf32 = loaded.backends.cudnn.allow_tf32, False
    try:
        yield
    finally:
        loaded.backends.cudnn.allow_tf32 = before
