"""Groups of matrices over a finite field. The state is a matrix, and a symbol multiplies it on the right."""

import math

import numpy as np

from automata.algebra.permutations import prime_factors
from automata.automaton import MAX_STATES, Automaton, Indices, check_size
from automata.catalog.fields import Field
from automata.catalog.generated import Generated
from automata.catalog.sizes import at_least
from automata.errors import InputError, LimitError


class MatrixGroup(Generated):
    """Elements are named by their rows, as in `[1,0;0,1]`."""

    def __init__(self, n: int, q: int) -> None:
        self.n, self.field = n, Field(q)

    def identity(self) -> Indices:
        return np.eye(self.n, dtype=np.int64)

    def changed(self, entries: dict[tuple[int, int], int]) -> Indices:
        """The identity, but for these entries."""
        matrix = self.identity()
        for place, entry in entries.items():
            matrix[place] = entry
        return matrix

    def multiply(self, elements: Indices, factor: Indices) -> Indices:
        return self.field.matrix_products(elements, factor)

    def keys(self, elements: Indices) -> Indices:
        return elements.reshape(-1, self.n**2) @ self.field.q ** np.arange(self.n**2)[::-1]

    def names(self) -> tuple[str, ...]:
        layout = "[" + ";".join([",".join(["%d"] * self.n)] * self.n) + "]"
        return tuple(map(layout.__mod__, zip(*self.elements.reshape(self.order, -1).T.tolist(), strict=True)))


def _linear_order(n: int, q: int, special: bool, projective: bool) -> int:
    order = math.prod(q**n - q**i for i in range(n))
    if special or projective:
        order //= q - 1
    return order // math.gcd(n, q - 1) if special and projective else order


class LinearGroup(MatrixGroup):
    """GL(n,q); with `special`, those of determinant 1; with `projective`, up to a scalar.

    A projective element is written with 1 as its first non-zero entry.
    """

    def __init__(self, n: int, q: int, *, special: bool = False, projective: bool = False) -> None:
        at_least(2, n=n)
        super().__init__(n, q)
        self.special, self.projective = special or q == 2, projective
        self.order = _linear_order(min(n, 64), q, special, projective)  # A larger n is past the limit anyway.
        if self.order > MAX_STATES:
            raise LimitError(
                f"n is {n} and q is {q}, so the group passes the limit of {MAX_STATES:,} states; use smaller ones"
            )

    def normalised(self, elements: Indices) -> Indices:
        if not self.projective:
            return elements
        top = elements[:, 0]
        leading = top[np.arange(len(top)), np.argmax(top != 0, axis=1)]
        return self.field.products[self.field.inverses[leading][:, None, None], elements]

    def multiply(self, elements: Indices, factor: Indices) -> Indices:
        return self.normalised(super().multiply(elements, factor))

    def generating_elements(self) -> list[Indices]:
        """Two elements. `elements` checks that they give the whole group."""
        field = self.field
        shift = field.minus_one * np.eye(self.n, k=-1, dtype=np.int64)
        shift[0, -1] = 1
        if self.special and field.q <= 3:
            return list(self.normalised(np.array([self.changed({(0, 1): 1}), shift])))
        shift[0, 0] = field.minus_one
        diagonal = self.changed({(0, 0): field.power(1), (1, 1): field.power(-1) if self.special else 1})
        return list(self.normalised(np.array([diagonal, shift])))


class Frobenius(MatrixGroup):
    """The maps x -> ax + b of a field, with a among the k-th roots of 1. It is named by its order n = qk."""

    def __init__(self, n: int) -> None:
        at_least(1, n=n)
        check_size(n, 1, what="the group")
        primes = list(prime_factors(n))
        q = max((p ** primes.count(p) for p in primes), default=1)
        self.order, self.k = n, n // q
        if self.k == 1 or (q - 1) % self.k:
            whole = (
                f"; all maps ax + b of the field of {q} are F{q * (q - 1)}" if self.k == 1 and q > 2 else ""
            )
            raise InputError(
                f"n is {n}; a Frobenius group is named by its order, a prime power q times a divisor of q - 1 "
                f"above 1, as in F20, F21 and F42{whole}"
            )
        super().__init__(2, q)

    def generating_elements(self) -> list[Indices]:
        """A multiplier, and a translation for each dimension of the field over the multiplier's subfield."""
        field = self.field
        subfield = next(d for d in range(1, field.degree + 1) if pow(field.p, d, self.k) == 1)
        translations = (self.changed({(1, 0): field.power(j)}) for j in range(field.degree // subfield))
        multiplier = self.changed({(0, 0): field.power((field.q - 1) // self.k)})
        return [*translations, multiplier]

    def names(self) -> tuple[str, ...]:
        return tuple(f"{a}x+{b}" for a, b in zip(*self.elements[:, :, 0].T.tolist(), strict=True))


class Heisenberg(MatrixGroup):
    """The upper triangular 3 by 3 matrices modulo a prime n, with ones on the diagonal."""

    def __init__(self, n: int) -> None:
        at_least(2, n=n)
        self.order = n**3
        check_size(self.order, 1, what="the group")
        if list(prime_factors(n)) != [n]:
            raise InputError(f"n is {n}; it must be a prime")
        super().__init__(3, n)

    def generating_elements(self) -> list[Indices]:
        return [self.changed({(0, 1): 1}), self.changed({(1, 2): 1})]


def gl(*, n: int = 2, q: int = 3, alphabet: str = "generators") -> Automaton:
    return LinearGroup(n, q).automaton(alphabet)


def sl(*, n: int = 2, q: int = 3, alphabet: str = "generators") -> Automaton:
    return LinearGroup(n, q, special=True).automaton(alphabet)


def pgl(*, n: int = 2, q: int = 7, alphabet: str = "generators") -> Automaton:
    return LinearGroup(n, q, projective=True).automaton(alphabet)


def psl(*, n: int = 2, q: int = 7, alphabet: str = "generators") -> Automaton:
    return LinearGroup(n, q, special=True, projective=True).automaton(alphabet)


def frobenius(*, n: int = 20, alphabet: str = "generators") -> Automaton:
    return Frobenius(n).automaton(alphabet)


def heisenberg(*, n: int = 3, alphabet: str = "generators") -> Automaton:
    return Heisenberg(n).automaton(alphabet)
