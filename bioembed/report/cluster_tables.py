"""The tables and notes of `cluster`."""

import math

from bioembed._util.text import counted
from bioembed.repertoire.accumulation import withheld_notes
from bioembed.repertoire.clusters import Clusters
from bioembed.report.tables import TextTable, data_line


def cluster_heading(found: Clusters) -> list[str]:
    about, noise = found.about, int((found.clusters < 0).sum())
    how = "the data's own labels" if about["kept_labels"] else f"sorted by {about['embedder']}"
    return [
        data_line(about["data"], about["simulated"], about["species"]["name"]),
        f"{counted(len(found.clips), 'clip')} in {counted(len(found.names), 'cluster')} ({how}"
        f"{', for each individual' * about['per_individual']}), and {noise:,} noise."
        + f" Skipped {counted(len(found.skipped), 'clip')}."
        * bool(found.skipped),
        *_resampled(found),
    ]


def _resampled(found: Clusters) -> list[str]:
    if found.count_range is None:
        return []
    low, high = found.count_range
    if low == high:
        return [f"Every resample of the clips gives {counted(low, 'type')}."]
    return [f"Resampling the clips gives {low:,} to {high:,} types."]


def repertoire_table(found: Clusters) -> TextTable:
    lines = [
        [
            each.individual or "(unnamed)",
            *(f"{n:,}" for n in (each.clips, each.songs, each.noise, each.types)),
            f"{each.types_heard_once:,}",
            *(_share(share) for share in (each.coverage, each.coverage_low)),
        ]
        for each in found.repertoires
    ]
    header = ["individual", "clips", "songs", "noise", "types", "heard once", "coverage"]
    return TextTable("Repertoires", [*header, "at least"], lines)


def _share(share: float) -> str:
    """Rounded down, so that 100% means every song."""
    return "-" if math.isnan(share) else f"{math.floor(100 * share + 1e-9)}%"


def repertoire_notes(found: Clusters) -> list[str]:
    lines = [
        "songs: clips of one event count once. noise: songs in no cluster. coverage: the chance "
        "that the next song is of a known type, if each noise song is a new one. at least: its "
        "95% lower bound.",
        *withheld_notes(found.repertoires),
    ]
    if sorted_together(found):
        lines.append(
            "All individuals were sorted together, so each misplaced song adds a type to its "
            "singer, and these counts can be far too high. For repertoires, use --per-individual."
        )
    return lines


def sorted_together(found: Clusters) -> bool:
    apart = found.about["per_individual"] or found.about["kept_labels"]
    return len(found.repertoires) > 1 and not apart
