"""Cut a clip into what a graph takes, and turn each piece into frames of (time, size)."""

from collections.abc import Iterable, Iterator

import numpy as np

from bioembed.weights import covering_windows, probe_sound
from bioembed_onnx.graph import Array, Graph, GraphMismatch
from bioembed_onnx.options import OnnxOptions

_LONGEST_S = 20  # attention costs the square of the length
_SHORTEST_S = [0.025 * 2**doublings for doublings in range(10)]
_FAINT = 1e-5  # under the last bit of a 16-bit recording


class Encoder:
    """It tries the graph at once, so that what does not fit is known before any clip is read."""

    def __init__(self, graph: Graph, options: OnnxOptions, rate: int) -> None:
        self._graph, self._options, self._rate = graph, options, rate
        self._window = max(round(options.window * rate), 1) if options.window else graph.samples
        if graph.samples and graph.samples != self._window:
            seconds = f"{graph.samples / rate:g}"
            cause = f"it takes {graph.samples:,} samples, which is {seconds} s at {rate:,} Hz"
            raise GraphMismatch(f"{cause}, and not {options.window:g} s", "window", seconds)
        self._shortest = self._window or self._fewest_samples()
        # With no window, an odd length shows a graph that takes only some lengths.
        output = self._output(self._probe(self._window or max(rate, 2 * self._shortest) + 7))
        self._axis = self._axis_of(output)
        self.size: int = output.shape[self._axis]
        if not self._window:  # a wrong axis shows at another length
            self._frames(self._probe(self._shortest))

    def frames(self, waveform: Array) -> Iterator[Array]:
        return map(self._frames, self._pieces(waveform))

    def _pieces(self, waveform: Array) -> Iterable[Array]:
        lacking = max(0, self._shortest - len(waveform))
        before = lacking // 2 if self._options.pad == "both" else 0
        padded = np.pad(waveform, (before, lacking - before))
        if self._window:
            return covering_windows(padded, self._window)
        longest = max(_LONGEST_S * self._rate, 2 * self._shortest)
        return np.array_split(padded, -(-len(padded) // longest))

    def _frames(self, piece: Array) -> Array:
        output = self._output(piece)
        if output.shape[self._axis] != self.size:
            cause = f"axis {self._axis} of its output {output.shape} follows the clip's length"
            raise GraphMismatch(cause, "axis", "NUMBER")
        return np.moveaxis(output, self._axis, -1).reshape(-1, self.size)

    def _output(self, piece: Array) -> Array:
        """A graph that divides by the level, or takes its logarithm, cannot bear exact zeros."""
        piece = _normalised(piece, self._options)
        output = self._graph.run(piece)
        if not np.isfinite(output).all():
            noise = np.random.RandomState(0).normal(0, _FAINT, len(piece))
            output = self._graph.run((piece + noise).astype(np.float32))
        if not np.isfinite(output).all():
            raise GraphMismatch("it gives NaN or infinite values, and not for silence alone")
        return output

    def _axis_of(self, output: Array) -> int:
        """The axis that holds a vector. Time taken for it would be a silent fault."""
        axes = [axis for axis, size in enumerate(output.shape) if size > 1]
        if output.ndim > 1 and output.shape[0] == self._graph.batch > 1:
            axes.remove(0)
        if not axes:
            raise GraphMismatch("its output is a single number, and not a vector", "output")
        if (wanted := self._options.axis) is not None:
            if wanted not in axes and wanted + output.ndim not in axes:
                cause = f"its output {output.shape} has no vector on axis {wanted}"
                raise GraphMismatch(cause, "axis", "NUMBER")
            return wanted
        if len(axes) > 1 and not self._window:
            other = self._output(self._probe(self._shortest))
            axes = [axis for axis in axes if other.shape[axis] == output.shape[axis]]
        if len(axes) != 1:
            cause = f"it is not plain which axis of its output {output.shape} holds the vector"
            raise GraphMismatch(f"{cause}, counting from 0", "axis", "NUMBER")
        return axes[0]

    def _fewest_samples(self) -> int:
        """A graph does not declare how much its convolutions need."""
        *shorter, longest = (max(round(seconds * self._rate), 2) for seconds in _SHORTEST_S)
        for samples in shorter:
            try:
                self._output(self._probe(samples))
            except GraphMismatch:
                continue
            return samples
        return longest

    def _probe(self, samples: int) -> Array:
        return probe_sound(self._rate, samples / self._rate)


def _normalised(piece: Array, options: OnnxOptions) -> Array:
    if options.normalise == "none":
        return piece
    centred = piece - piece.mean(dtype=np.float64).astype(np.float32)
    if options.normalise == "peak":
        level = float(np.abs(centred).max()) / options.peak
    else:
        level = float(centred.std(dtype=np.float64))
    scaled: Array = centred / np.float32(level or 1)
    return scaled
