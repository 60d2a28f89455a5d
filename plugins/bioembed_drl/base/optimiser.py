"""Muon (Jordan and others, 2024) for the matrices, and AdamW for the rest.

torch's own Muon is newer than the oldest torch that we allow, takes no convolutions, and computes
in bfloat16, which most processors only emulate.
"""

from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_DECAY = 0.05
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        everything = list(network.parameters())
        self._matrices = [each for each in everything if each.ndim > 1 and min(each.shape[:2]) > 2]
        self._velocities = [torch.zeros_like(each) for each in self._matrices]
        matrices = set(map(id, self._matrices))
        rest = [each for each in everything if id(each) not in matrices]
        self._adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply the gradients, and clear them."""
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        self._adam.zero_grad()
        for matrix, velocity in zip(self._matrices, self._velocities, strict=True):
            if matrix.grad is not None:
                velocity.mul_(_MOMENTUM).add_(matrix.grad)
                direction = _orthogonal((matrix.grad + _MOMENTUM * velocity).flatten(1))
                # This size makes one rate suit both optimisers.
                size = 0.2 * max(direction.shape) ** 0.5
                matrix.mul_(1 - rate * _DECAY).sub_(
                    direction.reshape(matrix.shape), alpha=rate * size
                )
                matrix.grad = None

    def state_dict(self) -> dict[str, Any]:
        return {"velocities": self._velocities, "adam": self._adam.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._velocities = state["velocities"]
        self._adam.load_state_dict(state["adam"])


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
