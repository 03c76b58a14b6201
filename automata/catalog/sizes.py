"""Checks made before a table is built. Counts stop growing once past every limit, so a refusal is instant."""

from collections.abc import Iterable

from automata.automaton import MAX_TRANSITIONS, Indices, Label
from automata.errors import InputError


def at_least(least: int, **options: int) -> None:
    for option, value in options.items():
        if value < least:
            raise InputError(f"{option} is {value}; it must be at least {least}")


def capped_product(factors: Iterable[int]) -> int:
    """The product of positive factors, or some number past the limits."""
    product = 1
    for factor in factors:
        product *= factor
        if product > MAX_TRANSITIONS:
            break
    return product


def stack_count(kinds: int, depth: int) -> int:
    """The number of stacks of at most `depth` items, or some number past the limits."""
    return depth + 1 if kinds == 1 else (kinds ** (min(depth, 64) + 1) - 1) // (kinds - 1)


def numbers(values: Indices, count: int) -> Label:
    """A label whose values are the numbers below `count`."""
    return Label(values, tuple(map(str, range(count))))
