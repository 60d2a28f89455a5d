"""`types`: do the clusters agree with the known types?"""

from bioembed._util.arrays import Array
from bioembed._util.text import counted
from bioembed.clustering.labels import Labels, codes
from bioembed.evaluation.intervals import Resampled
from bioembed.evaluation.metrics import agreement_of_each, clustering_scores
from bioembed.evaluation.tasks.examples import separate_groups
from bioembed.evaluation.tasks.retrieval import answerable, retrieve
from bioembed.evaluation.trial import Trial


def check(trial: Trial) -> list[str]:
    lonely = without_answer(trial)
    note = f"NN and mAP leave out {counted(lonely, 'clip')} with no match elsewhere."
    return [note] * bool(lonely)


def score(vectors: Array, trial: Trial) -> dict[str, Resampled]:
    """Each score of the clusters is the mean over their seeds."""
    scores = clustering_scores(trial.clusterings, trial.types, trial.individuals, trial.units)
    found = retrieve(vectors, trial.types, _never_matched(trial), trial.units)
    return scores | dict(zip(("nearest_neighbour", "mean_average_precision"), found, strict=False))


def without_answer(trial: Trial) -> int:
    return int((~answerable(trial.types, _never_matched(trial))).sum())


def _never_matched(trial: Trial) -> Labels:
    """With individuals held apart it is the event alone, so that old results still compare."""
    as_ever = trial.held_apart in ("individual", "site") and trial.apart is None
    return trial.events if as_ever else separate_groups(trial)


def nmi_by_seed(trial: Trial) -> list[float]:
    return agreement_of_each("nmi", trial.types, trial.clusterings)


def site_floor(trial: Trial) -> dict[str, float]:
    """What an embedder scores by hearing only where a clip was recorded."""
    sites = [clip.site for clip in trial.clips]
    if not all(sites) or len(set(sites)) == 1:
        return {}
    runs = [codes(sites)]
    return {name: agreement_of_each(name, trial.types, runs)[0] for name in ("nmi", "ami")}
