import librosa
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed.plugin import log_mel
from support import song

NAMES = ["random", "mel-stats", "spectrogram", "lagcov"]


def test_the_spectrogram_is_librosas_on_a_real_song(shared):
    path = min((shared / "data/ovenbird").rglob("*.ogg"))
    waveform = soundfile.read(path, dtype="float32")[0]
    mel = librosa.feature.melspectrogram(
        y=waveform / np.abs(waveform).max() * 0.95,
        sr=22_050,
        n_fft=1024,
        hop_length=256,
        n_mels=80,
        fmin=1500,
        fmax=10_000,
        power=1,
        pad_mode="reflect",
    )
    ours = log_mel(waveform, bioembed.list_species()["great-tit"])
    np.testing.assert_allclose(ours, np.log(mel.clip(1e-5)), atol=2e-3)


@pytest.mark.parametrize("name", NAMES)
@given(samples=st.integers(1, 6000), rate=st.sampled_from([8_000, 22_050, 384_000]))
def test_any_length_at_any_rate_gives_a_finite_vector(name, samples, rate):
    species = bioembed.list_species()["generic"].adapted_to(rate)
    waveforms = [song(3000)[:samples], np.zeros(samples, np.float32), song(2000)]
    assert np.isfinite(bioembed.load_embedder(name, species=species).embed(waveforms)).all()


@pytest.mark.parametrize("compact", [True, False])
def test_lagcov_hears_the_order_of_notes_but_not_their_number_or_gain(compact):
    def phrase(pitches, repeats):
        notes = [np.sin(np.arange(1500) * hertz / 3500) * np.hanning(1500) for hertz in pitches]
        sound = np.tile(np.concatenate(notes), repeats)
        return (sound + np.random.default_rng(0).normal(0, 0.01, len(sound))).astype(np.float32)

    rising = (3000, 4000, 5500)
    lagcov = bioembed.load_embedder("lagcov", species="great-tit", options={"compact": compact})
    first, longer, falling = lagcov.embed(
        [phrase(rising, 6), phrase(rising, 12) / 8, phrase(rising[::-1], 6)]
    )
    assert len(first) == (1015 if compact else 9600)
    assert first @ longer > 0.95 > 0.8 > first @ falling
