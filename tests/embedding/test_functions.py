"""A plain function as an embedder."""

import pickle
from functools import partial

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed.sklearn import EmbeddingTransformer
from support import RATE, song, spectrum, write_song


@pytest.fixture
def clips(tmp_path):
    return [write_song(tmp_path / f"{n}.wav", 2000 + 500 * (n % 2), n) for n in range(6)]


def heard(waveforms, sample_rate):
    return [[len(waveform), sample_rate] for waveform in waveforms]


def at_8000(waveforms, scale=1, sr=8000):
    return heard(waveforms, sr)


@pytest.mark.parametrize(
    ("function", "rate"),
    [
        (heard, RATE),
        (lambda waveforms, hertz, /: heard(waveforms, hertz), RATE),
        (lambda waveforms: heard(waveforms, RATE), RATE),
        (at_8000, 8000),
        (partial(heard, sample_rate=22_050), 22_050),
    ],
)
def test_a_function_is_told_the_rate_that_it_hears(clips, function, rate):
    assert bioembed.embed(clips, function).vectors.tolist() == [[rate / 2, rate]] * 6


def test_a_fixed_rate_hears_the_time_expansion(clips):
    data = bioembed.load_data(clips, species=bioembed.Species(name="bat", time_expansion=4))
    assert bioembed.embed(data, at_8000).vectors[0].tolist() == [4 * 4000, 8000]


def test_a_function_is_never_cached(clips):
    state = {"value": 1}

    def constant(waveforms):
        return np.full((len(waveforms), 2), state["value"])

    assert bioembed.embed(clips, constant).vectors.max() == 1
    state["value"] = 2
    assert bioembed.embed(clips, constant).vectors.min() == 2


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda waveforms: np.ones(len(waveforms)), r"shape \(6,\) for 6 clips"),
        (lambda waveforms: np.ones((1, 4)), r"shape \(1, 4\) for 6 clips"),
        (lambda waveforms: [np.ones(n + 1) for n in range(6)], "rows of different lengths"),
        (lambda waveforms: np.full((6, 2), np.nan), "NaN or infinite"),
        (lambda waveforms: np.full((6, 2), 1e300), "NaN or infinite"),
        (lambda waveforms: np.fft.rfft(waveforms, 8), "complex numbers"),
        (lambda waveforms: None, "a NoneType that is no array"),
        (lambda waveforms, rate, more: None, "takes other arguments"),
        (lambda: None, "takes other arguments"),
        (lambda waveforms, sample_rate=16: None, "a sample rate of 16"),
        (np.ones((6, 2)), "take finished ones as `vectors`"),
    ],
)
def test_a_wrong_function_is_a_clear_error(clips, function, message):
    with pytest.raises(bioembed.BioembedError, match=message):
        bioembed.embed(clips, function)


def test_it_loads_and_transforms_like_any_embedder():
    waveforms = [song(2000), song(3000)]
    assert bioembed.load_embedder(at_8000).sample_rate == 8000
    assert np.array_equal(bioembed.load_embedder(spectrum).embed(waveforms), spectrum(waveforms))
    fitted = EmbeddingTransformer(at_8000, sample_rate=RATE).fit(waveforms)
    assert pickle.loads(pickle.dumps(fitted)).transform(waveforms).tolist() == [[4000, 8000]] * 2


def test_it_hears_the_examples_of_segment_at_the_recordings_rate():
    sound, rates = np.random.default_rng(0).normal(0, 0.01, 12 * RATE), set()
    onsets = [1, 3, 5, 7, 9]
    for onset in onsets:
        sound[onset * RATE :][: RATE // 2] += song(900, onset)
    soundfile.write("dawn.wav", sound, RATE)

    def listening(waveforms, sample_rate):
        rates.add(sample_rate)
        return np.log(spectrum(waveforms))

    like = [bioembed.Clip(path="dawn.wav", onset_s=n, offset_s=n + 0.5) for n in onsets[:3]]
    found = bioembed.segment("dawn.wav", like=like, embedder=listening)
    assert [round(clip.onset_s) for clip in found.clips] == onsets
    assert rates == {RATE}
