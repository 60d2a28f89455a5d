"""The checks of an embedder. Each raises a `Fault` that says what is wrong and what to do."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed.core.embedder import Learner
from bioembed.core.options import build_options, options_as_dict
from bioembed.errors import describe_error
from bioembed.workflows.conformance.subject import Subject

# Rounding may move a vector by this share of its length, and another batch, which may take
# other kernels, by this share of the distance between different clips as well.
_ROUNDING = 1e-5
_OTHER_KERNELS = 1e-3
_HOST_FILES = {"model.json", "clips.txt", "metrics.csv", "curves.png"}


class Fault(Exception):
    """The plugin breaks a promise."""


class NotApplicable(Exception):
    """The reason for skipping a check."""


def options(subject: Subject) -> None:
    spec = subject.spec
    if spec.options is not None and not is_dataclass(spec.options):
        raise Fault("Its options are not a dataclass. Make them one, with a default for each.")
    try:
        defaults = options_as_dict(build_options("embedder", spec, {}))
        build_options("embedder", spec, defaults)  # as `--set` and a saved model would give them
        for preset in spec.presets:
            build_options("embedder", spec, {str(spec.roles.preset): preset})
    except Exception as error:
        raise Fault(f"Its defaults or presets do not build: {describe_error(error)}") from error
    if unknown := sorted(set(spec.readout_options) - set(defaults)):
        raise Fault(f"readout_options names {', '.join(unknown)}, which its options lack.")


def loading(subject: Subject) -> None:
    embedder = subject.model.embedder
    try:
        json.dumps(getattr(embedder, "identity", None), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise Fault(f"Its identity cannot go into results ({error}). Use JSON's types.") from error


def training(subject: Subject) -> None:
    _require_training(subject)
    _ = subject.embedder


def shape(subject: Subject) -> None:
    rows = subject.rows
    if rows.ndim != 2 or len(rows) != len(subject.clips) or rows.shape[1] == 0:
        raise Fault(
            f"{len(subject.clips)} clips gave an array of shape {rows.shape}. "
            "Return one row for each clip."
        )
    if rows.dtype.kind not in "fiub":
        raise Fault(f"The rows hold {rows.dtype}. Return real numbers.")
    if rows.shape[1] % max(len(subject.model.candidates), 1):
        raise Fault(f"{rows.shape[1]} dimensions do not divide into its candidates' equal blocks.")
    _rows_of(subject, subject.clips[:1], "A single clip")


def finiteness(subject: Subject) -> None:
    _require_finite(subject.rows, "Ordinary clips")
    clipped = np.clip(subject.clips[0] * 100, -1, 1)
    faint = subject.clips[0] * np.float32(1e-5)
    for what, clip in (("A clip at full scale", clipped), ("A very faint clip", faint)):
        _require_finite(_rows_of(subject, [clip], what), what)


def sensitivity(subject: Subject) -> None:
    if (subject.rows == subject.rows[0]).all():
        raise Fault("Different clips all gave the same vector. Compute it from the waveform.")


def determinism(subject: Subject) -> None:
    remedy = "Seed or remove what is random, such as dropout, and keep no state between calls."
    _require_same(subject, subject.embed(subject.clips), "A second call", remedy)
    if not subject.spec.learns:
        again = subject.embed(subject.clips, subject.rebuilt())
        _require_same(subject, again, "A second instance", remedy)


def order_independence(subject: Subject) -> None:
    rotated = subject.embed([*subject.clips[1:], subject.clips[0]])
    remedy = "Return the rows in the order of the clips, and let no position matter."
    _require_same(subject, np.roll(rotated, 1, axis=0), "Another order", remedy, _OTHER_KERNELS)


def batch_independence(subject: Subject) -> None:
    alone = np.vstack([_rows_of(subject, [clip], "A single clip") for clip in subject.clips])
    remedy = "Mask any padding, and take no statistics across a batch."
    _require_same(subject, alone, "Embedding each clip alone", remedy, _OTHER_KERNELS)


def short_clips(subject: Subject) -> None:
    sound = subject.clips[1][len(subject.clips[1]) // 7 :]
    twenty_ms = max(subject.embedder.sample_rate // 50, 1)
    for what, samples in (("A clip of 20 ms", twenty_ms), ("A clip of one sample", 1)):
        _require_finite(_rows_of(subject, [sound[:samples]], what), what)


def silence(subject: Subject) -> None:
    zeros = np.zeros_like(subject.clips[0])
    gap = np.concatenate([subject.clips[2], zeros])
    for what, clip in (("Silence", zeros), ("A clip that ends in silence", gap)):
        _require_finite(_rows_of(subject, [clip], what), what)


def unmodified_input(subject: Subject) -> None:
    given = [clip.copy() for clip in subject.clips]
    subject.embedder.embed(given)
    if len(given) != len(subject.clips) or not all(map(np.array_equal, given, subject.clips)):
        raise Fault("embed changed the waveforms or the list that it was given. Work on copies.")


def save_and_load(subject: Subject) -> None:
    if not subject.spec.learns:
        raise NotApplicable("it does not learn")
    restored = cast(Learner, subject.rebuilt())
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        folder = Path(home, "saved")
        folder.mkdir()
        cast(Learner, subject.embedder).save(folder)
        if taken := sorted(_HOST_FILES & {path.name for path in folder.iterdir()}):
            raise Fault(f"save wrote {', '.join(taken)}, which bioembed overwrites. Rename it.")
        restored.load(folder.rename(Path(home, "moved")))
    remedy = "Save all that fit changes, and read all of it in load."
    _require_same(subject, subject.embed(subject.clips, restored), "Saving and loading", remedy)


def repeatable_training(subject: Subject) -> None:
    _require_training(subject)
    if subject.device != "cpu":
        raise NotApplicable("training need only repeat on the CPU")
    again = subject.embed(subject.clips, subject.fitted(subject.rebuilt()))
    remedy = "Draw all that is random, the first weights too, from run.seed."
    _require_same(subject, again, "Training again with the same seed", remedy, _OTHER_KERNELS)


@dataclass(frozen=True)
class Check:
    """`needs` names the check whose failure would make this one fail too."""

    run: Callable[[Subject], None]
    needs: str | None


CHECKS = {
    check.run.__name__: check
    for check in (
        Check(options, needs=None),
        Check(loading, needs="options"),
        Check(training, needs="loading"),
        Check(shape, needs="training"),
        Check(finiteness, needs="shape"),
        Check(sensitivity, needs="finiteness"),
        Check(determinism, needs="finiteness"),
        Check(order_independence, needs="determinism"),
        Check(batch_independence, needs="order_independence"),
        Check(short_clips, needs="finiteness"),
        Check(silence, needs="finiteness"),
        Check(unmodified_input, needs="shape"),
        Check(save_and_load, needs="determinism"),
        Check(repeatable_training, needs="determinism"),
    )
}


def _require_training(subject: Subject) -> None:
    if not subject.trains:
        raise NotApplicable("its weights are given" if subject.spec.learns else "it does not learn")


def _rows_of(subject: Subject, clips: Sequence[Array], what: str) -> NDArray[Any]:
    try:
        rows = subject.embed(clips)
    except Exception as error:
        raise Fault(f"{what} raised {describe_error(error)}") from error
    wanted = (len(clips), subject.rows.shape[1])
    if rows.shape != wanted:
        raise Fault(f"{what} gave shape {rows.shape}, not {wanted}. Give every row one length.")
    return rows


def _require_finite(rows: NDArray[Any], what: str) -> None:
    with np.errstate(over="ignore"):
        if not np.isfinite(rows.astype(np.float32)).all():
            raise Fault(f"{what} gave NaN or infinity. Guard logarithms, divisions and means.")


def _require_same(
    subject: Subject, rows: NDArray[Any], what: str, remedy: str, slack: float = 0.0
) -> None:
    first = subject.rows.astype(np.float64)
    if rows.shape != first.shape:
        raise Fault(f"{what} changed the shape from {first.shape} to {rows.shape}. {remedy}")
    # The spread is the yardstick, since a large constant in every vector could hide any change.
    spread = np.linalg.norm(first - first.mean(axis=0), axis=1).mean()
    moved = np.linalg.norm(rows - first, axis=1)
    if not (moved <= slack * spread + _ROUNDING * np.linalg.norm(first, axis=1)).all():
        raise Fault(
            f"{what} moved a vector by {moved.max():.3g}, where different clips lie "
            f"{spread:.3g} from their mean. {remedy}"
        )
