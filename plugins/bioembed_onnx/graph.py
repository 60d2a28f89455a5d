"""Give a waveform to a graph in the shape that it declares, and read one output."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed_onnx.options import LENGTH, OnnxOptions
from bioembed_onnx.session import cause_of

Array = NDArray[np.float32]

_FLOATS = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8"}
_NUMBERS = {**_FLOATS, "tensor(int64)": "i8", "tensor(int32)": "i4", "tensor(bool)": "?"}
_FEWEST_SAMPLES = 400  # a fixed axis that is shorter holds a spectrogram's bands


class GraphMismatch(Exception):
    """The graph is not what the options say. `option` is the one that could put that right."""

    def __init__(self, cause: str, option: str = "", example: str = "") -> None:
        super().__init__(cause)
        self.option, self.example = option, example


class Graph:
    """`samples` is the length of waveform that it fixes, if it does."""

    def __init__(self, session: Any, options: OnnxOptions) -> None:
        self._session, fillings = session, options.fillings
        inputs = session.get_inputs()
        self._others = [
            (_chosen(inputs, name, "input", "other_inputs"), value)
            for name, value in fillings.items()
        ]
        rest = [each for each in inputs if all(each is not other for other, _ in self._others)]
        self._input = _chosen(rest, options.input, "input", "input")
        for unfilled in (each for each in rest if each is not self._input):
            example = f"{unfilled.name}=NUMBER or {unfilled.name}={LENGTH}"
            raise GraphMismatch(
                f"it also needs the input {_listed([unfilled])}", "other_inputs", example
            )
        for other in (each for each, _ in self._others if each.type not in _NUMBERS):
            raise GraphMismatch(
                f"its input '{other.name}' is a {other.type}, which cannot be filled"
            )
        self._output = _chosen(session.get_outputs(), options.output, "output", "output")
        if self._output.type not in _FLOATS:
            raise GraphMismatch(
                f"its output '{self._output.name}' is a {self._output.type}", "output"
            )
        self._shape, self._time = _layout(self._input)
        self.samples = self._shape[self._time]
        self.batch = (self._shape[0] or 1) if self._time else 1

    def run(self, waveform: Array) -> Array:
        """A batch of fixed size is filled with copies, so that no clip can colour another."""
        shape = [size or 1 for size in self._shape]
        shape[self._time] = len(waveform)
        laid = waveform.reshape(-1, *[1] * (len(shape) - 1 - self._time))
        feed = {self._input.name: np.broadcast_to(laid, shape).astype(_FLOATS[self._input.type])}
        for other, value in self._others:
            # An open axis is the batch if it comes first, and else time, as in a mask.
            sizes = [
                size or (len(waveform) if axis else self.batch)
                for axis, size in enumerate(_sizes(other))
            ]
            filling = len(waveform) if value is None else value
            feed[other.name] = np.full(sizes, filling, _NUMBERS[other.type])
        try:
            [output] = self._session.run([self._output.name], feed)
        except Exception as error:  # the runtime's errors share no base
            cause = f"it fails on {len(waveform):,} samples ({cause_of(error)})"
            raise GraphMismatch(cause, "window", "SECONDS") from error
        if not output.size:
            raise GraphMismatch(
                f"it gives nothing for {len(waveform):,} samples", "window", "SECONDS"
            )
        return np.asarray(output, dtype=np.float32)


def _chosen(among: Sequence[Any], wanted: str | None, kind: str, option: str) -> Any:
    by_name = {str(place): each for place, each in enumerate(among)}
    by_name |= {each.name: each for each in among}
    if wanted is None and len(among) == 1:
        return among[0]
    if wanted not in by_name:
        problem = f"no {kind} '{wanted}'" if wanted else f"{len(among)} {kind}s to choose from"
        raise GraphMismatch(f"it has {problem}. Its {kind}s are {_listed(among) or 'none'}", option)
    return by_name[wanted]


def _listed(tensors: Sequence[Any]) -> str:
    return ", ".join(
        f"'{each.name}' [{', '.join(str(size or '?') for size in _sizes(each))}]"
        for each in tensors
    )


def _sizes(tensor: Any) -> list[int | None]:
    return [size if isinstance(size, int) and size > 0 else None for size in tensor.shape or ()]


def _layout(tensor: Any) -> tuple[list[int | None], int]:
    """The input's shape and its axis of time. Beside that there may be a batch and one channel."""
    shape = _sizes(tensor) or [None, None]
    time = max((axis for axis, size in enumerate(shape) if size != 1), default=0)
    samples = shape[time]
    channels = [size for axis, size in enumerate(shape) if axis not in (0, time)]
    mono = channels in ([], [1]) or (channels == [None] and samples is None)
    if not mono or (samples or _FEWEST_SAMPLES) < _FEWEST_SAMPLES:
        raise GraphMismatch(
            f"its input {_listed([tensor])} is not a mono waveform, so the model must be exported "
            "together with its spectrogram"
        )
    if tensor.type not in _FLOATS:
        raise GraphMismatch(
            f"its input '{tensor.name}' is a {tensor.type}, and not samples as floats"
        )
    return shape, time
