"""The default clusterer, on vectors whose types are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score as nmi

from bioembed import Hints
from bioembed._util.arrays import unit_rows
from bioembed.clustering.default import DefaultClusterer
from bioembed.clustering.variants import with_variants_joined


def blobs(sizes, seed=0, offset=0.0, spread=0.6):
    rng = np.random.default_rng(seed)
    types = np.repeat(np.arange(len(sizes)), sizes)
    vectors = rng.normal(size=(len(sizes), 64))[types] + rng.normal(0, spread, (len(types), 64))
    return unit_rows((vectors + offset).astype(np.float32)), types


def sort(unit, merge=1.0, seed=0, **hints):
    return DefaultClusterer(merge).sort(unit, seed, Hints(**hints)).clusters


@pytest.mark.parametrize("sizes", [[3] * 3, [8] * 6, [30, 12, 6], [900, 200, 25], [6] * 150])
@pytest.mark.parametrize("offset", [0, 20], ids=["centred", "offset"])
def test_one_set_of_settings_suits_few_clips_and_many_and_any_scale(sizes, offset):
    unit, types = blobs(sizes, offset=offset)
    assert nmi(types, sort(unit)) > 0.97


@pytest.mark.parametrize("sizes", [[40, 8], [20, 20], [60, 4]])
def test_two_clear_types_are_two_however_the_cloud_scores(sizes, monkeypatch):
    monkeypatch.setattr("bioembed.clustering.default.null_silhouette", lambda *_: 1.0)
    unit, types = blobs(sizes, spread=0.1)
    assert nmi(types, sort(unit)) == pytest.approx(1)
    assert sort(blobs([sum(sizes)], spread=0.1)[0]).max() == 0


def test_rare_types_outlast_a_set_that_is_too_large_to_compare_whole():
    unit, types = blobs([100] * 60 + [3] * 20)
    found = sort(unit)
    assert nmi(types, found) > 0.99
    rare = [found[types == type_] for type_ in range(60, 80)]
    assert sum(own[0] >= 0 and (found == own[0]).sum() == 3 for own in rare) >= 19


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_order_copies_and_the_seed_decide_nothing_among_clear_types(seed):
    unit, _ = blobs([14, 9, 7], seed)
    order = np.random.default_rng(seed).permutation([*range(30), 3, 3, 3, 3, 3, 20])
    assert nmi(sort(unit)[order], sort(unit[order], seed=seed)) == pytest.approx(1)


def test_types_under_loud_noise_are_found_in_vectors_that_had_no_fit():
    unit, types = blobs([40] * 4)
    noise = np.random.default_rng(1).normal(0, 0.5, (len(unit), 12))
    noisy = np.hstack([unit, noise]).astype(np.float32)
    assert nmi(types, sort(noisy, unwhitened=True)) > 0.8
    assert not sort(noisy[types == 0], unwhitened=True).any()


def test_a_singers_type_that_fell_into_many_variants_is_one():
    unit, owners = blobs([40] * 12, spread=0.3)
    shifts = np.random.default_rng(1).normal(0, 0.04, (6, 64))
    pairs = shifts[[0, 0, 1, 1]] + 0.5 * shifts[2:]
    unit[:40] = unit_rows(unit[:40] + np.repeat(pairs, 10, axis=0))
    variants = np.concatenate([np.arange(40) // 10, owners[40:] + 3])
    assert nmi(owners, with_variants_joined(unit, variants, owners)) == pytest.approx(1)


def test_clips_like_no_other_are_noise_and_do_not_make_a_type_together():
    unit, _ = blobs([20, 20, 20, 1, 1, 1])
    assert np.flatnonzero(sort(unit) == -1).tolist() == [60, 61, 62]


def test_one_odd_event_is_no_type_on_however_many_microphones():
    unit, _ = blobs([20, 20, 20, 4])
    assert sort(unit)[-1] == 3
    assert (sort(unit, events=np.minimum(np.arange(64), 60))[60:] == -1).all()


def test_the_hierarchy_gives_what_merge_would():
    unit, _ = blobs([12] * 12, spread=1.5)
    hierarchy = DefaultClusterer().sort(unit, 0, Hints()).hierarchy
    cuts = [hierarchy.cut(merge) for merge in (0.01, 1, 100)]
    assert cuts[0].max() > cuts[1].max() > cuts[2].max() == 0
    for merge, cut in zip((0.01, 1, 100), cuts, strict=True):
        assert (sort(unit, merge) == cut).all()


def test_no_cut_joins_individuals_that_are_sorted_apart():
    unit, _ = blobs([40])
    owners = np.arange(40) % 2
    assert nmi(owners, sort(unit, 1e30, apart=owners)) == pytest.approx(1)


@pytest.mark.parametrize("clips", [12, 60, 400])
@pytest.mark.parametrize("offset", [0, 20], ids=["centred", "offset"])
def test_one_cloud_is_one_type_however_it_is_stretched(clips, offset):
    rows = np.random.default_rng(clips).normal(size=(clips, 64)) / np.arange(1, 65) ** 0.5
    assert sort((rows + offset).astype(np.float32)).max() == 0


def test_twelve_types_that_hardly_differ_are_still_twelve():
    unit, types = blobs([10] * 12, offset=300)
    assert (unit @ unit.T).min() > 0.9999
    assert nmi(types, sort(unit)) == pytest.approx(1)


def test_near_copies_are_no_types():
    unit, types = blobs([20] * 5)
    copies = np.repeat(unit, 2, axis=0) + np.random.default_rng(1).normal(0, 1e-3, (200, 64))
    assert nmi(np.repeat(types, 2), sort(copies.astype(np.float32))) == pytest.approx(1)


def test_the_range_of_the_count_is_narrow_only_where_the_types_are_clear():
    # In a few of its dimensions, the same types overlap.
    unit, _ = blobs([12] * 12, spread=0.4)
    clear, vague = (DefaultClusterer().sort(rows, 0, Hints()) for rows in (unit, unit[:, :6]))
    assert clear.count_range == (12, 12)
    low, high = vague.count_range
    assert low <= vague.clusters.max() + 1 <= high > low
    assert vague.stability.mean() < 0.9 < clear.stability.mean()


def test_true_types_are_more_stable_than_pieces_of_a_cloud():
    clear = DefaultClusterer().sort(blobs([30] * 4)[0], 0, Hints()).stability
    cloud = DefaultClusterer(merge=0.05).sort(blobs([120])[0], 0, Hints()).stability
    assert clear.min() > 0.95
    assert np.median(cloud) < 0.85
