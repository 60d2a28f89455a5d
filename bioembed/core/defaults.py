"""What the commands do when they are told nothing. Start-up reads these, so they need no numpy."""

DEFAULT_DATA = "simulated-great-tit"
DEFAULT_EMBEDDERS = ("random", "mel-stats", "lagcov", "vae", "drl", "blend")
DEFAULT_LIKE_EMBEDDER = "blend"
DEFAULT_MIN_SCORE = 0.5
SURE = 0.75  # a note to which the network gives a lower score is as likely to be noise
WANTED_PRECISION = 0.9
