"""The largest inputs that are taken. Beyond them a run would exhaust memory, so it refuses."""

MOST_CLIP_SECONDS = 3600
# Of all channels together: an hour of stereo at 48 kHz, or 15 minutes of mono at 384 kHz.
MOST_CLIP_SAMPLES = 350_000_000
LEAST_SAMPLE_RATE = 100
MOST_SAMPLE_RATE = 2_000_000
MOST_TABLE_BYTES = 500_000_000
