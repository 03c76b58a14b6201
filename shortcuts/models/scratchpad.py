"""A model that writes each label down before it reads the next symbol."""

import torch
from torch import Tensor, nn

from shortcuts.models.calling import as_logits, as_symbols


class Scratchpad(nn.Module):
    """Wraps a causal model of the sequence symbol, label, symbol, label, ..., symbol."""

    def __init__(self, inner: nn.Module, symbols: int, labels: int) -> None:
        super().__init__()
        self.inner, self.symbols, self.labels = inner, symbols, labels

    def forced(self, words: Tensor, labels: Tensor, *offsets: Tensor) -> Tensor:
        """The (B, T, labels) logits when `labels` are written on the pad, as in training."""
        tokens = torch.stack([words, labels + self.symbols], dim=-1).flatten(1)[:, :-1]  # (B, 2T-1)
        return as_logits(self.inner(tokens, *offsets), self.labels)[:, ::2]

    def forward(self, words: Tensor, guess: Tensor | None = None) -> Tensor:
        """Greedy decoding: the pad holds the model's own labels.

        That pad is the only one that predicts itself. So each pass keeps a pad up to its first
        disagreement with the model, and corrects it. A `guess` saves passes and changes no result.
        """
        words = as_symbols(words, self.symbols, self)
        pad = torch.zeros_like(words) if guess is None else guess.clone()
        length = words.shape[1]
        logits = self.forced(words, pad)
        astray = (logits.argmax(-1) != pad).cumsum(1) > 0  # (B, T): at or after the first disagreement
        for position in range(length - 1):
            rows = astray[:, position]
            if rows.any():
                pad[rows, position] = logits[rows, position].argmax(-1)
                seen = position + 2
                logits[rows, position + 1] = self.forced(words[rows, :seen], pad[rows, :seen])[:, -1]
        return logits
