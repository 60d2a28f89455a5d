"""The figures from R are those of vegan 2.7.5, and each test gives its call.

y <- matrix(sin((1:48)^2), 12, byrow = TRUE); y[g == 1, 1] <- y[g == 1, 1] + 1.5
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import group_errors
from bioembed.inference.design import Design
from bioembed.inference.estimates import differences
from bioembed.inference.permanova import anova, dispersion, permanova_p

GROUPS = np.repeat([0, 1, 2], [4, 3, 5])
VALUES = np.sin(np.arange(1, 49) ** 2).reshape(12, 4) + np.outer(GROUPS == 1, [1.5, 0, 0, 0])
BETWEEN = Design(np.arange(12), GROUPS, np.zeros(12, int))
WITHIN = Design(np.repeat(range(4), 3), np.tile(range(3), 4), np.repeat(range(4), 3))


def shuffled(design):
    return design.shuffled(np.random.default_rng(0))


def test_permanova_is_that_of_vegan():
    """adonis2(dist(y) ~ g, permutations = 99999)"""
    fit = anova(BETWEEN, VALUES)
    assert (fit.f, fit.r2) == pytest.approx((2.29097, 0.3373558), rel=1e-5)
    assert permanova_p(BETWEEN, VALUES, shuffled(BETWEEN)) == pytest.approx(0.04349, abs=0.006)


def test_permanova_within_individuals_is_that_of_vegan():
    """adonis2(dist(y) ~ b + h, by = "terms", permutations = how(blocks = b)), in every order"""
    assert anova(WITHIN, VALUES).f == pytest.approx(0.54476, rel=1e-4)
    assert permanova_p(WITHIN, VALUES, shuffled(WITHIN)) == pytest.approx(0.78704, abs=0.012)


def test_the_dispersions_f_is_that_of_vegan():
    """anova(betadisper(dist(y), g, type = "centroid", bias.adjust = TRUE))"""
    f, p = dispersion(BETWEEN, VALUES, shuffled(BETWEEN))
    assert (f, p < 0.05) == (pytest.approx(13.64153, rel=1e-5), True)


def test_differences_have_welchs_error_between_individuals_and_the_paired_one_within():
    values = VALUES[:, 0]
    _, (_, _, (difference, low, _, _)), _ = differences(BETWEEN, values)
    welch = stats.ttest_ind(values[GROUPS == 2], values[GROUPS == 0], equal_var=False)
    assert difference - low == pytest.approx(stats.t.ppf(0.975, 3) * difference / welch.statistic)
    paired = stats.ttest_rel(values[1::3], values[::3]).confidence_interval()
    assert next(differences(WITHIN, values))[2][1:3] == pytest.approx(paired)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=12))
def test_no_cell_leaves_its_block(cells):
    blocks, groups = np.array(cells).T
    orders = shuffled(Design(np.arange(len(cells)), groups, blocks))[:50]
    assert all(sorted(zip(blocks, order, strict=True)) == sorted(cells) for order in orders)


def test_the_least_p_counts_the_orders_that_differ():
    three_and_three = Design(np.arange(6), np.repeat([0, 1], 3), np.zeros(6, int))
    five_pairs = Design(np.repeat(range(5), 2), np.tile([0, 1], 5), np.repeat(range(5), 2))
    assert (three_and_three.least_p(), five_pairs.least_p()) == pytest.approx((1 / 10, 1 / 16))


def test_false_positives_are_rare_where_songs_as_units_make_them_common(monkeypatch):
    monkeypatch.setattr(Design, "permutations", 99)
    rng, study = np.random.default_rng(0), group_errors.Study((4, 8), uneven=True)
    trials = [group_errors.outcomes(study, 0, rng) for _ in range(60)]
    rates = {name: np.mean([each[name] for each in trials]) for name in trials[0]}
    assert max(rates[name] for name in ("embedding", "dispersion", "pDFA", "one measure")) < 0.14
    assert rates["songs as units"] > 0.4
