"""What of a study is compared between groups."""

import numpy as np
import pandas as pd

from bioembed.clustering.labels import NOISE
from bioembed.inference.between import Between
from bioembed.inference.grouping import Grouping
from bioembed.repertoire.subject import Subject
from bioembed.structure.stereotypy import likeness_to_others


def between_groups(
    subject: Subject, grouping: Grouping, measures: pd.DataFrame, renditions: pd.Index, seed: int
) -> Between:
    """`measures` has a row for each clip that is kept. `renditions` are one clip of each song."""
    kept, vectors = subject.kept, subject.vectors
    if vectors is not None and len(kept) < len(vectors):
        vectors = vectors[kept.index]
    types = kept["cluster"].to_numpy()
    if subject.typed and vectors is not None:
        # The microphones of one event would pass for renditions.
        counted = (types != NOISE) & (grouping.cells >= 0) & kept.index.isin(renditions)
        classes = np.where(counted, grouping.cells * len(subject.names) + types, -1)
        measures = measures.assign(stereotypy=likeness_to_others(vectors, classes))
    return Between(
        grouping=grouping,
        weights=1 / kept.groupby("song")["song"].transform("size").to_numpy(float),
        vectors=vectors,
        types=types if _could_be_shared(subject, grouping, types) else None,
        measures=measures,
        seed=seed,
    )


def _could_be_shared(subject: Subject, grouping: Grouping, types: np.ndarray) -> bool:
    """Types that were made for each bird, or are the groups themselves, differ by definition."""
    if not subject.typed or subject.types_apart or len(subject.names) < 2:
        return False
    pairs = np.c_[types, grouping.design.groups[grouping.cells]][grouping.cells >= 0]
    are_the_groups = len(np.unique(pairs, axis=0)) == len(subject.names) == len(grouping.names)
    are_the_birds = subject.kept.groupby("cluster")["individual"].nunique().max() < 2
    return not (subject.kept_labels and (are_the_groups or are_the_birds))
