"""A simulated population of great tits.

Version 1 is frozen: models are tuned on it and baselines refer to it, and a test pins its
output. A change to how it draws or sounds needs a new version. All draws use numpy's
`RandomState`, whose streams numpy promises never to change.
"""

from bioembed import DatasetSpec

VERSION = "1"

DATASET = DatasetSpec(
    load="bioembed_birds.simulator.corpus:built_in_corpus",
    summary="SIMULATED songs of 60 great tits, made on first use",
    species="great-tit",
    version=VERSION,
    simulated=True,
    options={"drl": {"steps": 300}, "vae": {"steps": 300}},
)
