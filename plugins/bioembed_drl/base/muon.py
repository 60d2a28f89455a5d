"""The Muon optimiser (Jordan and others, 2024).

torch's own takes no convolutions, and computes in bfloat16, which most processors only emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9
_DECAY = 0.05
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
            velocity.mul_(_MOMENTUM).add_(matrix.grad)
            direction = _orthogonal((matrix.grad + _MOMENTUM * velocity).flatten(1))
            # This size makes one learning rate suit both Muon and AdamW.
            size = 0.2 * max(direction.shape) ** 0.5
            matrix.mul_(1 - group["lr"] * _DECAY)
            matrix.sub_(direction.reshape(matrix.shape), alpha=group["lr"] * size)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Roughly the nearest matrix whose singular values are all 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
