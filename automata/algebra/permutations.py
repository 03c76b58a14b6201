"""Permutations as arrays of images. They act left to right, so "g then h" is `h[g]`."""

import random
from collections.abc import Iterator, Sequence
from itertools import count
from math import lcm

import numpy as np

from automata.algebra.graphs import connected_components
from automata.automaton import Indices


def inverse(g: Indices) -> Indices:
    undone = np.empty_like(g)
    undone[g] = np.arange(len(g))
    return undone


def power(g: Indices, exponent: int) -> Indices:
    result = np.arange(len(g))
    while exponent:
        if exponent & 1:
            result = g[result]
        g, exponent = g[g], exponent >> 1
    return result


def conjugate(g: Indices, by: Indices) -> Indices:
    return by[g[inverse(by)]]


def commutator(g: Indices, h: Indices) -> Indices:
    return h[g[inverse(g[h])]]


def orbits(generators: Sequence[Indices], degree: int) -> Indices:
    """For each point, the least point of its orbit."""
    targets = np.array(generators, dtype=np.int64).ravel()
    return connected_components(degree, np.tile(np.arange(degree), len(generators)), targets)


def cycle_lengths(g: Indices) -> list[int]:
    lengths = np.bincount(orbits([g], len(g)))
    return lengths[lengths > 0].tolist()


def element_order(g: Indices) -> int:
    return lcm(*cycle_lengths(g))


def is_odd(g: Indices) -> bool:
    return (len(g) - len(cycle_lengths(g))) % 2 == 1


def random_elements(generators: Sequence[Indices]) -> Iterator[Indices]:
    """Nearly uniform elements of the generated group, by product replacement. Always the same ones."""
    chance = random.Random(0)
    pool = [generators[i % len(generators)] for i in range(max(6, len(generators) + 2))]
    element, warm_up = pool[0], 5 * len(pool)
    for step in count():
        i = chance.randrange(len(pool))
        pool[i] = pool[i - chance.randrange(1, len(pool))][pool[i]]
        element = pool[i][element]
        if step >= warm_up:
            yield element


def prime_factors(number: int) -> list[int]:
    """With repeats, ascending. The primes in a permutation group's order are at most its degree.

    >>> prime_factors(60)
    [2, 2, 3, 5]
    """
    primes, trial = [], 2
    while trial * trial <= number:
        if number % trial:
            trial += 1
        else:
            primes.append(trial)
            number //= trial
    return [*primes, number] if number > 1 else primes
