"""The installed data sets."""

from bioembed.core.registry import DATASETS, load_all, load_one
from bioembed.tables.dataset_spec import DatasetSpec


def list_datasets() -> dict[str, DatasetSpec]:
    """Every installed data set by name."""
    return load_all(DATASETS, DatasetSpec)


def find_dataset(name: str) -> DatasetSpec:
    return load_one(DATASETS, DatasetSpec, name)
