"""A model's weights, fitted to longer words or to another order of the same symbols and labels."""

import copy
import warnings

import numpy as np
import torch
from torch import nn

from automata.errors import InputError
from shortcuts.data.task import stream
from shortcuts.models.architecture import Architecture
from shortcuts.models.building import UserCode, backbone_of, build_model
from shortcuts.models.matching import Matching, Names, match_names


def _with_more_positions(model: nn.Module, longer: Architecture, seed: int) -> nn.Module:
    model = copy.deepcopy(model)
    backbone = backbone_of(model)
    assert backbone
    table = backbone.positions.weight
    # numpy fills an array in order, so a position's row is the same whatever the greatest length.
    shape = (longer.max_length + longer.start_token, longer.width)
    rows = torch.from_numpy(stream(seed, "spare positions").standard_normal(shape, np.float32)).to(table)
    rows *= longer.position_scale
    rows[: len(table)] = table.detach()
    backbone.positions.weight = nn.Parameter(rows, table.requires_grad)
    for part in (model, backbone):
        vars(part).update(architecture=longer)
    return model


def _rebuilt(model: nn.Module, longer: Architecture, seed: int, module: UserCode) -> nn.Module:
    """A user's model may size anything by `max_length`. What grows keeps its trained part."""
    fresh, parameters = build_model(longer, seed=seed, module=module), dict(model.named_parameters())
    state = fresh.state_dict()
    for name, trained in model.state_dict().items():
        if name in parameters or trained.shape == state[name].shape:
            state[name][tuple(map(slice, trained.shape))] = trained
    return fresh.train(model.training)


def lengthened(model: nn.Module, rows: int, *, seed: int, module: UserCode | None = None) -> nn.Module:
    """`model`, or a copy that takes `rows` positions. Those beyond its own get untrained, random vectors."""
    shape = getattr(model, "architecture", None)
    if not isinstance(shape, Architecture) or rows <= shape.max_length:
        return model
    longer = shape.model_copy(update={"max_length": rows})
    if backbone_of(model) is None:
        return model if module is None else _rebuilt(model, longer, seed, module)
    return _with_more_positions(model, longer, seed) if shape.positions == "learned" else model


@torch.no_grad()
def reordered(model: nn.Module, matching: Matching) -> nn.Module:
    """`model`, or a copy that numbers its symbols and labels as the task does."""
    if matching.same_order:
        return model
    model = copy.deepcopy(model)
    backbone = backbone_of(model)
    if backbone is None:
        raise InputError(
            "the model has the task's symbols and labels in another order, and a model of your own cannot be "
            "reordered; list them in the order of the automaton that it was trained on"
        )
    symbols, labels = list(matching.symbols), list(matching.labels)
    tokens = symbols + [len(symbols) + label for label in labels if backbone.architecture.scratchpad]
    backbone.tokens.weight[: len(tokens)] = backbone.tokens.weight[tokens]
    for weight in backbone.head.parameters():
        weight.copy_(weight[labels])
    return model


def matched(model: nn.Module, own: Names, task: Names) -> nn.Module:
    """`reordered` by name, with a note where only the order could be matched."""
    matching = match_names(own, task)
    for note in matching.notes:
        warnings.warn(note, stacklevel=5)
    return reordered(model, matching)
