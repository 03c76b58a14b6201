"""The names of weights in files, where they differ from the backbone's own.

A mixer with `stored_name(layer, name)` renames its block's weights, so that files of every release are alike.
"""

from typing import Any

from torch import nn


def _renamings(model: Any, prefix: str) -> dict[str, str]:
    return {
        f"{prefix}blocks.{layer}.{name}": prefix + block.mixing.stored_name(layer, name)
        for layer, block in enumerate(model.blocks)
        if hasattr(block.mixing, "stored_name")
        for name, _ in block.named_parameters()
    }


def _on_saving(model: nn.Module, state: dict[str, Any], prefix: str, *_: Any) -> None:
    for own, stored in _renamings(model, prefix).items():
        state[stored] = state.pop(own)


def _on_loading(model: nn.Module, state: dict[str, Any], prefix: str, *_: Any) -> None:
    for own, stored in _renamings(model, prefix).items():
        if stored in state:
            state[own] = state.pop(stored)


def keep_stored_names(model: nn.Module) -> None:
    model.register_state_dict_post_hook(_on_saving)
    model.register_load_state_dict_pre_hook(_on_loading)
