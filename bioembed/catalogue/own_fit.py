"""What was fitted to a catalogue's own clips, and so flatters any trial on them."""

from dataclasses import dataclass

import numpy as np

from bioembed._util.arrays import Array, unit_rows


@dataclass(frozen=True, eq=False)
class OwnFit:
    """Whitening draws the clips that it was fitted on nearer to their neighbours than it will draw
    any later clip, and the more so the fewer they are. So clips are named with it undone.

    whitening: the matrix of the `Whitening` that made the vectors, if one did.
    lasting: something else was learnt from the clips, which cannot be undone.
    """

    whitening: Array | None = None
    lasting: bool = False

    def undone(self, unit: Array) -> Array:
        if (matrix := self.whitening) is None:
            return unit
        components, rest = np.hsplit(unit, [len(matrix)])
        # What the axes miss was scaled like a direction in which neighbours hardly differ.
        rest = rest / np.linalg.norm(matrix, 2)
        return unit_rows(np.hstack([components @ np.linalg.inv(matrix), rest]))
