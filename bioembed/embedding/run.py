"""The host's side of a training: the bar, the metrics log and the curves."""

import csv
import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

import numpy as np

from bioembed._util.arrays import Array
from bioembed._util.files import write_text
from bioembed._util.progress import Advance, progress
from bioembed._util.text import duration_text
from bioembed.audio.excerpt import Audio
from bioembed.audio.waveforms import Waveforms
from bioembed.core.devices import full_precision
from bioembed.core.embedder import TrainingRun
from bioembed.embedding.model import Model
from bioembed.errors import BioembedError

log = logging.getLogger("bioembed")

_TIMED_REPORTS = 4
_TOO_LONG_S = 12 * 3600
_CLIPS_AT_ONCE = 32

# Runs the named method of an untrained model over clips, on other machines.
Workers = Callable[[Model, str, Sequence[Audio]], Array]


class Run:
    """A `TrainingRun`. After a resume, its log holds each step once."""

    def __init__(
        self,
        name: str,
        seed: int,
        folder: Path,
        stack: ExitStack,
        cluster: tuple[Workers, Model] | None = None,
    ) -> None:
        self.seed = seed
        self.cluster = cluster
        self.checkpoints = folder / "checkpoints"
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        self.metrics = folder / "metrics.csv"
        self._name = name
        self._stack = stack
        self._outputs: tuple[TextIO, Advance, list[str]] | None = None
        self._step = 0
        self._first_reports: list[tuple[int, float]] = []

    def report(self, step: int, total: int, terms: Mapping[str, float]) -> None:
        if bad := [name for name, value in terms.items() if not math.isfinite(value)]:
            raise BioembedError(
                f"Training {self._name} diverged at step {step}: {', '.join(bad)} is not finite. "
                "Lower its learning rate or the weight of that term, and train again."
            )
        stream, advance, names = self._outputs or self._begin(step, total, list(terms))
        values = (f"{terms.get(name, math.nan):.6g}" for name in names)
        stream.write(",".join([str(step), *values]) + "\n")
        advance(step - self._step, " ".join(f"{name} {value:.3g}" for name, value in terms.items()))
        self._step = step
        if len(self._first_reports) < _TIMED_REPORTS:
            self._first_reports.append((step, time.monotonic()))
            if len(self._first_reports) == _TIMED_REPORTS and step < total:
                self._forecast(total)

    def _forecast(self, total: int) -> None:
        """The first step is not timed, because setting up makes it slow."""
        (first, started), *_, (last, now) = self._first_reports
        seconds = (now - started) / max(last - first, 1) * (total - last)
        message = f"Its {total - last:,} other steps will take about {duration_text(seconds)} here."
        if seconds > _TOO_LONG_S:
            log.warning("%s Ctrl-C stops it. Use a GPU, fewer steps or another preset.", message)
        else:
            log.info("%s", message)

    def _begin(self, step: int, total: int, names: list[str]) -> tuple[TextIO, Advance, list[str]]:
        earlier = self.metrics.read_text("utf-8").split("\n")[1:-1] if self.metrics.exists() else []
        kept = [line for line in earlier if 0 < _step_of(line) < step]
        write_text(self.metrics, "\n".join([",".join(["step", *names]), *kept, ""]))
        stream = self._stack.enter_context(self.metrics.open("a", encoding="utf-8", buffering=1))
        self._step = step - 1
        bar = progress(f"Training {self._name}", total, done=self._step)
        self._outputs = stream, self._stack.enter_context(bar), names
        return self._outputs


def rows_of_clips(
    method: Callable[[Sequence[Array]], Array], audio: Sequence[Array], run: TrainingRun | None
) -> Array:
    """For use in `fit`: a row for each clip, from a learner's method that works like `embed`.

    With a `run` under `--scheduler`, untrained copies of the learner do it on the workers.
    """
    if isinstance(run, Run) and run.cluster and isinstance(audio, Waveforms):
        workers, model = run.cluster
        if getattr(model.embedder, method.__name__, None) == method:
            return workers(model, method.__name__, audio.audios)
    batches = []
    with progress("Describing clips", len(audio)) as advance, full_precision():
        for start in range(0, len(audio), _CLIPS_AT_ONCE):
            batches.append(method(audio[start : start + _CLIPS_AT_ONCE]))
            advance(len(batches[-1]))
    return np.vstack(batches, dtype=np.float32)


def plot_curves(metrics: Path, picture: Path, title: str) -> None:
    """One panel for each term of a metrics log."""
    from matplotlib.figure import Figure

    with metrics.open(encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    if len(header) < 2 or not rows:
        return
    steps, *terms = np.array(rows, dtype=float).T
    columns = min(len(terms), 3)
    lines = math.ceil(len(terms) / columns)
    figure = Figure(figsize=(3.6 * columns, 2.6 * lines + 0.4), layout="constrained")
    figure.suptitle(title, parse_math=False)
    span = max(len(steps) // 40, 1)
    mean = np.ones(span) / span
    for index, (name, values) in enumerate(zip(header[1:], terms, strict=True)):
        axes = figure.add_subplot(lines, columns, index + 1, xlabel="step")
        axes.set_title(name, parse_math=False)
        axes.plot(steps, values, color="#0072B2", alpha=0.25, linewidth=0.6)
        axes.plot(*(np.convolve(x, mean, "valid") for x in (steps, values)), color="#0072B2")
    figure.savefig(picture, dpi=110)


def _step_of(line: str) -> int:
    first = line.partition(",")[0]
    return int(first) if first.isdecimal() else 0
