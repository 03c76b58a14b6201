"""Lowering: each operation as attention heads or MLP units, written into arrays that start at zero.

On the start token every MLP is silent and every head returns its filler, so that row is known in advance.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from shortcuts.compiler.language.operations import Lookup
from shortcuts.compiler.lowering.heads import Heads
from shortcuts.compiler.lowering.layout import Layout, frequencies
from shortcuts.compiler.lowering.units import Units

Array = NDArray[np.float32]

MARGIN = 10.0  # between the right logit and every other, at least


def _embed(layout: Layout, tokens: Array, positions: Array) -> None:
    for operation in layout.sublayers[0]:
        assert isinstance(operation, Lookup)
        for term in operation.terms:
            rows = term.rows[:, 0] if term.inputs else slice(-1)
            for register, values in zip(operation.outputs, term.values.T, strict=True):
                tokens[rows, layout.slots[register]] = register.encode(values)
    tokens[-1, layout.features["start"]] = 1
    length = layout.length
    places = np.arange(1, length + 1)[:, None]
    angles = 2 * np.pi * places / 2 ** np.arange(1, frequencies(length) + 1)
    features = {
        "time": places / length,
        "remaining": np.log(length + 1 - places),
        "waves": np.hstack([np.cos(angles), np.sin(angles)]).round(12),
    }
    for name in features.keys() & layout.features.keys():
        positions[1:, layout.features[name]] = features[name]


def _read_out(layout: Layout, weight: Array, bias: Array) -> None:
    """Any table of one one-hot register is linear. So is the choice of the nearest of some codes."""
    answer = layout.program.answer
    labels = answer.values[:, 0]
    if [register.code for register in answer.inputs] == ["one-hot"]:
        weight[labels, layout.slots[answer.inputs[0]].start + answer.rows[:, 0]] = MARGIN
        return
    bias[:] = -MARGIN  # for labels that never occur
    bias[labels] = 0
    for register, values in answer.columns.items():
        codes = register.encode(values)
        weight[labels, layout.slots[register]] = 2 * MARGIN * codes
        bias[labels] -= MARGIN * (codes**2).sum(-1)


def write_weights(layout: Layout, arrays: Mapping[str, Array]) -> None:
    """Fill `arrays`, which has the names and shapes of the transformer's parameters."""
    _embed(layout, arrays["tokens.weight"], arrays["positions.weight"])
    for layer in range(layout.depth):
        attention, mlp = f"blocks.{layer}.attention", f"blocks.{layer}.mlp"
        heads = Heads(
            layout, layer, *(arrays[f"{attention}.{x}"] for x in ("qkv.weight", "qkv.bias", "out.weight"))
        )
        for index, operation in enumerate(layout.sublayers[2 * layer + 1]):
            heads.write(index, operation)
        units = Units(layout, *(arrays[f"{mlp}.{x}"] for x in ("up.weight", "up.bias", "down.weight")))
        for operation in layout.sublayers[2 * layer + 2]:
            units.write(operation)
        for register in layout.erased_at(2 * layer + 2):
            units.erase(register)
        assert units.used == len(units.bias)
    _read_out(layout, arrays["head.weight"], arrays["head.bias"])
