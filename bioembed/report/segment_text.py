"""What `segment` says of its settings and of its score."""

from collections.abc import Mapping
from typing import Any

from bioembed._util.text import counted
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
