"""Open an ONNX file, with the files beside it that hold its tensors."""

import logging
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from bioembed import BioembedError
from bioembed.plugin import file_digest
from bioembed.weights import Weights, runtime_threads

log = logging.getLogger("bioembed")

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# In the protobuf: a tensor's `external_data` entry with the key "location", up to the length of its
# value. The runtime does not tell which files it read, and the `onnx` package is large.
_LOCATION = re.compile(rb"\x6a..?\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])", re.DOTALL)


def open_session(weights: Weights, device: str) -> tuple[Any, dict[str, Any]]:
    """The session, and an identity that covers every file that was read."""
    onnxruntime = _runtime()
    beside = {name: weights.path.parent / name for name in sorted(_external_files(weights.content))}
    for path in (path for path in beside.values() if not path.is_file()):
        raise BioembedError(
            f"{weights.path} keeps its tensors in {path}, which is missing. Copy that file there."
        )
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = runtime_threads()
    settings.log_severity_level = 4  # it would print each error that it also raises
    start = partial(
        onnxruntime.InferenceSession, str(weights.path), settings, enable_fallback=False
    )
    try:
        session = _started(start, device, onnxruntime.get_available_providers())
    except Exception as error:  # the runtime's errors share no base
        raise weights.unusable(f"onnxruntime cannot load it ({cause_of(error)})") from error
    digests = {name: file_digest(path) for name, path in beside.items()}
    return session, {**weights.identity, **({"external_sha256": digests} if digests else {})}


def cause_of(error: Exception) -> str:
    """The runtime's message on one line, without its codes."""
    text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error))
    return " ".join(text.split()).rstrip(".")


def _runtime() -> Any:
    """Its official builds report their use to Microsoft, from the import on, unless told not to."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _external_files(content: bytes) -> set[str]:
    names = set()
    for match in _LOCATION.finditer(content):
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(match[1]))
        names.add(content[match.end() : match.end() + length].decode(errors="replace"))
    return names


def _started(start: Callable[..., Any], device: str, built_in: list[str]) -> Any:
    """onnxruntime-gpu lists CUDA also where there is no GPU, so only a try can tell."""
    kind, _, number = device.partition(":")
    if kind not in ("auto", "cuda") or _CUDA not in built_in:
        if kind == "cuda":
            log.warning("The model runs on the CPU. For CUDA, install onnxruntime-gpu instead.")
        return start([_CPU])
    try:
        # No TF32, since all devices share one cache of vectors.
        session = start([(_CUDA, {"device_id": int(number or 0), "use_tf32": 0}), _CPU])
        cause = "" if _CUDA in session.get_providers() else "its libraries do not load"
    except Exception as error:
        session, cause = start([_CPU]), cause_of(error)  # if this fails too, the file is at fault
    if cause:
        log.warning("The model runs on the CPU, since onnxruntime cannot use CUDA: %s.", cause)
    return session
