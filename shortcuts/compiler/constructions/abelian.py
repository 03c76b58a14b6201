"""An abelian group as counters: each symbol adds to each counter, and the remainders are the element."""

from dataclasses import dataclass
from math import gcd

import numpy as np

from automata.automaton import Indices
from shortcuts.compiler.constructions.actions import transitive_symbols

MAX_MERGED_SPAN = 8  # counters of coprime moduli become one if its steps span no more than this


@dataclass(frozen=True, eq=False)
class Counter:
    modulus: int
    steps: Indices  # by symbol, as near 0 as they can be
    values: Indices  # by state

    @property
    def span(self) -> int:
        return int(self.steps.max(initial=0) - self.steps.min(initial=0))


def _exponents(table: Indices, origin: int) -> tuple[Indices, list[list[int]]]:
    """Each state as a product of powers of a few symbols, and the relations among those symbols."""
    states, exponents = np.array([origin]), np.zeros((1, 0), dtype=np.int64)
    place = np.full(len(table), -1)
    place[origin] = 0
    relations: list[list[int]] = []
    for images in table.T:
        cosets = [states]
        while place[images[cosets[-1][0]]] < 0:
            cosets.append(images[cosets[-1]])
        if len(cosets) > 1:
            relations.append([*(-exponents[place[images[cosets[-1][0]]]]).tolist(), len(cosets)])
            powers = np.arange(len(cosets)).repeat(len(states))
            states = np.concatenate(cosets)
            exponents = np.column_stack([np.tile(exponents, (len(cosets), 1)), powers])
            place[states] = np.arange(len(states))
    return exponents[place], [row + [0] * (len(relations) - len(row)) for row in relations]


def _diagonal(relations: list[list[int]]) -> list[tuple[int, Indices]]:
    """Moduli and linear forms in the exponents that split the group, by integer row and column operations."""
    size = len(relations)
    matrix = np.array(relations + np.eye(size, dtype=int).tolist(), dtype=object)  # the forms ride below
    for k in range(size):
        while (
            np.count_nonzero(matrix[k, k:]) + np.count_nonzero(matrix[k + 1 : size, k]) > 1
            or not matrix[k, k]
        ):
            entries = np.argwhere(matrix[k:size, k:] != 0) + k
            row, column = min(entries, key=lambda entry: abs(matrix[tuple(entry)]))
            matrix[[k, row]] = matrix[[row, k]]
            matrix[:, [k, column]] = matrix[:, [column, k]]
            matrix[k + 1 : size] -= np.outer(matrix[k + 1 : size, k] // matrix[k, k], matrix[k])
            matrix[:, k + 1 :] -= np.outer(matrix[:, k], matrix[k, k + 1 :] // matrix[k, k])
    moduli = [abs(matrix[k, k]) for k in range(size)]
    return [(modulus, (matrix[size:, k] % modulus).astype(np.int64)) for k, modulus in enumerate(moduli)]


def _prime_powers(number: int) -> list[int]:
    powers, prime = [], 2
    while number > 1:
        if number % prime == 0:
            powers.append(gcd(number, prime ** number.bit_length()))
            number //= powers[-1]
        prime += 1
    return powers


def _counter(modulus: int, values: Indices, successors: Indices) -> Counter:
    """Scaled by whichever unit keeps the steps, and so the running sum, smallest."""
    steps = values[successors] % modulus
    inverses = [pow(step, -1, modulus) for step in np.unique(steps).tolist() if gcd(step, modulus) == 1]
    lowest = (modulus - 1) // 2
    units = [1, *inverses[:64], *(unit for unit in range(2, min(modulus, 256)) if gcd(unit, modulus) == 1)]

    def scaled(unit: int) -> Indices:
        return (steps * unit + lowest) % modulus - lowest

    unit = min(units, key=lambda unit: np.ptp(np.append(scaled(unit), 0)))
    return Counter(modulus, scaled(unit), values * unit % modulus)


def is_abelian(table: Indices) -> bool:
    """Whether the symbols of a transitive permutation automaton commute.

    It is enough that a few which reach every state commute with all: only their own products do that.
    """
    return all((step[table] == table[step]).all() for step in table.T[transitive_symbols(table)])


def counters(table: Indices, origin: int) -> list[Counter]:
    """For a transitive abelian group's table. They start at 0 in `origin`."""
    exponents, relations = _exponents(table, origin)
    found: list[Counter] = []
    for modulus, form in _diagonal(relations):
        for power in _prime_powers(modulus):
            new = _counter(power, exponents @ form % power, table[origin])
            for index, old in enumerate(found):
                if gcd(old.modulus, power) == 1:
                    both = _counter(
                        old.modulus * power, old.values * power + new.values * old.modulus, table[origin]
                    )
                    if both.span <= MAX_MERGED_SPAN:
                        found[index] = both
                        break
            else:
                found.append(new)
    return found
