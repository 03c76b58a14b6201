"""The first release's building blocks, for custom models that were assembled from them.

They take the same arguments, draw the same initial weights and store them under the same names. Nothing in
the toolkit uses them.
"""

import torch
from torch import Tensor, nn

from shortcuts.models.architecture import Architecture
from shortcuts.models.layers import MLP, Embedding, Linear, Norm
from shortcuts.models.mixers import attention
from shortcuts.models.mixers.diagonal import Diagonal


class Attention(attention.Attention):
    def __init__(self, shape: Architecture, heads: int, head_width: int, gain: float) -> None:
        with torch.random.fork_rng(devices=[]):  # these weights are replaced by ones with the caller's gain
            super().__init__(
                shape.model_copy(update={"heads": heads, "head_width": head_width, "depth": 1}), 0
            )
        self.qkv = Linear(shape.width, 3 * heads * head_width)
        self.out = Linear(heads * head_width, shape.width, gain=gain)

    def pattern(self, q: Tensor, k: Tensor) -> Tensor:
        return self._pattern(q, k)

    def forward(self, x: Tensor, patterns: list[Tensor] | None = None) -> Tensor:
        if patterns is None:
            return super().forward(x)
        output, pattern = self.attend(x)
        patterns.append(pattern)
        return output


class Block(nn.Module):
    def __init__(self, shape: Architecture, index: int) -> None:
        super().__init__()
        heads, head_width, hidden = shape.layer(index)
        gain = (2 * shape.depth) ** -0.5
        self.attention = Attention(shape, heads, head_width, gain)
        self.mlp = MLP(shape.width, hidden, shape.activation, gain)


class Gated(nn.Module):
    """An LSTM if `shape.kind` says so, and else a GRU."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.tokens, self.dropout = Embedding(shape.vocabulary, shape.width), nn.Dropout(shape.dropout)
        cell = nn.LSTM if shape.kind == "lstm" else nn.GRU
        between = shape.dropout if shape.depth > 1 else 0.0
        self.cells = cell(shape.width, shape.width, shape.depth, batch_first=True, dropout=between)
        self.head = Linear(shape.width, shape.labels)

    def forward(self, words: Tensor) -> Tensor:
        return self.head(self.cells(self.dropout(self.tokens(words)))[0])


class DiagonalLayer(Diagonal):
    """The diagonal recurrence and an MLP, each added to the stream."""

    def __init__(self, shape: Architecture, index: int) -> None:
        super().__init__(shape, index)
        self.dropout = nn.Dropout(shape.dropout)
        self.mlp = MLP(shape.width, shape.layer(index)[2], shape.activation, 0.5)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.dropout(super().forward(self.norm(x)))
        return x + self.dropout(self.mlp(self.norm(x)))


class LinearRecurrence(nn.Sequential):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.tokens = Embedding(shape.vocabulary, shape.width)
        self.layers = nn.Sequential(*(DiagonalLayer(shape, index) for index in range(shape.depth)))
        self.norm = Norm(shape.norm)
        self.head = Linear(shape.width, shape.labels, gain=0.5)
