"""The methods of a run of `cluster`, written from its own record."""

from bioembed._util.text import counted
from bioembed.clustering.default import FEWEST_FOR_UMAP, MOST_FOR_FULL_EPSILON
from bioembed.repertoire.clusters import Clusters
from bioembed.report.methods import METHODS, data_sentence, distinct_citations, settings_text


def cluster_methods(found: Clusters, data_citation: str) -> tuple[str, list[str]]:
    about, species = found.about, found.about["species"]
    hdbscan = {name: value for name, value in species.items() if "cluster" in name}
    whose = "each individual" if about["per_individual"] else "all individuals together"
    crowded = (
        f"; for n clips over {MOST_FOR_FULL_EPSILON:,}, epsilon times the square root of "
        f"{MOST_FOR_FULL_EPSILON:,}/n"
    ) * (len(found.clips) > MOST_FOR_FULL_EPSILON)
    sorting = (
        "The clusters are the labels that came with the data."
        if about["kept_labels"]
        else f"The clips of {whose} were sorted by the clusterer "
        f"({settings_text(about['clusterer'])})."
        if about["clusterer"].get("name") != "default"
        else f"With no labels, the clips of {whose} "
        f"were cut into groups: by Ward's method where they were under {FEWEST_FOR_UMAP}, and else "
        f"by UMAP (4 dimensions) and HDBSCAN ({settings_text(hdbscan)}, "
        f"min_samples={species['min_samples']}{crowded}). Groups with like centres were joined by "
        f"average linkage (merge={about['merge']:g}), and each clip went to the nearest centre, "
        "or to noise if that was far."
    )
    text = (
        f"{data_sentence(about['data'], about['simulated'], species)} Each of "
        f"{counted(len(found.clips), 'clip')} was embedded with {about['embedder']}"
        f"{settings_text(about['options'], ' (', ')')} and scaled to unit length. {sorting} "
        "Repertoires count one song for each event, and their curves are by rarefaction. "
        f"This was bioembed {about['bioembed']} with seed {about['seed']}."
    )
    return text, distinct_citations([data_citation, about["citation"], *METHODS])
