"""Finite fields, as tables of sums and products."""

from functools import cached_property

import numpy as np

from automata.algebra.permutations import prime_factors
from automata.automaton import Indices
from automata.errors import InputError, LimitError

MAX_FIELD = 2_048


class Field:
    """The field of q = p^e elements. An element's digits in base p are a polynomial's coefficients.

    Polynomials are reduced by x^e = r, for the least r that makes x generate all non-zero elements. So for a
    prime q the elements are the residues, and the generator is the least primitive root.

    >>> Field(7).powers.tolist(), Field(4).powers.tolist()
    ([1, 3, 2, 6, 4, 5], [1, 2, 3])
    """

    def __init__(self, q: int) -> None:
        if q > MAX_FIELD:
            raise LimitError(
                f"q is {q}, past the limit of {MAX_FIELD:,} elements for a field; use a smaller one"
            )
        primes = list(prime_factors(q)) if q > 1 else []
        if len(set(primes)) != 1:
            raise InputError(f"q is {q}; a field's size is a prime power, such as 2, 3, 4, 5, 7, 8 or 9")
        self.q, self.p, self.degree = q, primes[0], len(primes)
        self.minus_one = self.p - 1

    @cached_property
    def sums(self) -> Indices:
        table = np.zeros((self.q, self.q), np.int64)
        for place in self.p ** np.arange(self.degree):
            digit = np.arange(self.q) // place % self.p
            table += (digit[:, None] + digit) % self.p * place
        return table

    def _powers_of_x(self, remainder: int) -> list[int]:
        """1, x, x^2, ... for q terms, where x^e is `remainder`."""
        multiples = [0]
        for _ in range(self.p - 1):
            multiples.append(int(self.sums[multiples[-1], remainder]))
        powers = [1]
        for _ in range(self.q - 1):
            overflow, shifted = divmod(powers[-1] * self.p, self.q)
            powers.append(int(self.sums[shifted, multiples[overflow]]))
        return powers

    @cached_property
    def powers(self) -> Indices:
        """The q - 1 non-zero elements, as powers of the generator."""
        candidates = map(self._powers_of_x, range(1, self.q))
        return np.array(next(x[:-1] for x in candidates if x[-1] == 1 and len(set(x)) == self.q - 1))

    def power(self, exponent: int) -> int:
        return int(self.powers[exponent % (self.q - 1)])

    @cached_property
    def products(self) -> Indices:
        exponents = np.arange(self.q - 1)
        table = np.zeros((self.q, self.q), np.int64)
        table[np.ix_(self.powers, self.powers)] = self.powers[(exponents[:, None] + exponents) % (self.q - 1)]
        return table

    @cached_property
    def inverses(self) -> Indices:
        return np.argmax(self.products == 1, axis=1)

    def matrix_products(self, left: Indices, right: Indices) -> Indices:
        """(count, n, n) matrices, each times one (n, n) matrix."""
        if self.degree == 1:
            return left @ right % self.p
        total = np.zeros_like(left)
        for k, row in enumerate(right):
            total = self.sums[total, self.products[:, row][left[:, :, k]]]
        return total
