"""Scores, tuning and intervals, against independent computations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_mutual_info_score, average_precision_score

from bioembed.evaluation.ami import adjusted_mutual_information
from bioembed.evaluation.intervals import (
    Resampled,
    estimate,
    mean_of_sample,
    paired_difference,
    pooled,
    resample,
    units_needed,
)
from bioembed.evaluation.metrics import clustering_scores
from bioembed.evaluation.tasks.retrieval import answerable, retrieve
from bioembed.evaluation.tuning import GRID, central_setting
from interval_coverage import Scenario, coverage, coverage_in_folds
from simulated_studies import Study

seeds = st.integers(0, 2**31)


def entropy(*columns):
    return stats.entropy(np.unique(np.column_stack(columns), axis=0, return_counts=True)[1])


def nmi(types, clusters):
    total = entropy(types) + entropy(clusters)
    return 2 * (total - entropy(types, clusters)) / total


def test_nmi_counts_noise_as_one_cluster_and_averages_over_seeds():
    rng = np.random.default_rng(0)
    types = np.repeat(np.arange(7), 10)
    birds = types // 2  # the last has one type, and so no score of its own
    runs = [np.where(rng.random(70) < 0.3, -1, types // n) for n in (1, 3)]
    scores = clustering_scores(runs, types, birds, birds)
    assert scores["nmi"].value == pytest.approx(np.mean([nmi(types, run) for run in runs]))
    assert scores["noise"].value == pytest.approx(np.mean(np.array(runs) == -1))
    within = [nmi(types[birds == b], run[birds == b]) for run in runs for b in range(3)]
    assert scores["nmi_within_individual"].value == pytest.approx(np.mean(within))


@given(seeds)
def test_retrieval_agrees_with_scikit_learn_and_skips_the_same_event(seed):
    rng = np.random.default_rng(seed)
    events = rng.integers(0, 20, 40)
    types = rng.integers(0, 8, 20)[events]
    vectors = (rng.normal(size=(20, 6))[events] + rng.normal(0, 0.1, (40, 6))).astype(np.float32)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest, precisions = [], []
    for query in range(40):
        others = events != events[query]
        right, similarity = types[others] == types[query], unit[others] @ unit[query]
        if right.any():
            nearest.append(right[similarity.argmax()])
            precisions.append(average_precision_score(right, similarity))
    scores = retrieve(vectors, types, events, types)
    assert answerable(types, events).sum() == len(nearest)
    assert [each.value for each in scores] == pytest.approx([np.mean(nearest), np.mean(precisions)])


def test_tied_vectors_score_chance_whatever_their_order():
    types = np.repeat([0, 1], 10)
    scores = retrieve(np.ones((20, 3), np.float32), types, np.arange(20), types)
    assert [score.value for score in scores] == pytest.approx([9 / 19, 9 / 19])


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(-1, 4)), min_size=1, max_size=60))
def test_our_ami_is_scikit_learns(pairs):
    types, clusters = np.array(pairs).T
    expected = adjusted_mutual_info_score(types, clusters)
    assert adjusted_mutual_information(types, clusters) == pytest.approx(expected, abs=1e-9)


def test_tuning_takes_the_middle_of_a_plateau():
    scores = np.array([0.9 if s.min_cluster_size >= 10 else 0.5 for s in GRID])
    chosen = central_setting(scores)
    assert (chosen.min_cluster_size, chosen.min_samples) == (15, 5)
    scores[0] = 0.95
    assert central_setting(scores) == GRID[0]


def test_the_paired_interval_of_a_mean_is_students():
    first, second = np.random.default_rng(0).uniform(size=(2, 12))
    scores = [resample(lambda kept, x=x: x[kept].mean(), np.arange(12)) for x in (first, second)]
    found = paired_difference(*scores)
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_one_individual_gives_no_interval():
    found = estimate(resample(lambda kept: 0.5, np.zeros(30, dtype=int)))
    assert (found.value, found.low, found.high) == (0.5, None, None)


def test_intervals_cover_the_true_score_and_are_not_idly_wide():
    found = coverage(Scenario(12, 7, 0.3), trials=100)
    assert 0.88 <= found.held < 1
    assert 0.88 <= found.gap_held < 1


def test_the_intervals_of_five_individuals_in_folds_cover_and_still_say_something():
    for found in coverage_in_folds(Study(5, 2, "shared", 0.6), trials=60).values():
        assert min(found.held, found.gap_held) >= 0.85
        assert max(found.width, found.gap_width) < 0.5


def test_with_one_individual_in_each_fold_a_difference_is_students():
    first, second = np.random.default_rng(0).uniform(size=(2, 5))
    scores = [pooled([Resampled(value, np.empty(0)) for value in x]) for x in (first, second)]
    found = paired_difference(*scores)
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


@given(seeds)
def test_folds_of_a_mean_pool_to_the_mean_of_all(seed):
    rng = np.random.default_rng(seed)
    folds = [rng.uniform(size=size) for size in rng.integers(1, 5, 3)]
    found = pooled([resample(lambda kept, x=x: x[kept].mean(), np.arange(len(x))) for x in folds])
    whole = mean_of_sample(np.concatenate(folds))
    assert (found.value, *found.left_out) == pytest.approx((whole.value, *whole.left_out))


def test_five_perfect_scores_leave_some_doubt():
    perfect = [Resampled(1.0, np.empty(0))] * 5
    assert estimate(pooled(perfect)).low == pytest.approx(1 - 2.776 * 0.1 / 5, abs=1e-3)
    assert estimate(pooled(perfect, sorted_types=10)).low == pytest.approx(0.722, abs=1e-3)


def test_the_units_that_are_said_to_be_needed_show_the_gap_four_times_in_five():
    pilot = np.array([-0.25, -0.1, -0.05, 0.0, 0.15])
    count = units_needed(mean_of_sample(pilot), 5)
    studies = np.random.default_rng(0).normal(pilot.mean(), pilot.std(ddof=1), (4000, count))
    shown = stats.ttest_1samp(studies, 0, axis=1).pvalue < 0.05
    assert shown.mean() == pytest.approx(0.8, abs=0.03)
