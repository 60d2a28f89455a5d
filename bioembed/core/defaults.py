"""What the commands do when they are told nothing. Start-up reads these, so they need no numpy."""

DEFAULT_DATA = "simulated-great-tit"
DEFAULT_EMBEDDERS = ("random", "mel-stats", "lagcov", "vae", "drl", "blend")
DEFAULT_THRESHOLD_DB = 15.0
DEFAULT_LIKE_EMBEDDER = "blend"
DEFAULT_MIN_SCORE = 0.5
