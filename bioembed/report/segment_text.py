"""What `segment` says of its settings and of its score."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bioembed._util.text import counted
from bioembed.monitoring.error_rates import reaching
from bioembed.segmentation.agreement import Agreement

_FLAGS = {
    "threshold_db": "--threshold",
    "gap_s": "--gap",
    "min_duration_s": "--min-duration",
    "max_duration_s": "--max-duration",
    "bout_gap_s": "--bout-gap",
    "min_bout_s": "--min-bout",
    "embedder": "--embedder",
    "min_score": "--min-score",
}


def settings_lines(settings: Mapping[str, Any]) -> list[str]:
    """As flags, so that the user can copy one and change it."""

    def flags(measured: bool) -> str:
        return " ".join(
            f"{flag} {value:g}" if isinstance(value, float | int) else f"{flag} {value}"
            for name, flag in _FLAGS.items()
            if (value := settings.get(name)) is not None
            and (value or name not in ("min_duration_s", "min_score"))
            and (name in settings["measured"]) == measured
        )

    low, high = settings["band_hz"]
    sought = f"{settings['unit']}s"
    if "examples" in settings:
        sought = f"sounds like {counted(settings['examples'], 'example')}"
        sought += f" and unlike {settings['rejected']:,} rejected" * bool(settings["rejected"])
    given = f", with {flags(False)}" * bool(flags(False))
    lines = [f"Searched for {sought} from {low:,.0f} to {high:,.0f} Hz{given}."]
    return lines + [f"Measured from the recordings: {flags(True)}"] * bool(flags(True))


def agreement_lines(agreement: Agreement) -> list[str]:
    matched, onset_s, offset_s = (
        agreement.matched,
        agreement.onset_error_s,
        agreement.offset_error_s,
    )
    lines = [
        f"Against your boxes: recall {agreement.recall:.3f} ({matched:,} of {agreement.true:,}), "
        f"precision {agreement.precision:.3f} ({matched:,} of {agreement.found:,})."
    ]
    if onset_s is not None and offset_s is not None:
        errors = (f"{float(f'{1000 * each:.3g}'):g} ms" for each in (onset_s, offset_s))
        lines.append("Median boundary error: {} at the onset, {} at the offset.".format(*errors))
    return lines


def curve_lines(curve: pd.DataFrame, min_score: float, wanted: float) -> list[str]:
    def share(row: pd.Series, name: str) -> str:
        low, high = row[f"{name}_low"], row[f"{name}_high"]
        return str(f"{name} {row[name]:.2f}" + f" ({low:.2f} to {high:.2f})" * pd.notna(low))

    own = curve.iloc[int((curve["min_score"] - min_score).abs().argmin())]
    lines = ["Intervals need boxes in two recordings or more."]
    if pd.notna(own["recall_low"]):
        lines = [
            f"With 95% intervals over files: {share(own, 'recall')}, {share(own, 'precision')}."
        ]
    if (row := reaching(curve, wanted)) is None:
        return [*lines, f"No score reaches a precision of {wanted:g}. See precision-recall.png."]
    return [
        *lines,
        f"--min-score {row['min_score']:g} is the lowest that reaches a precision of {wanted:g}: "
        f"{share(row, 'precision')}, {share(row, 'recall')}. See precision-recall.png.",
    ]
