"""What a model can and cannot see, found by trying it."""

import copy

import torch
from torch import Tensor, nn

from shortcuts.models.calling import as_logits, device_of
from shortcuts.models.scratchpad import Scratchpad

_WORDS = 4
_TOLERANCE = 1e-4  # of the logits' spread


def _shaken(model: nn.Module) -> nn.Module:
    """A copy with noise on its weights, so that a path which starts at zero is seen too."""
    model = copy.deepcopy(model.inner if isinstance(model, Scratchpad) else model)
    for weight in model.parameters():
        if weight.is_floating_point():
            weight.add_(0.05 * torch.randn_like(weight))
    return model


def _differ(one: Tensor, two: Tensor) -> bool:
    return bool((one - two).abs().max() > _TOLERANCE * (one.max() - one.min()).clamp_min(1e-6))


def _logits(model: nn.Module, tokens: Tensor, labels: int) -> Tensor:
    torch.manual_seed(1)  # the same dropout on every call
    return as_logits(model(tokens), labels)


@torch.no_grad()
def sees_future(model: nn.Module, *, vocabulary: int, labels: int, rows: int) -> bool:
    """Whether changing later symbols changes earlier logits, in training or in scoring."""
    if rows < 2 or vocabulary < 2:
        return False
    with torch.random.fork_rng():
        torch.manual_seed(0)
        trial, device = _shaken(model), device_of(model)
        tokens = torch.randint(vocabulary, (_WORDS, rows), device=device)
        others = (tokens + torch.randint_like(tokens, 1, vocabulary)) % vocabulary
        for training in (False, True):
            before = _logits(trial.train(training), tokens, labels)
            for kept in sorted({1, rows // 3 + 1, rows // 2, rows - 1}):
                after = _logits(trial, torch.cat([tokens[:, :kept], others[:, kept:]], dim=1), labels)
                if _differ(before[:, :kept], after[:, :kept]):
                    return True
    return False


@torch.no_grad()
def cannot_count(model: nn.Module, *, symbol: int, labels: int, rows: int) -> bool:
    """Whether the logits are equal at every position of a word that repeats one symbol."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        logits = _logits(
            _shaken(model).eval(), torch.full((1, rows), symbol, device=device_of(model)), labels
        )
    return not _differ(logits, logits[:, :1])
