"""The intermediate form: registers, each with one value per position, and the operations that write them.

`Back`, `Latest` and `Sum` become attention heads. `Lookup`, `Select` and `Tally` become MLP units.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from automata.automaton import Indices

Code = Literal["one-hot", "binary", "number"]


def code_width(code: Code, size: int) -> int:
    """The dimensions that a register takes. One with a single value takes none."""
    return 0 if size == 1 else {"one-hot": size, "binary": (size - 1).bit_length(), "number": 1}[code]


def encode(code: Code, size: int, values: Indices) -> Indices:
    """(...,) values -> (..., width): what stands for them in the residual stream."""
    dimensions = np.arange(code_width(code, size))
    column = np.asarray(values)[..., None]
    if code == "one-hot":
        return (column == dimensions).astype(np.int64)
    return column >> dimensions & 1 if code == "binary" else column + dimensions


@dataclass(frozen=True, eq=False)
class Register:
    """A value in 0..size-1, first held at `Trace.residual[at]`.

    A counter (`steps` is set) holds a running sum, of which only the remainder mod `size` matters.
    """

    name: str
    about: str
    size: int
    code: Code
    at: int
    steps: tuple[int, int] | None = None  # the least and the greatest step, with 0 between them

    @property
    def width(self) -> int:
        return code_width(self.code, self.size)

    def encode(self, values: Indices | int) -> Indices:
        return encode(self.code, self.size, np.asarray(values))


@dataclass(frozen=True, eq=False)
class Term:
    """Part of a function: where the `inputs` hold `rows[i]`, the outputs are `values[i]`.

    A function is a list of terms, of which exactly one row of one matches at each position.
    """

    inputs: tuple[Register, ...]
    rows: Indices  # (rows, inputs)
    values: Indices  # (rows, outputs)

    @classmethod
    def of(cls, columns: dict[Register, Indices], *outputs: Indices) -> Term:
        """From parallel columns. Repeated rows, and registers with one value, are left out."""
        inputs = tuple(register for register in columns if register.size > 1)
        table = np.column_stack([*(columns[register] for register in inputs), *outputs]).astype(np.int64)
        table = np.unique(table, axis=0)
        return cls(inputs, table[:, : len(inputs)], table[:, len(inputs) :])

    @property
    def columns(self) -> dict[Register, Indices]:
        return dict(zip(self.inputs, self.rows.T, strict=True))

    @property
    def counters(self) -> list[Register]:
        return [register for register in self.inputs if register.steps]


@dataclass(frozen=True, eq=False)
class Operation:
    outputs: tuple[Register, ...]

    @property
    def at(self) -> int:
        return self.outputs[0].at

    @property
    def reads(self) -> tuple[Register, ...]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Back(Operation):
    """Each source's value `offset` places back, or its filler where the word is not that long yet."""

    sources: tuple[Register, ...]
    offset: int
    fillers: tuple[int, ...]

    @property
    def reads(self) -> tuple[Register, ...]:
        return self.sources


@dataclass(frozen=True, eq=False)
class Latest(Operation):
    """`source` at the latest position, this one included, where `key` is `wanted[query]`; else `filler`."""

    source: Register
    key: Register
    query: Register
    wanted: Indices
    filler: int

    @property
    def reads(self) -> tuple[Register, ...]:
        return self.source, self.key, self.query


@dataclass(frozen=True, eq=False)
class Sum(Operation):
    """The sum of `steps[source]` up to this position."""

    source: Register
    steps: Indices

    @property
    def reads(self) -> tuple[Register, ...]:
        return (self.source,)


@dataclass(frozen=True, eq=False)
class Lookup(Operation):
    """A table of some registers. Each term reads at most one counter, by its remainder."""

    terms: tuple[Term, ...]

    @property
    def reads(self) -> tuple[Register, ...]:
        """Nothing for a table of the symbol alone, which is part of the embedding."""
        return tuple(register for term in self.terms for register in term.inputs) if self.at else ()


@dataclass(frozen=True, eq=False)
class Select(Operation):
    """The value of `options[index]`. All of them are numbers."""

    index: Register
    options: dict[int, Register]

    @property
    def reads(self) -> tuple[Register, ...]:
        return self.index, *self.options.values()


@dataclass(frozen=True, eq=False)
class Tally(Operation):
    """How many j in 1, 2, ... have `total - marks[j - 1] >= j`. Those that do always come first."""

    total: Register
    marks: tuple[Register, ...]

    @property
    def reads(self) -> tuple[Register, ...]:
        return self.total, *self.marks
