"""Each statistic against a library or a worked example.

The figures from R are those of iNEXT 3.0.2 and vegan 2.7.5, and each test gives its call.
"""

import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.pairwise import cosine_similarity, haversine_distances

import bioembed
from bioembed._util.arrays import unit_rows
from bioembed.repertoire.accumulation import repertoires
from bioembed.repertoire.acoustics import measure_clip
from bioembed.repertoire.groups import groups_of
from bioembed.repertoire.mantel import mantel
from bioembed.repertoire.places import EARTH_RADIUS_M, distances, points_of
from bioembed.repertoire.richness import chao1, expected_types, least_coverage
from bioembed.repertoire.sharing import sharing_of
from bioembed.repertoire.similarity import similarity_of
from bioembed.repertoire.songs import songs_in, with_songs
from bioembed.segmentation.gaps import bout_gap
from bioembed.tables.boxes import boxed_audio
from bioembed.tables.clip_table import clip_table

SINGS = ["012", "013", "124", "34", "0245", "156"]
PLACES = [(0, 0), (1, 4), (3, 1), (6, 5), (7, 0), (12, 3)]


def clip(**facts):
    return bioembed.Clip(path=Path("a"), **facts)


def repertoire(counts, noise=0, **options):
    types = np.array([*np.repeat(range(len(counts)), counts), *[-1] * noise], dtype=int)
    return repertoires(clip_table([clip()] * len(types)), types, **options)[0]


def six_birds():
    names = [f"bird{n}" for n, sung in enumerate(SINGS) for _ in sung]
    types = np.array([int(each) for each in "".join(SINGS)])
    return sharing_of(groups_of("individual", names, types), types)


@pytest.mark.parametrize(
    ("counts", "in_r"),
    [
        ([9, 7, 4, 2, 2, 1, 1, 1], (10.167, 8.255, 26.419)),
        ([12, 5, 3, 1, 1, 1], (8.87, 6.349, 29.612)),
        ([8, 3, 2, 2], (4, 4, 5.413)),
        ([20, 4, 1], (3, 3, 4.552)),
    ],
)
def test_chao1_is_that_of_inext(counts, in_r):
    """ChaoRichness(counts)"""
    assert chao1(counts) == pytest.approx(in_r, abs=1e-3)


def test_rarefaction_and_the_bound_on_coverage_are_those_of_r():
    """rarefy(counts, 10) and binom.test(17, 20, alternative = "greater")"""
    assert expected_types([9, 7, 4, 2, 2, 1, 1, 1], 10) == pytest.approx(5.17348276)
    assert least_coverage([12, 5, 1, 1, 1]) == pytest.approx(0.656336196)
    assert least_coverage([13, 2, 2, 1, 1, 1]) < 0.6


def test_a_curve_is_the_mean_over_every_draw_and_an_event_counts_once():
    clusters = [0, 0, 0, 1, 1, 2]
    clips = [clip(individual="x")] * 6 + [clip(individual="y", event="e")] * 3
    x, y = repertoires(clip_table(clips), np.array([*clusters, 4, 5, 5]))
    for songs, types in x.curve:
        assert types == pytest.approx(np.mean([len({*d}) for d in combinations(clusters, songs)]))
    assert (x.types, x.types_heard_once, len(x.curve)) == (3, 1, 6)
    assert (y.clips, y.songs, y.types) == (3, 1, 1)


def test_noise_may_or_may_not_be_new_types_and_the_interval_spans_both():
    found = repertoire([9, 7, 4, 2, 2], noise=3, confirmed=np.ones(27, bool))
    assert found.coverage == pytest.approx(24 / 27)
    assert (found.estimated_types, found.estimated_high) == pytest.approx((10.167, 26.419), 1e-4)
    assert found.estimated_low == found.types == 5


def test_estimates_are_withheld_where_they_would_mean_nothing():
    for found in (repertoire([4, 5]), repertoire([40])):
        assert found.withheld
        assert np.isnan([found.coverage, found.coverage_low, found.estimated_types]).all()
    assert repertoire([40], confirmed=np.arange(40) < 1).coverage == 1
    noisy = repertoire([3, 2], noise=15)
    assert (noisy.coverage, noisy.withheld) == (0.25, "mostly noise")
    assert math.isnan(noisy.estimated_types)


def test_a_size_that_rests_on_a_few_unchecked_songs_is_withheld_until_they_are_checked():
    for counts, noise in (([65] * 8, 14), ([65] * 8 + [1] * 14, 0)):
        found = repertoire(counts, noise)
        assert (found.withheld, found.coverage) == ("rests on unchecked songs", 520 / 534)
        assert np.isnan([found.estimated_types, found.estimated_low, found.estimated_high]).all()
        assert repertoire(counts, noise, confirmed=np.arange(534) >= 520).estimated_types > 100
    assert repertoire([65] * 8, noise=1).estimated_types == 9


@given(st.lists(st.integers(1, 30), min_size=2, max_size=12), st.integers(0, 12))
def test_an_estimate_lies_in_its_interval(counts, noise):
    found = repertoire(counts, noise)
    if not found.withheld:
        assert found.types <= found.estimated_low <= found.estimated_types + 1e-9
        assert found.estimated_types <= found.estimated_high
        assert 0 <= found.coverage_low <= found.coverage <= 1


def test_sharing_is_that_of_vegan():
    """1 - vegdist(m, "bray", binary = TRUE), and the same with "jaccard" """
    sharing = six_birds()
    assert sharing.dice[0, 1:] == pytest.approx([2 / 3, 2 / 3, 0, 0.571429, 1 / 3], abs=1e-6)
    assert sharing.jaccard[1, 2:] == pytest.approx([0.2, 0.25, 0.166667, 0.2], abs=1e-6)


