"""The time expansion that brings an animal within the hearing of models of a fixed rate.

One factor serves them all. They share the band below 8 kHz, and within it their scores change
little with the pitch: see benchmarks/time_expansion.py.
"""

import math

# In Hz, of the typical clip's centre. What models hear well enough as it is, is left as it is.
_LEFT_ALONE = 250, 6000
_MOVED_WITHIN = 800, 4000
_HEARD_UP_TO = 8000
_MOST_OCTAVES = 6
_SHORTEST_S = 0.1  # five frames of a speech model


def expansion_for(centre_hz: float, top_hz: float, seconds: float) -> int | float:
    """A power of two, for clips that typically have this centre and this length, in a band
    that ends at `top_hz`.

    A speed-up never lifts the top out of hearing, since a low centre may be that of wind.
    """
    if centre_hz > _LEFT_ALONE[1] and top_hz > _HEARD_UP_TO:
        return 1 << min(math.ceil(math.log2(centre_hz / _MOVED_WITHIN[1])), _MOST_OCTAVES)
    if centre_hz < _LEFT_ALONE[0]:
        wanted = math.ceil(math.log2(_MOVED_WITHIN[0] / centre_hz))
        allowed = math.floor(math.log2(max(min(seconds / _SHORTEST_S, _HEARD_UP_TO / top_hz), 1)))
        if octaves := min(wanted, allowed, _MOST_OCTAVES):
            return 0.5**octaves
    return 1


def expansion_text(expansion: float) -> str:
    return f"{expansion:g} times slower" if expansion > 1 else f"{1 / expansion:g} times faster"
