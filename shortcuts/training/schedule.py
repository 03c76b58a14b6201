"""The learning rate over a run. It imports no torch."""

import math

from shortcuts.config.settings import Train

_LATE_SHARE = 0.4


def warmup_steps(train: Train) -> int:
    return min(train.warmup, train.steps // 2)


def rate_factor(train: Train, step: int) -> float:
    """The share of the peak learning rate at a step, counted from 0."""
    warmup = warmup_steps(train)
    if step < warmup:
        return (step + 1) / warmup
    left = max(0, train.steps - step) / (train.steps - warmup)
    shapes = {
        "none": 1.0,
        "linear": left,
        "late": min(1.0, left / _LATE_SHARE),
        "cosine": math.sin(left * math.pi / 2) ** 2,
    }
    return shapes[train.decay]


def decay_start(train: Train) -> int:
    """How many steps come before the decay. Any larger budget with the same warm-up takes the very same ones."""
    warmup = warmup_steps(train)
    if train.decay == "late":
        return math.floor(train.steps - _LATE_SHARE * (train.steps - warmup))
    return train.steps if train.decay == "none" else warmup
