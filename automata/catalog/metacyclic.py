"""Groups with a cyclic subgroup of half their size, beyond the dihedral ones."""

from collections.abc import Sequence

import numpy as np

from automata.automaton import Automaton, Indices
from automata.catalog.groups import Group
from automata.catalog.sizes import at_least
from automata.errors import InputError


class Metacyclic(Group):
    """a^m = 1, b^2 = a^square and ba = a^twist b. Element m * j + i is a^i b^j."""

    def __init__(self, m: int, *, square: int, twist: int) -> None:
        self.m, self.square, self.twist = m, square, twist
        self.order = 2 * m

    def names(self) -> tuple[str, ...]:
        powers = ["", "a", *(f"a^{i}" for i in range(2, self.m))]
        return ("1", *powers[1:], *(f"{power}b" for power in powers))

    def times(self, elements: Indices) -> Indices:
        left_b, left_a = np.divmod(np.arange(self.order)[:, None], self.m)
        right_b, right_a = np.divmod(elements, self.m)
        exponent = left_a + np.where(left_b, self.twist, 1) * right_a + self.square * left_b * right_b
        return self.m * (left_b ^ right_b) + exponent % self.m

    def generators(self, alphabet: str) -> Sequence[int]:
        return [0, 1, self.m]


def dicyclic_group(n: int) -> Metacyclic:
    at_least(2, n=n)
    return Metacyclic(2 * n, square=n, twist=-1)


def semidihedral_group(n: int) -> Metacyclic:
    if n < 16 or n.bit_count() != 1:
        raise InputError(f"n is {n}; a semidihedral group is named by its order, a power of 2 from 16")
    return Metacyclic(n // 2, square=0, twist=n // 4 - 1)


def dicyclic(*, n: int = 3, alphabet: str = "generators") -> Automaton:
    """Of order 4n. Where that is a power of 2, it is the generalised quaternion group."""
    return dicyclic_group(n).automaton(alphabet)


def semidihedral(*, n: int = 16, alphabet: str = "generators") -> Automaton:
    return semidihedral_group(n).automaton(alphabet)
