"""A model's figures on held-out words."""

import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
import torch.nn.functional as F
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from torch import nn

from automata.automaton import Automaton, Indices, Label
from automata.errors import InputError, LimitError
from shortcuts.data.task import UNSCORED, Task, Words
from shortcuts.models.scratchpad import Scratchpad
from shortcuts.records import FRONTIER_ACCURACY, Quotient, Scores

_ACTIVATIONS_AT_ONCE = 2**26


def _words_at_once(model: nn.Module, length: int, device: torch.device) -> int:
    """Few enough for a CPU's cache, and for the very wide MLPs of compiled models."""
    widest = max(max(weight.shape, default=1) for weight in model.parameters())
    positions = min(65536 if device.type == "cuda" else 2048, _ACTIVATIONS_AT_ONCE // widest)
    return max(1, positions // length)


@torch.no_grad()
def predict(model: nn.Module, words: Words, *, shared: bool = False) -> tuple[Indices, float]:
    """The (count, T) predictions and the mean loss. With `shared`, DDP's ranks each take a part of the words."""
    device = next(model.parameters()).device
    symbols, labels, targets = (
        torch.as_tensor(x, device=device) for x in (words.symbols, words.labels, words.targets)
    )
    predictions, loss = torch.zeros_like(symbols), torch.zeros((), dtype=torch.float64, device=device)
    size = _words_at_once(model, symbols.shape[1], device)
    rank, ranks = (dist.get_rank(), dist.get_world_size()) if shared else (0, 1)
    was_training = model.training
    model.eval()
    firsts: Iterable[int] = range(rank * size, len(symbols), ranks * size)
    if sys.stderr.isatty():  # never in a worker
        firsts = track(firsts, "Scoring", console=Console(stderr=True), transient=True)
    for first in firsts:
        part = slice(first, first + size)
        logits = model(symbols[part], labels[part]) if isinstance(model, Scratchpad) else model(symbols[part])
        predictions[part] = logits.argmax(-1)
        loss += F.cross_entropy(
            logits.flatten(0, 1), targets[part].flatten(), ignore_index=UNSCORED, reduction="sum"
        )
    model.train(was_training)
    if shared:
        dist.all_reduce(predictions)
        dist.all_reduce(loss)
    scored = int(np.count_nonzero(words.targets != UNSCORED))
    return predictions.cpu().numpy(), loss.item() / max(1, scored)


def _ratios(hits: NDArray[Any], totals: NDArray[Any]) -> list[float | None]:
    return [hit / total if total else None for hit, total in zip(hits.tolist(), totals.tolist(), strict=True)]


def frontier(accuracy: Sequence[float | None]) -> int:
    """The longest prefix whose every position reaches 95%. Unscored positions neither end nor extend it.

    >>> frontier([1.0, 0.96, None, 0.5, 1.0])
    2
    """
    reached = 0
    for position, value in enumerate(accuracy, start=1):
        if value is not None and value < FRONTIER_ACCURACY:
            return reached
        reached = reached if value is None else position
    return len(accuracy)


class Accuracy:
    """How `predictions` fare against `targets`, both (count, T)."""

    def __init__(self, predictions: Indices, targets: Indices) -> None:
        scored, right = targets != UNSCORED, predictions == targets
        if not scored.any():
            raise InputError("no held-out word has a label to score; use more words or longer ones")
        self.by_position = _ratios(right.sum(axis=0), scored.sum(axis=0))
        self.token = float(right.sum() / scored.sum())
        self.figures = {
            "token_accuracy": self.token,
            "last_accuracy": self.by_position[-1],
            "sequence_accuracy": float((right == scored).all(axis=1)[scored.any(axis=1)].mean()),
            "worst_accuracy": min(value for value in self.by_position if value is not None),
        }


@lru_cache(maxsize=8)
def _quotient_labels(automaton: Automaton) -> list[tuple[str, Label]]:
    from automata.algebra.quotients import derived_quotients

    try:
        found = derived_quotients(automaton)
    except LimitError:
        return []
    return [(name, Label(blocks, tuple(map(str, range(blocks.max() + 1))))) for name, blocks in found]


def _quotients(task: Task, words: Words, predictions: Indices) -> list[Quotient]:
    if task.corpus or task.data.label != "state" or task.ignored is not None:
        return []
    rows = []
    for name, label in _quotient_labels(task.automaton):
        targets = np.where(words.targets == UNSCORED, UNSCORED, label.values[words.targets])
        figures = Accuracy(label.values[predictions], targets).figures
        best, scored = task.guessing(words, label)
        rows.append(
            Quotient.model_validate(
                figures | {"name": name, "classes": len(label.names), "chance": best.sum() / scored.sum()}
            )
        )
    return rows


def score(model: nn.Module, task: Task, words: Words, *, shared: bool = False) -> Scores:
    predictions, loss = predict(model, words, shared=shared)
    if not np.isfinite(loss):
        raise FloatingPointError(f"the loss on held-out words of length {task.length} is {loss}")
    accuracy = Accuracy(predictions, words.targets)
    best, scored = task.guessing(words)
    chances = _ratios(best, scored)
    return Scores(
        length=task.length,
        words=len(predictions),
        input=task.description,
        loss=loss,
        **accuracy.figures,  # type: ignore[arg-type]
        chance=best.sum() / scored.sum(),
        last_chance=chances[-1],
        frontier=frontier(accuracy.by_position),
        position_accuracy=accuracy.by_position,
        position_chance=chances,
        entropy=task.entropy() if task.corpus else None,
        source_loss=task.source_loss(words) if task.corpus else None,
        quotients=_quotients(task, words, predictions),
    )
