"""`torch.compile` for the loss, with one graph for every length and every size of stack."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from shortcuts.config.options import Compute
from shortcuts.config.settings import Settings
from shortcuts.training.losses import Loss

_compiled_for: list[str] = []  # the settings behind the graphs that this process holds


def compiled_loss(loss: Loss, settings: Settings, compute: Compute) -> Callable[..., Tensor]:
    """Past its limit on recompilations torch would go on uncompiled without a word. Here that is an error."""
    if compute.compile == "off":
        return loss
    key = settings.model_dump_json(exclude={"seed": True, "eval": True, "train": {"lr", "steps"}})
    if _compiled_for != [key]:  # another model's graphs would count towards the limit
        torch.compiler.reset()
        _compiled_for[:] = [key]
    data = settings.data
    # A stack shrinks as its members end, unless none can end early.
    shapes_vary = bool(data.min_length or data.curriculum or settings.train.stop_at is not None)
    mode = "reduce-overhead" if compute.compile == "graphs" else "default"
    graph = torch.compile(loss, mode=mode, dynamic=shapes_vary)

    def call(*arguments: Any) -> Tensor:
        with torch._dynamo.config.patch(
            force_parameter_static_shapes=False, fail_on_recompile_limit_hit=True
        ):
            return graph(*arguments)

    return call
