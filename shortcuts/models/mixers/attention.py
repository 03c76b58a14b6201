"""Softmax attention, with the position codes that act inside it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from shortcuts.models.architecture import Architecture
from shortcuts.models.kernels import PlainAttention, suits_plain_attention
from shortcuts.models.layers import Linear
from shortcuts.models.positions import distance_bias, rotate

ANGLE_PER_VALUE = 0.5


class Attention(nn.Module):
    """Scores are q.k / sqrt(head_width). The outputs of `qkv` are ordered (q k v, head, coordinate).

    The first `counting_heads` heads leave their queries and keys unused. They attend evenly, multiply the mean
    by the number of positions in it, and return the sine of that sum. So one coordinate can count modulo p,
    for which an MLP would need a linear piece for each value of the count.
    """

    def __init__(self, shape: Architecture, layer: int) -> None:
        super().__init__()
        self.heads, self.head_width, _ = shape.layer(layer)
        self.mask, self.rotary, self.counting_heads = shape.mask, shape.turns_queries, shape.counting_heads
        self.biased = shape.positions == "alibi" or shape.recency_bias
        self.qkv = Linear(shape.width, 3 * self.heads * self.head_width)
        self.out = Linear(self.heads * self.head_width, shape.width, gain=(2 * shape.depth) ** -0.5)

    def _project(self, x: Tensor) -> Tensor:
        return self.qkv(x).view(*x.shape[:2], 3, self.heads, self.head_width)

    def _queries_keys_values(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        q, k, v = (part.transpose(1, 2) for part in self._project(x).unbind(2))  # (B, H, T, d) each
        return (rotate(q), rotate(k), v) if self.rotary else (q, k, v)

    def _pattern(self, q: Tensor, k: Tensor) -> Tensor:
        length = q.shape[-2]
        scores = q @ k.mT * max(self.head_width, 1) ** -0.5  # (B, H, T, T)
        if self.biased:
            scores = scores + distance_bias(self.heads, length, q.device).to(scores.dtype)
        if self.counting_heads:
            unused, others = scores.tensor_split([self.counting_heads], dim=1)
            scores = torch.cat([torch.zeros_like(unused), others], 1)
        future = torch.ones(length, length, dtype=torch.bool, device=q.device).triu(1)
        if self.mask in ("causal", "zero_before"):
            scores = scores.masked_fill(future, -torch.inf if self.mask == "causal" else 0.0)
        weights = scores.softmax(-1)
        return weights.masked_fill(future, 0.0) if self.mask == "zero_after" else weights

    def _count(self, v: Tensor) -> Tensor:
        """The counting heads' outputs, from all the (B, H, T, d) values."""
        exact_enough = torch.promote_types(v.dtype, torch.float32)  # bf16 would lose the count
        sums = v[:, : self.counting_heads].cumsum(2, dtype=exact_enough)
        return torch.sin(ANGLE_PER_VALUE * sums).to(v.dtype)

    def attend(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The definition: the output, and the (B, H, T, T) pattern behind it."""
        q, k, v = self._queries_keys_values(x)
        pattern = self._pattern(q, k)
        mixed = pattern @ v  # (B, H, T, d)
        if self.counting_heads:
            mixed = torch.cat([self._count(v), mixed[:, self.counting_heads :]], 1)
        return self.out(mixed.transpose(1, 2).flatten(2)), pattern

    def _count_and_attend(self, x: Tensor) -> Tensor:
        q, k, v = self._queries_keys_values(x)
        parts = [self._count(v)]
        if self.counting_heads < self.heads:
            q, k, v = (each[:, self.counting_heads :] for each in (q, k, v))
            parts.append(F.scaled_dot_product_attention(q, k, v, is_causal=True))
        return self.out(torch.cat(parts, 1).transpose(1, 2).flatten(2))

    def forward(self, x: Tensor) -> Tensor:
        """The same output, by a fused kernel where one applies."""
        if self.biased or not self.heads or self.mask not in ("causal", "none"):
            return self.attend(x)[0]
        if self.counting_heads:
            return self._count_and_attend(x)
        if self.training and not self.rotary and suits_plain_attention(x):
            length = x.shape[1]
            mask = x.new_full((length, length), -torch.inf if self.mask == "causal" else 0.0).triu_(1)
            return self.out(PlainAttention.apply(self._project(x), mask).flatten(2))
        mixed = F.scaled_dot_product_attention(*self._queries_keys_values(x), is_causal=self.mask == "causal")
        return self.out(mixed.transpose(1, 2).flatten(2))