def test_mantel_is_that_of_vegan():
    """mantel(vegdist(m, "bray", binary = TRUE), dist(places)), which tries every order"""
    distance = squareform(pdist(PLACES))
    test = mantel(1 - six_birds().dice, distance, seed=0)
    assert (test.r, test.p, test.permutations) == pytest.approx((0.386304093, 0.120833333, 720))
    assert mantel(np.zeros((6, 6)), distance, 0) is None
    assert mantel(distance[:3, :3], distance[:3, :3], 0) is None


def test_distances_are_great_circles_however_degrees_are_typed():
    degrees = np.array([(51.775, -1.339), (-33.9, 151.2), (10.5, 179.9), (10.5, -179.9)])
    typed = [("51,775 N", "1,339°W"), ("33,9S", "151,2"), ("10,5", "179,9"), ("10,5", "'-179,9")]
    rows = [{"Lat.": north, "LONGITUDE": east} for north, east in [*typed, ("NA", "")]]
    found = distances(points_of(clip_table([clip(extra=row) for row in rows])), np.arange(5), 5)
    assert found[:4, :4] == pytest.approx(haversine_distances(np.radians(degrees)) * EARTH_RADIUS_M)
    assert np.isnan(found[4]).all()
    for wrong in ("north", "451000"):
        with pytest.raises(bioembed.InputError, match="row 2"):
            points_of(clip_table([clip(extra={"lat": wrong, "lon": "1"}, origin="row 2")]))


def test_similarity_is_the_cosine_of_centres_in_which_an_event_counts_once():
    unit = unit_rows(np.random.default_rng(0).normal(size=(7, 5)).astype(np.float32))
    types = np.array([0, 0, 0, 1, 2, 2, -1])
    clips = with_songs(clip_table([clip(event="e")] * 2 + [clip()] * 5), types)
    found = similarity_of(
        groups_of("type", list("aabcc?"), songs_in(clips)["cluster"]), clips, unit
    )
    centres = [unit[:2].mean(axis=0) + unit[2], unit[3], unit[4] + unit[5]]
    assert found.cosine == pytest.approx(cosine_similarity(centres), abs=1e-6)
    nearest, *others = np.sort(pdist(centres, "cosine"))
    assert found.tree[:, 2] == pytest.approx([nearest, np.mean(others)], abs=1e-6)


@pytest.mark.parametrize("long_share", [0, 0.02, 0.2, 0.5])
def test_the_bout_gap_falls_between_the_gaps_within_bouts_and_those_between(long_share):
    rng = np.random.default_rng(0)
    within = rng.lognormal(np.log(3), 0.3, round(300 * (1 - long_share)))
    between = rng.lognormal(np.log(90), 0.5, 300 - len(within))
    assert within.max() < bout_gap([*within, *between], 0.5) < between.min(initial=np.inf)


def measured(waveform, rate=16_000, **extra):
    soundfile.write("a.wav", waveform, rate, "FLOAT")
    species = bioembed.Species(name="s", sample_rate=16_000, fmax_hz=8000, n_fft=512)
    table = bioembed.load_data([bioembed.Clip(path=Path("a.wav"), extra=extra)]).table
    return measure_clip(*boxed_audio(table), species)


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_a_tone_on_a_bin_has_the_measures_that_a_hann_window_gives_it(rate):
    """Its power falls in three bins 31.25 Hz apart, as 1/6, 2/3 and 1/6."""
    seconds = np.arange(rate) / rate
    tone = 0.3 * np.sin(2 * np.pi * 2000 * seconds)
    found, bits = measured(tone, rate), stats.entropy([1, 4, 1], base=2)
    assert found[1:8] == pytest.approx((2000, 1968.75, 2000, 2031.25, 62.5, bits, bits), abs=1e-3)
    assert found.duration_90_s == pytest.approx(54 * 0.016)  # from frame 4 to frame 58 of 61
    louder = tone + 0.6 * np.sin(2 * np.pi * 500 * seconds)
    assert measured(louder, rate).peak_freq_hz == 500
    assert measured(louder, rate, low_hz="1000", high_hz="3000").peak_freq_hz == 2000


def test_the_measures_of_a_noisy_sweep_follow_from_scipys_spectrogram():
    seconds = np.arange(256 * 40) / 16_000
    sweep = signal.chirp(seconds, 1000, seconds[-1], 5000) * np.hanning(len(seconds)) * 0.5
    sweep += np.random.default_rng(0).normal(0, 0.02, len(seconds))
    hertz, times, parts = signal.spectrogram(
        sweep, 16_000, "hann", 512, 256, detrend=False, mode="complex"
    )
    power, found = np.abs(parts) ** 2, measured(sweep)

    def share(values, weights):
        return np.quantile(values, [0.05, 0.5, 0.95], weights=weights, method="inverted_cdf")

    assert found[2:5] == pytest.approx(share(hertz, power.sum(axis=1)))
    assert found.duration_90_s == pytest.approx(np.ptp(share(times, power.sum(axis=0))))
    assert found.peak_freq_hz == hertz[np.unravel_index(power.argmax(), power.shape)[0]]
    assert found.agg_entropy_bits == pytest.approx(stats.entropy(power.sum(axis=1), base=2), 1e-4)
    assert found.avg_entropy_bits == pytest.approx(stats.entropy(power, base=2).mean(), 1e-4)
