"""torch's LSTM and GRU, as controls that can track state at any length. Each layer's output replaces the stream."""

from torch import Tensor, nn

from shortcuts.models.architecture import Architecture


class _Gated(nn.Module):
    cell_type: type[nn.LSTM | nn.GRU]

    def __init__(self, shape: Architecture, layer: int) -> None:
        super().__init__()
        self.cell = self.cell_type(shape.width, shape.width, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.cell(x)[0]

    @staticmethod
    def stored_name(layer: int, name: str) -> str:
        """Files name the weights as one torch module of many layers would."""
        return f"cells.{name.removeprefix('mixer.cell.').removesuffix('_l0')}_l{layer}"


class LSTM(_Gated):
    cell_type = nn.LSTM


class GRU(_Gated):
    cell_type = nn.GRU
