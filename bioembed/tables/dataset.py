"""A clip table with its species and its source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bioembed.core.species import LabelScope, Species
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.dataset_spec import DatasetSpec


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """What `load_data` understood: the clips that open, in input order, and those that do not.

    `reading` holds the format found and the arguments of `load_data` that shaped it.
    `species_choice` says whether the species was named, left to the default, or measured.
    """

    source: str
    items: tuple[Item, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(repr=False)
    species: Species
    labels: LabelScope
    spec: DatasetSpec | None = None
    reading: Mapping[str, object] = field(default_factory=dict)
    species_choice: Literal["named", "default", "measured"] = "named"

    @property
    def clips(self) -> tuple[Clip, ...]:
        return tuple(item.clip for item in self.items)

    @property
    def simulated(self) -> bool:
        """True also for a copy of simulated data, whose manifest has a `simulated` column."""
        marked = any(item.clip.extra.get("simulated") == "true" for item in self.items)
        return marked or (self.spec is not None and self.spec.simulated)

    def type_of(self, clip: Clip) -> tuple[str, str]:
        """What counts as one type when clips are scored."""
        owner = clip.individual if self.labels == "per-individual" else None
        return owner or "", clip.label or ""

    def type_names(self, types: Sequence[tuple[str, str]]) -> list[str]:
        """Their labels, each after its individual's name if that is needed to tell them apart."""
        if len({label for _, label in types}) == len(types):
            return [label for _, label in types]
        return [f"{owner} {label}".lstrip() for owner, label in types]
