"""Choosing a construction and sizing it, before any weight exists. It imports no torch."""

from functools import lru_cache
from numbers import Integral
from typing import get_args

from automata.automaton import Automaton
from automata.errors import InputError, LimitError, unknown_name
from shortcuts.compiler.constructions.cascade import NotSolvableError, cascade_program
from shortcuts.compiler.constructions.problem import Problem
from shortcuts.compiler.constructions.scan import scan_depth, scan_program
from shortcuts.compiler.description import Method
from shortcuts.compiler.language.program import Program
from shortcuts.compiler.lowering.layout import Layout

MAX_LENGTH = 16_384
MAX_PARAMETERS = 100_000_000
MAX_ACTIVATIONS = 300_000_000  # of one MLP on one word
MAX_SUM = 32_768  # float32 running sums are off by up to 2e-6 of their size, and the steps allow 3/8


def _check_request(length: int, method: str | None, max_parameters: int) -> None:
    for name, value in ("length", length), ("max_parameters", max_parameters):
        if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
            raise InputError(f"{name} is {value!r}; give a whole number of at least 1")
    if method not in (None, *get_args(Method)):
        raise unknown_name("method", str(method), get_args(Method))


def _check_length(length: int) -> None:
    if length > MAX_LENGTH:
        raise LimitError(f"length is {length:,}, past the limit of {MAX_LENGTH:,}; use a shorter one")


def _sized(program: Program, length: int, method: Method, max_parameters: int) -> Layout:
    _check_length(length)
    if (largest := length * program.largest_step) > MAX_SUM:
        raise LimitError(
            f"the cascade's running sums reach {largest:,} at length {length:,}, past the limit of {MAX_SUM:,} "
            "that keeps them exact in float32; use a shorter length or the scan method"
        )
    layout = Layout(program, length)
    if layout.parameters > max_parameters:
        raise LimitError(
            f"the {method} would have {layout.parameters:,} parameters ({layout.parameters * 4 / 1e9:.2g} GB), "
            f"past the limit of {max_parameters:,}; raise max_parameters (--max-parameters), or try a shorter "
            "length or the other method"
        )
    units = max((layout.architecture.layer(index)[2] for index in range(layout.depth)), default=0)
    if units * length > MAX_ACTIVATIONS:
        raise LimitError(
            f"the {method} would have an MLP of {units:,} units, which on one word of length {length:,} is past "
            f"the limit of {MAX_ACTIVATIONS:,} activations; try a shorter length or the other method"
        )
    return layout


@lru_cache(maxsize=8)
def _competing_cascade(automaton: Automaton, label: str) -> Program | None:
    """The cascade, unless there is none or no scan could lose to it. One program serves every length."""
    try:
        return cascade_program(Problem.of(automaton, label), ceiling=scan_depth(MAX_LENGTH))
    except (NotSolvableError, LimitError):
        return None


def _cascade(
    automaton: Automaton, length: int, method: Method | None, label: str, limit: int
) -> Layout | None:
    """The cascade if it is asked for, or if it is no deeper than the scan and within the limits."""
    if method == "cascade":
        return _sized(cascade_program(Problem.of(automaton, label)), length, method, limit)
    program = None if method or length == 1 else _competing_cascade(automaton, label)
    if program is None or program.depth > scan_depth(length):
        return None
    try:
        return _sized(program, length, "cascade", limit)
    except LimitError:
        return None


def plan(
    automaton: Automaton,
    length: int,
    *,
    method: Method | None = None,
    label: str = "state",
    max_parameters: int = MAX_PARAMETERS,
) -> tuple[Layout, Method]:
    """All of a compiled model but its weights. Raises `LimitError` for one that is too large."""
    _check_request(length, method, max_parameters)
    _check_length(length := int(length))
    if layout := _cascade(automaton, length, method, label, max_parameters):
        return layout, "cascade"
    return _sized(scan_program(Problem.of(automaton, label), length), length, "scan", max_parameters), "scan"


def constructed_depth(
    automaton: Automaton, length: int, *, method: Method | None = None, label: str = "state"
) -> tuple[int, Method]:
    """The depth and method of the model that `compile` builds, without building it.

    A scan's depth is given even where its weights would pass a limit.

    >>> constructed_depth(Automaton.from_maps([[0, 1], [1, 0]]), 100)
    (1, 'cascade')
    """
    _check_request(length, method, MAX_PARAMETERS)
    automaton.label(label)
    layout = _cascade(automaton, int(length), method, label, MAX_PARAMETERS)
    return (layout.depth, "cascade") if layout else (scan_depth(int(length)), "scan")
