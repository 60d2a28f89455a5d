"""Either workflow takes either clusterer, or the user's own."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score as nmi

import bioembed


class Means:
    def __init__(self, count, first=0):
        self.count, self.first = count, first

    def describe(self):
        return {"name": "k-means", "count": self.count}

    def sort(self, vectors, seed, hints):
        found = KMeans(self.count, random_state=seed).fit_predict(vectors)
        return bioembed.Grouping(found.astype(np.intp) + self.first)


@pytest.mark.parametrize(
    "clustering", ["default", "paper", Means(4)], ids=["default", "paper", "own"]
)
def test_bench_scores_what_cluster_gives(choir, clustering):
    clips = [clip for clip in bioembed.load_data(choir).clips if clip.split == "test"]
    found = bioembed.cluster(clips, "lagcov", clustering=clustering)
    scored = bioembed.bench(choir, "lagcov", clustering=clustering, out="o", report=False)
    assert scored["lagcov"].nmi_by_seed[0] == pytest.approx(
        nmi([clip.label for clip in clips], found.clusters), abs=0.02
    )
    assert len(found.names) == pytest.approx(scored["lagcov"].clusters, abs=1)


def test_a_clusterer_that_skips_numbers_is_refused(choir):
    with pytest.raises(bioembed.BioembedError, match="k-means must give"):
        bioembed.cluster(choir, "lagcov", clustering=Means(3, first=2))


def test_merge_is_for_the_default_clusterer_alone(cli, choir):
    flags = "--data", choir, "--out", "o", "--clustering", "paper", "--merge", "2"
    assert "Only the default" in cli("cluster", *flags, status=2).stderr
