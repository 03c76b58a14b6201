"""A real diagonal linear recurrence whose eigenvalues depend on the input."""

import torch
from torch import Tensor, nn

from shortcuts.models.architecture import Architecture
from shortcuts.models.layers import Linear, Norm


class Diagonal(nn.Module):
    """h(t) = a(x(t)) * h(t-1) + b(x(t)), coordinate by coordinate.

    The eigenvalues a lie in (0, 1), or in (-1, 1), which parity needs (Grazzi et al., arXiv 2411.12537).
    """

    def __init__(self, shape: Architecture, layer: int) -> None:
        super().__init__()
        self.lowest = -1.0 if shape.negative_eigenvalues else 0.0
        self.norm = Norm(shape.norm)
        self.gates = Linear(shape.width, 2 * shape.width, gain=2.0)
        self.initial = nn.Parameter(torch.ones(shape.width))
        self.out = Linear(shape.width, shape.width)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.gates(x).chunk(2, dim=-1)  # (B, T, D) each
        eigenvalues = self.lowest + (1 - self.lowest) * gate.sigmoid()
        inputs = (1 - eigenvalues.abs()) * value  # keeps h bounded at any length
        state: Tensor = self.initial
        states = []
        for a, b in zip(eigenvalues.unbind(1), inputs.unbind(1), strict=True):
            state = torch.addcmul(b, a, state)
            states.append(state)
        return self.out(self.norm(torch.stack(states, dim=1)))

    @staticmethod
    def stored_name(layer: int, name: str) -> str:
        return f"layers.{layer}.{name.removeprefix('mixer.')}"
