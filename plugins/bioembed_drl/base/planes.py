"""What `drl-base` sees of a log-mel spectrogram."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

Array = NDArray[np.float32]

BANDS = 64
# Frames of the spectrogram in one step of the network.
STRIDE = 4
_RANGE = 6.0  # natural logarithms of magnitude: 52 dB
_MOST_FRAMES = 4096


def levels_of(mel: Array) -> Array:
    levels: Array = np.maximum(mel - mel.max() + np.float32(_RANGE), 0)
    return levels


def pieces_of(mel: Array) -> list[Array]:
    """A very long clip is heard in pieces, so that memory stays bounded."""
    return np.array_split(mel, -(-mel.shape[1] // _MOST_FRAMES), axis=1)


def room_for(frames: int) -> int:
    """The least length of a batch that holds such a clip. No convolution sees beyond it."""
    return frames + STRIDE + -frames % STRIDE


def planes_of(mels: Sequence[Array], frames: int, count: int) -> Array:
    """(clips, frames, bands, count): the level, what is not smooth in frequency, what is not steady
    and, for the second model, the magnitude, in which noise and echo count for little."""
    planes = np.zeros((len(mels), frames, BANDS, count), dtype=np.float32)
    for room, mel in zip(planes, mels, strict=True):
        level, own = levels_of(mel), room[: mel.shape[1]].T
        own[0] = level / 3
        own[1] = (level - uniform_filter1d(level, 15, axis=0, mode="nearest")) * 1.5
        own[2] = (level - uniform_filter1d(level, 21, axis=1, mode="nearest")) * 1.5
        if count > 3:
            own[3] = (np.exp(0.7 * level) - 1) / 12
    return planes
