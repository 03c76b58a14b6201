"""From an architecture to a module, alone or as a stack."""

import copy
import pkgutil
import runpy
from collections.abc import Callable, Sequence

import torch
from torch import nn

from automata.errors import InputError
from shortcuts.models.architecture import Architecture
from shortcuts.models.recurrent import Gated, LinearRecurrence
from shortcuts.models.scratchpad import Scratchpad
from shortcuts.models.transformer import Transformer

Builder = Callable[[Architecture], nn.Module]

MODELS: dict[str, Builder] = {
    "transformer": Transformer,
    "lstm": Gated,
    "gru": Gated,
    "linear": LinearRecurrence,
}


def find_builder(module: str) -> Builder:
    """Run or import the user's code named by `file.py:name` or `package.module:name`."""
    place, _, name = module.rpartition(":")
    try:
        return runpy.run_path(place)[name] if place.endswith(".py") else pkgutil.resolve_name(module)
    except (KeyError, AttributeError, ImportError) as error:
        raise InputError(f"model.module: cannot find {module!r} ({error!r})") from error


def build_model(shape: Architecture, *, seed: int = 0, module: str | Builder | None = None) -> nn.Module:
    """A model whose initial weights depend on `seed` alone. `module` builds a custom one."""
    builder = MODELS.get(shape.kind) or (find_builder(module) if isinstance(module, str) else module)
    if builder is None:
        raise InputError(
            f"this model was built by your own code, {shape.module!r}, which loading never runs unasked; "
            "name it with module=... or --module"
        )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = builder(shape)
    if shape.scratchpad:
        model = Scratchpad(model, shape)
    vars(model).update(architecture=shape, depth=shape.depth)
    return model


def stack_models(models: Sequence[nn.Module]) -> nn.Module:
    """Transformers of one shape as a single model, whose every parameter has a leading axis of members."""
    stack = copy.deepcopy(models[0])
    for name, _ in list(stack.named_parameters()):
        owner, _, attribute = name.rpartition(".")
        stacked = torch.stack([model.get_parameter(name).detach() for model in models])
        setattr(stack.get_submodule(owner), attribute, nn.Parameter(stacked))
    return stack
