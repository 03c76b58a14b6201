"""The architecture that a run's settings ask for, and how much work it is. It imports no torch."""

from automata.errors import InputError
from shortcuts.config.settings import Settings
from shortcuts.data.task import Task
from shortcuts.models.architecture import Architecture, read_architecture


def rows(settings: Settings, length: int) -> int:
    """The positions that the model sees for a word of this length."""
    return 2 * length - 1 if settings.data.scratchpad else length


def architecture_for(settings: Settings, task: Task) -> Architecture:
    data, model = settings.data, settings.model
    longest = max([rows(settings, change.length or 1) for change in settings.eval.sets.values()], default=1)
    needed = {
        "symbols": len(task.automaton.symbols),
        "labels": len(task.names),
        "scratchpad": data.scratchpad,
    }
    max_length = max(longest, rows(settings, data.length) + data.max_offset)
    if model.init is None:
        return Architecture.model_validate(
            model.model_dump(exclude={"init"}) | needed | {"max_length": max_length}
        )
    shape = read_architecture(model.init)
    for key, value in needed.items():
        if getattr(shape, key) != value:
            raise InputError(
                f"model.init: the model in {model.init} has {key} = {getattr(shape, key)}, but this task needs "
                f"{value}; start from a model of the same automaton and label"
            )
    if shape.kind == "transformer" and shape.positions == "learned" and shape.max_length < max_length:
        raise InputError(
            f"model.init: the model in {model.init} has {shape.max_length} positions, but this run needs "
            f"{max_length}; lower the length or start from a model made for it"
        )
    return shape.model_copy(update={"dropout": model.dropout})


def layer_weights(shape: Architecture) -> list[int]:
    """The weights that each layer applies to a position. A custom model is taken for a transformer."""
    if shape.kind in ("lstm", "gru"):
        return [(8 if shape.kind == "lstm" else 6) * shape.width**2] * shape.depth
    layers = map(shape.layer, range(shape.depth))
    return [shape.width * (4 * heads * head_width + 2 * hidden) for heads, head_width, hidden in layers]


def rough_parameters(shape: Architecture) -> int:
    layers = layer_weights(shape)[: 1 if shape.shared_layers else None]
    table = shape.vocabulary + shape.labels + shape.max_length * (shape.positions == "learned")
    return sum(layers) + shape.width * table


def step_cost(settings: Settings, shape: Architecture) -> tuple[float, float]:
    """About how many floating-point operations one step takes, and how many activations it keeps."""
    length = rows(settings, settings.data.length)
    positions = settings.train.batch_size * length
    weights = sum(layer_weights(shape)) + shape.width * shape.labels
    attention = shape.depth * length * shape.width * (shape.kind == "transformer")
    return 6.0 * positions * (weights + 2 * attention), positions * (2.0 * weights / shape.width)
