"""Decoding, resampling and every spectrogram."""
