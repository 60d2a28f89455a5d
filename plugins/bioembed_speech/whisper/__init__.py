"""Whisper's encoder, with torch alone."""
