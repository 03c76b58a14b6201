"""Attention heads for `Back`, `Latest` and `Sum`."""

import numpy as np
from numpy.typing import NDArray

from shortcuts.compiler.language.operations import Back, Latest, Operation, Register, Sum
from shortcuts.compiler.lowering.layout import Layout, frequencies

# The score by which the wanted position beats every other. float32 cannot tell 1 + T e^-32 from 1.
SHARPNESS = 32.0


class Heads:
    """One layer's attention weights. `q`, `k` and `v` are (head, coordinate, residual dimension)."""

    def __init__(
        self,
        layout: Layout,
        layer: int,
        qkv: NDArray[np.float32],
        bias: NDArray[np.float32],
        out: NDArray[np.float32],
    ) -> None:
        heads, width = layout.architecture.layer(layer)[:2]
        self.layout, self.slots, self.start = layout, layout.slots, layout.features["start"].start
        self.q, self.k, self.v = qkv.reshape(3, heads, width, layout.width)
        self.q_bias, _, self.v_bias = bias.reshape(3, heads, width)
        self.out = out.reshape(layout.width, heads, width)
        self.unscaled = width**0.5  # undoes the division of the scores

    def write(self, head: int, operation: Operation) -> None:
        if isinstance(operation, Back):
            self._aim_back(head, operation.offset)
            self._carry(head, operation.sources, operation.outputs, operation.fillers)
        elif isinstance(operation, Latest):
            self._aim_latest(head, operation)
            self._carry(head, (operation.source,), operation.outputs, (operation.filler,))
        else:
            assert isinstance(operation, Sum)
            self._sum(head, operation)
        self.q[head] *= self.unscaled
        self.q_bias[head] *= self.unscaled

    def _carry(
        self,
        head: int,
        sources: tuple[Register, ...],
        outputs: tuple[Register, ...],
        fillers: tuple[int, ...],
    ) -> None:
        first = 0
        for source, output, filler in zip(sources, outputs, fillers, strict=True):
            # Only attention writes to the start token's row, so these are zero there.
            assert source.at % 2 == 0 or source.steps
            coordinates = slice(first, first := first + source.width)
            self.v[head, coordinates, self.slots[source]] = np.eye(source.width)
            self.v[head, coordinates, self.start] = source.encode(filler)
            self.out[self.slots[output], head, coordinates] = np.eye(source.width)

    def _aim_back(self, head: int, offset: int) -> None:
        """Position s scores the sum of cos(w (t - offset - s)) over the n frequencies.

        That is n at the right place. Anywhere else one of the cosines is -1, so it is n - 2 at most.
        The start token scores n - 1, and wins just when there is no right place.
        """
        count, waves = frequencies(self.layout.length), self.layout.features["waves"]
        angles = 2 * np.pi * offset / 2 ** np.arange(1, count + 1)
        cos, sin = np.diag(np.cos(angles)), np.diag(np.sin(angles))
        self.q[head, : 2 * count, waves] = SHARPNESS * np.block([[cos, sin], [-sin, cos]]).round(12)
        self.k[head, : 2 * count, waves] = np.eye(2 * count)
        self.q_bias[head, 2 * count] = SHARPNESS * (count - 1)
        self.k[head, 2 * count, self.start] = 1

    def _aim_latest(self, head: int, operation: Latest) -> None:
        """Each step of time gains `SHARPNESS`, and each wrong bit of the key loses more than all of time.

        The start token counts as a match at time 0.
        """
        key, length = operation.key, self.layout.length
        bits = key.encode(operation.wanted)  # (query values, key dimensions)
        asked = SHARPNESS * (length + 1) * np.column_stack([2 * bits - 1, bits.sum(-1)]).T
        if operation.query.size > 1:
            self.q[head, : key.width + 1, self.slots[operation.query]] = asked
        else:
            self.q_bias[head, : key.width + 1] = asked[:, 0]
        self.k[head, : key.width, self.slots[key]] = np.eye(key.width)
        self.k[head, key.width, self.start] = 1
        self.q_bias[head, key.width + 1] = SHARPNESS * length
        self.k[head, key.width + 1, self.layout.features["time"]] = 1

    def _sum(self, head: int, operation: Sum) -> None:
        """The start token scores log(T + 1 - t) and the t others 0, so each of those weighs 1 / (T + 1)."""
        source, steps = operation.source, operation.steps
        self.q[head, 0, self.layout.features["remaining"]] = 1
        self.k[head, 0, self.start] = 1
        if source.code == "one-hot" and source.size > 1:
            self.v[head, 0, self.slots[source]] = steps
        else:
            self.v_bias[head, 0], self.v[head, 0, self.start] = steps[0], -steps[0]
            if source.size > 1:
                self.v[head, 0, self.slots[source]] = steps[1] - steps[0]
        self.out[self.slots[operation.outputs[0]], head, 0] = self.layout.length + 1
