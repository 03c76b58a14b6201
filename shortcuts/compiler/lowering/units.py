"""MLP units for `Lookup`, `Select` and `Tally`.

Units come in pairs. relu(u + 1/2) - relu(u - 1/2) is exactly 0 below u = -1/2 and exactly 1 above u = 1/2,
and on right inputs |u| is at least 1, so a small error in one layer does not reach the next.
"""

import numpy as np
from numpy.typing import NDArray

from automata.automaton import Indices
from shortcuts.compiler.language.operations import Lookup, Operation, Register, Select, Tally, Term
from shortcuts.compiler.lowering.layout import Layout, Staircases

Array = NDArray[np.float32]

STEEPNESS = 4  # of a step on a running sum, which may then be off by 3/8


class Units:
    """One layer's MLP weights, handed out in order. `down` is held as (unit, residual dimension)."""

    def __init__(self, layout: Layout, up: Array, bias: Array, down: Array) -> None:
        self.layout, self.slots, self.start = layout, layout.slots, layout.features["start"].start
        self.up, self.bias, self.down = up, bias, down.T
        self.used = 0

    def _pairs(self, count: int) -> tuple[Array, Array, Array]:
        """Views of the next pairs of units: up (count, 2, D), bias (count, 2) and down (count, 2, D)."""
        units = slice(self.used, self.used + 2 * count)
        self.used = units.stop
        shape = count, 2, self.layout.width
        return (
            self.up[units].reshape(shape),
            self.bias[units].reshape(count, 2),
            self.down[units].reshape(shape),
        )

    def _emit(self, down: Array, register: Register, amounts: Indices) -> None:
        """Each pair, when on, adds its row of `amounts` to the register."""
        down[:, 0, self.slots[register]], down[:, 1, self.slots[register]] = amounts, -amounts

    def _demand(
        self, up: Array, bias: Array, inputs: tuple[Register, ...], rows: Indices, penalty: int
    ) -> None:
        """Lower each pair by `penalty` for each difference from its row, and on the start token."""
        up[:, :, self.start] = -penalty
        for register, values in zip(inputs, rows.T, strict=True):
            assert register.code != "number"
            bits = register.encode(values)[:, None]
            if register.code == "one-hot":  # nothing is added on a match, so nothing is rounded
                up[:, :, self.slots[register]] = penalty * (bits - 1)
            else:
                up[:, :, self.slots[register]] = penalty * (2 * bits - 1)
                bias -= penalty * bits.sum(-1)

    def _gates(self, outputs: tuple[Register, ...], term: Term) -> None:
        up, bias, down = self._pairs(len(term.rows))
        bias[:] = 1.5, 0.5
        self._demand(up, bias, term.inputs, term.rows, 2)
        for register, values in zip(outputs, term.values.T, strict=True):
            self._emit(down, register, register.encode(values))

    def _stairs(self, outputs: tuple[Register, ...], stairs: Staircases) -> None:
        """The value at 0, and a step at each edge. Steps face away from 0, to keep the units small."""
        self._gates(outputs, Term(stairs.inputs, stairs.rows, stairs.values[:, 0]))
        which, place = stairs.steps.nonzero()
        edges, modulus = stairs.edges[place], stairs.counter.size
        side = np.where(edges > 0, 1, -1)
        up, bias, down = self._pairs(len(edges))
        up[:, :, self.slots[stairs.counter].start] = STEEPNESS * side[:, None]
        bias[:] = (STEEPNESS * side * (0.5 - edges))[:, None] + [0.5, -0.5]
        highest = STEEPNESS * (int(np.abs(stairs.edges).max(initial=0)) + 1)
        self._demand(up, bias, stairs.inputs, stairs.rows[which], 2 ** highest.bit_length())
        for column, register in enumerate(outputs):
            above, below = (stairs.values[which, k % modulus, column] for k in (edges, edges - 1))
            self._emit(down, register, side[:, None] * (register.encode(above) - register.encode(below)))

    def _select(self, operation: Select) -> None:
        """Pair j adds option j less the option before it, if the index is at least j."""
        (output,) = operation.outputs
        values = np.array(list(operation.options))
        columns = [self.slots[option].start for option in operation.options.values()]
        pairs, steep = np.arange(len(values)), 4 * output.size
        up, bias, down = self._pairs(len(values))
        up[:, :, self.slots[operation.index].start] = steep
        bias[:] = steep * (0.5 - values[:, None])
        up[pairs, 0, columns] += 1
        up[pairs[1:], 0, columns[:-1]] -= 1
        up[:, :, self.start] = -steep * (operation.index.size + 1)
        self._emit(down, output, np.ones((len(values), 1), dtype=np.int64))

    def _tally(self, operation: Tally) -> None:
        """Pair j moves the one-hot from j - 1 to j."""
        (output,) = operation.outputs
        self._gates(operation.outputs, Term.of({}, np.array([0])))
        counts = np.arange(1, output.size)
        up, bias, down = self._pairs(len(counts))
        up[:, :, self.slots[operation.total].start] = STEEPNESS
        up[counts - 1, :, [self.slots[mark].start for mark in operation.marks]] = -STEEPNESS
        bias[:] = STEEPNESS * (0.5 - counts[:, None]) + [0.5, -0.5]
        up[:, :, self.start] = -STEEPNESS * output.size
        self._emit(down, output, output.encode(counts) - output.encode(counts - 1))

    def write(self, operation: Operation) -> None:
        if isinstance(operation, Select):
            self._select(operation)
        elif isinstance(operation, Tally):
            self._tally(operation)
        else:
            assert isinstance(operation, Lookup)
            for term in operation.terms:
                if term.counters:
                    self._stairs(operation.outputs, Staircases.of(term, self.layout.length))
                else:
                    self._gates(operation.outputs, term)

    def erase(self, register: Register) -> None:
        """Subtract a register from itself. None but a counter is ever negative."""
        units = slice(self.used, self.used + register.width)
        self.used = units.stop
        self.up[units, self.slots[register]] = np.eye(register.width)
        self.down[units, self.slots[register]] = -np.eye(register.width)
