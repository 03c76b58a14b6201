"""The one transformer class, for trained and compiled weights alike."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from automata.errors import InputError
from shortcuts.models.architecture import Architecture
from shortcuts.models.kernels import PlainAttention, suits_plain_attention
from shortcuts.models.layers import Dropout, Embedding, Linear, Norm
from shortcuts.models.positions import distance_bias, rotate, sinusoids

Edit = Callable[[int, Tensor], Tensor]


@dataclass(frozen=True)
class Trace:
    """One forward pass, laid open. Rows are the T positions, after the start token if there is one."""

    logits: Tensor  # (B, T, labels)
    residual: list[Tensor]  # 1 + 2 * depth of (B, rows, D): the embedding, then after each attention and MLP
    attention: list[Tensor]  # depth of (B, H, rows, rows)


class Attention(nn.Module):
    """Scores are q.k / sqrt(head_width). The outputs of `qkv` are ordered (q k v, head, coordinate)."""

    def __init__(self, shape: Architecture, heads: int, head_width: int, gain: float) -> None:
        super().__init__()
        self.heads, self.head_width, self.mask = heads, head_width, shape.mask
        self.rotary = shape.positions == "rotary"
        self.biased = shape.positions == "alibi" or shape.recency_bias
        self.qkv = Linear(shape.width, 3 * heads * head_width)
        self.out = Linear(heads * head_width, shape.width, gain=gain)

    def pattern(self, q: Tensor, k: Tensor) -> Tensor:
        length = q.shape[-2]
        scores = q @ k.mT * max(self.head_width, 1) ** -0.5  # (B, H, T, T)
        if self.biased:
            scores = scores + distance_bias(self.heads, length, q.device)
        future = torch.ones(length, length, dtype=torch.bool, device=q.device).triu(1)
        if self.mask in ("causal", "zero_before"):
            scores = scores.masked_fill(future, -torch.inf if self.mask == "causal" else 0.0)
        weights = scores.softmax(-1)
        return weights.masked_fill(future, 0.0) if self.mask == "zero_after" else weights

    def forward(self, x: Tensor, patterns: list[Tensor] | None = None) -> Tensor:
        batch, length, _ = x.shape
        projected = self.qkv(x).view(batch, length, 3, self.heads, self.head_width)
        usual = patterns is None and self.heads and not self.biased and self.mask in ("causal", "none")
        if usual and self.training and not self.rotary and suits_plain_attention(x):
            mask = x.new_full((length, length), -torch.inf if self.mask == "causal" else 0.0).triu_(1)
            return self.out(PlainAttention.apply(projected, mask).flatten(2))
        q, k, v = (part.transpose(1, 2) for part in projected.unbind(2))  # (B, H, T, d) each
        if self.rotary:
            q, k = rotate(q), rotate(k)
        if usual:
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=self.mask == "causal")
        else:
            weights = self.pattern(q, k)
            mixed = weights @ v
            if patterns is not None:
                patterns.append(weights)
        return self.out(mixed.transpose(1, 2).flatten(2))


class SwiGLU(nn.Module):
    """The first half of the inputs gates the second (Shazeer, arXiv 2002.05202)."""

    def forward(self, x: Tensor) -> Tensor:
        gate, value = x.chunk(2, dim=-1)
        return F.silu(gate) * value


class MLP(nn.Module):
    def __init__(self, width: int, hidden: int, activation: str, gain: float) -> None:
        super().__init__()
        self.up = Linear(width, 2 * hidden if activation == "swiglu" else hidden)
        self.activation = {"relu": nn.ReLU, "gelu": nn.GELU, "swiglu": SwiGLU}[activation]()
        self.down = Linear(hidden, width, gain=gain)

    def forward(self, x: Tensor) -> Tensor:
        return self.down(self.activation(self.up(x)))


class Block(nn.Module):
    def __init__(self, shape: Architecture, index: int) -> None:
        super().__init__()
        heads, head_width, hidden = shape.layer(index)
        gain = (2 * shape.depth) ** -0.5
        self.attention = Attention(shape, heads, head_width, gain)
        self.mlp = MLP(shape.width, hidden, shape.activation, gain)


class Transformer(nn.Module):
    """A pre-norm transformer from (B, T) symbol indices to (B, T, labels) logits.

    The start token, if there is one, has the last row of `tokens` and the first of `positions`.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = shape = architecture
        self.depth = shape.depth
        self.tokens = Embedding(shape.vocabulary + shape.start_token, shape.width)
        if shape.positions == "learned":
            self.positions = Embedding(shape.max_length + shape.start_token, shape.width)
        self.blocks = nn.ModuleList(Block(shape, i) for i in range(1 if shape.shared_layers else shape.depth))
        self.norm = Norm(shape.norm)
        self.dropout = Dropout(shape.dropout)
        self.head = Linear(shape.width, shape.labels, gain=0.5)

    def embed(self, words: Tensor, offsets: Tensor | None = None) -> Tensor:
        """(B, T) -> (B, rows, D). `offsets`, one per word, shift learned and sinusoidal positions."""
        shape = self.architecture
        words = torch.as_tensor(words, dtype=torch.long, device=self.tokens.weight.device)
        if words.ndim != 2:
            raise InputError(f"words need the shape (batch, length), not {tuple(words.shape)}")
        if shape.positions == "learned" and words.shape[1] > shape.max_length:
            raise InputError(
                f"this model has learned positions up to length {shape.max_length}, not {words.shape[1]}; "
                "train or compile it for the greater length, or use other positions"
            )
        if shape.start_token:
            words = F.pad(words, (1, 0), value=shape.vocabulary)
        x = self.tokens(words)
        places = torch.arange(words.shape[1], device=words.device)
        if offsets is not None:
            places = places + offsets[:, None]
        if shape.positions == "learned":
            x = x + self.positions(places.expand_as(words))
        elif shape.positions == "sinusoidal":
            x = x + sinusoids(places, shape.width)
        return self.dropout(x)

    def _layers(self, x: Tensor, visit: Edit, patterns: list[Tensor] | None) -> Tensor:
        x = visit(0, x)
        for layer in range(self.depth):
            block = self.blocks[layer % len(self.blocks)]
            assert isinstance(block, Block)
            x = visit(2 * layer + 1, x + self.dropout(block.attention(self.norm(x), patterns)))
            x = visit(2 * layer + 2, x + self.dropout(block.mlp(self.norm(x))))
        return self.read_out(x[:, int(self.architecture.start_token) :])

    def read_out(self, x: Tensor) -> Tensor:
        """(B, T, D) rows of the residual stream -> logits."""
        return self.head(self.norm(x))

    def forward(self, words: Tensor, offsets: Tensor | None = None) -> Tensor:
        return self._layers(self.embed(words, offsets), lambda _, x: x, None)

    def trace(self, words: Tensor, *, edit: Edit | None = None) -> Trace:
        """The forward pass with its insides. `edit(i, x)` may replace `residual[i]` before the pass goes on."""
        return self.trace_rows(self.embed(words), edit=edit)

    def trace_rows(self, rows: Tensor, *, edit: Edit | None = None) -> Trace:
        """Like `trace`, from rows that are already embedded."""
        residual: list[Tensor] = []
        patterns: list[Tensor] = []

        def visit(index: int, x: Tensor) -> Tensor:
            residual.append(edit(index, x) if edit else x)
            return residual[-1]

        return Trace(self._layers(rows, visit, patterns), residual, patterns)
