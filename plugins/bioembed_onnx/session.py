"""Open an ONNX file, with the files beside it that hold its tensors."""

import logging
import os
import re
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
    providers = _providers(device, onnxruntime.get_available_providers())
    try:
        session = onnxruntime.InferenceSession(
            str(weights.path), settings, providers, enable_fallback=False
        )
    except Exception as error:  # the runtime's errors share no base
        raise weights.unusable(f"onnxruntime cannot load it ({cause_of(error)})") from error
    digests = {name: file_digest(path) for name, path in beside.items()}
    return session, weights.identity | ({"external_sha256": digests} if digests else {})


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


def _providers(device: str, available: list[str]) -> list[Any]:
    kind, _, number = device.partition(":")
    if kind in ("auto", "cuda") and _CUDA in available:
        # No TF32, since all devices share one cache of vectors.
        return [(_CUDA, {"device_id": int(number or 0), "use_tf32": 0}), _CPU]
    if kind == "cuda":
        log.warning("ONNX models run on the CPU. For CUDA, install onnxruntime-gpu in its place.")
    return [_CPU]
