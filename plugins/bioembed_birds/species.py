"""Species profiles."""

from bioembed import Species

GREAT_TIT = Species(
    name="great-tit",
    summary="Great tit (Parus major): whole songs",
    sample_rate=22_050,
    fmin_hz=1_500,
    fmax_hz=10_000,
    min_duration_s=0.25,
    max_duration_s=60,
    labels="per-individual",
    min_song_s=0.7,
)

OVENBIRD = Species(
    name="ovenbird",
    summary="Ovenbird (Seiurus aurocapilla): whole songs, one type for each male",
    sample_rate=22_050,
    fmin_hz=1_500,
    fmax_hz=10_000,
    max_duration_s=30,
    labels="per-individual",
    song_gap_s=0.4,
    min_song_s=1.0,
)

ZEBRA_FINCH = Species(
    name="zebra-finch",
    summary="Zebra finch (Taeniopygia guttata): calls, in types that all birds share",
    sample_rate=32_000,
    fmin_hz=400,
    fmax_hz=12_000,
    n_fft=512,
    hop=128,
    n_mels=64,
    min_duration_s=0.01,
    max_duration_s=30,
    labels="shared",
    song_gap_s=0.03,
    min_song_s=0.02,
)

BENGALESE_FINCH = Species(
    name="bengalese-finch",
    summary="Bengalese finch (Lonchura striata domestica): single syllables",
    sample_rate=32_000,
    fmin_hz=500,
    fmax_hz=10_000,
    n_fft=256,
    hop=64,
    n_mels=48,
    min_duration_s=0.005,
    max_duration_s=1,
    labels="per-individual",
    song_gap_s=0.004,
    min_song_s=0.015,
    unit="note",
    bout_gap_s=0.5,
    min_bout_s=0.5,
)
