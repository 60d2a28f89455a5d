"""Run BirdNET on windows of 3 s and read the layer before its classifier."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed import Context, UnavailableError
from bioembed.weights import covering_windows, pooled, runtime_threads
from bioembed_birdnet import OFFICIAL, BirdnetOptions, readiness

Array = NDArray[np.float32]

_RATE = 48_000
_WINDOW = 3 * _RATE
_EMBEDDING = b"GLOBAL_AVG_POOL/Mean"
_SIZE = 1024


class Birdnet:
    """It runs on the CPU, whatever the device."""

    def __init__(self, context: Context) -> None:
        self._options: BirdnetOptions = context.options
        if (found := readiness(self._options)).state == "unavailable":
            raise UnavailableError(found.detail)
        from ai_edge_litert.interpreter import Interpreter

        weights = OFFICIAL.fetch(self._options)
        self.sample_rate = context.species.rate_for(_RATE)
        self.identity = weights.identity
        try:
            model = _with_embedding_as_output(weights.content)
            self._interpreter = Interpreter(model_content=model, num_threads=runtime_threads())
            self._interpreter.allocate_tensors()
            self._input = _index(self._interpreter.get_input_details(), _WINDOW, "input")
            self._output = _index(self._interpreter.get_output_details(), _SIZE, "embedding")
        except (ValueError, RuntimeError) as error:
            raise weights.unusable(str(error).strip()) from error

    def embed(self, waveforms: Sequence[Array]) -> Array:
        pieces = (
            (clip, self._run(window))
            for clip, waveform in enumerate(waveforms)
            for window in covering_windows(waveform, _WINDOW)
        )
        return pooled(pieces, self._options.pooling)

    def _run(self, window: Array) -> Array:
        self._interpreter.set_tensor(self._input, window[None].astype(np.float32))
        self._interpreter.invoke()
        return np.asarray(self._interpreter.get_tensor(self._output))


def _with_embedding_as_output(content: bytes) -> bytes:
    """The model with its output moved from the logits to the embedding.

    The runtime's own way to read an inner tensor keeps all of them, and loses its fast kernels.
    """
    from ai_edge_litert.schema_py_generated import Model

    if content[4:8] != b"TFL3":
        raise ValueError("it is neither a .tflite model nor the zip that BirdNET's makers publish")
    edited = bytearray(content)
    try:
        graph = Model.GetRootAs(edited).Subgraphs(0)
        names = [graph.Tensors(index).Name() or b"" for index in range(graph.TensorsLength())]
        found = [index for index, name in enumerate(names) if name.endswith(_EMBEDDING)]
        if len(found) != 1:
            raise ValueError(f"it is not BirdNET 2.4, which has one tensor {_EMBEDDING.decode()}")
        graph.OutputsAsNumpy()[0] = found[0]
    except (struct.error, TypeError, AttributeError, IndexError) as error:
        raise ValueError("the model is damaged") from error
    return bytes(edited)


def _index(tensors: Sequence[dict[str, Any]], size: int, role: str) -> int:
    if not tensors or list(tensors[0]["shape"]) != [1, size] or tensors[0]["dtype"] != np.float32:
        raise ValueError(f"its {role} is not {size:,} float32 numbers, as that of BirdNET 2.4 is")
    return int(tensors[0]["index"])
