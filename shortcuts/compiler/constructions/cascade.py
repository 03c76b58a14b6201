"""A solvable automaton at a depth that does not depend on the length."""

import numpy as np

from automata.algebra.groups import order_text
from automata.algebra.quotients import reachable
from automata.algebra.skeleton import Skeleton
from automata.algebra.verdict import spell, verdict
from automata.errors import InputError, LimitError
from shortcuts.compiler.constructions.abelian import counters, is_abelian
from shortcuts.compiler.constructions.gridworld import find_line, gridworld_program
from shortcuts.compiler.constructions.levels import LevelBuilder, Moves
from shortcuts.compiler.constructions.problem import Problem, conclude
from shortcuts.compiler.language.operations import Term
from shortcuts.compiler.language.program import Output, Program

MAX_IMAGE_SETS = 20_000


class NotSolvableError(InputError):
    """The automaton has no cascade of flip-flops and counters."""


def _abelian_program(problem: Problem) -> Program:
    """One layer: a running sum for each cyclic factor, and its remainder."""
    program, columns = problem.program("abelian group"), {}
    for index, counter in enumerate(counters(problem.table, problem.start), 1):
        name, low, high = f"G/G'[{index}]", counter.steps.min(), counter.steps.max()
        output = Output(f"{name}.step", f"what the symbol adds, less {low}", int(high - low) + 1, "number")
        (step,) = program.lookup([program.of_symbol(counter.steps - low)], output)
        about = f"a running sum; mod {counter.modulus}, a coordinate of the group"
        columns[program.sum(name, about, step, np.arange(low, high + 1), counter.modulus)] = counter.values
    if columns:
        program.mark("quotient", "G/G'", map(program.remainder, columns))
    return conclude(program, problem, [Term.of(columns, np.arange(len(problem.table)))])


def _solvable_skeleton(problem: Problem) -> Skeleton:
    part = reachable(problem.automaton)
    try:
        skeleton = Skeleton(part, max_image_sets=MAX_IMAGE_SETS)
    except LimitError:
        raise LimitError(
            f"{part.name} has too many image sets for a cascade (the limit is {MAX_IMAGE_SETS:,}); "
            "use the scan method"
        ) from None
    if all(each.group.is_solvable for each in skeleton.classes if each.has_group):
        return skeleton
    witness = verdict(skeleton).witnesses[0]
    simple = next(factor for factor in witness.factors if not factor.abelian)
    states = [part.states[state] for state in witness.states[:12]] + ["..."] * (len(witness.states) > 12)
    words = ", ".join(repr(spell(part, word)) for word in witness.words)
    raise NotSolvableError(
        f"{part.name} is not solvable, so no cascade of flip-flops and counters runs it: it contains the "
        f"simple group {simple.name} (order {order_text(simple.order)}). Witness: the words {words} "
        f"permute the states {{{', '.join(states)}}} and generate a group that has it as a factor. "
        "Use the scan method (--method scan), which takes any automaton"
    )


def _holonomy_program(problem: Problem, ceiling: int | None) -> Program:
    skeleton = _solvable_skeleton(problem)
    program = problem.program("solvable group" if problem.is_group else "holonomy cascade")
    sets, symbols = skeleton.sets, np.arange(program.symbols)
    moves, now = Moves(0, np.column_stack([0 * symbols, symbols, 0 * symbols])), program.constant
    for depth in range(1, len(skeleton.layers) + 1):
        level = LevelBuilder(program, skeleton, depth, moves, problem.start)
        if not level.classes:
            continue
        terms, moves = [term for term in level.compile(now) if len(term.rows)], level.below
        if moves.sets.min() >= sets.proper:
            return conclude(program, problem, [Term(t.inputs, t.rows, t.values - sets.proper) for t in terms])
        indexed = [Term(t.inputs, t.rows, np.searchsorted(moves.sets, t.values)) for t in terms]
        about = f"which of {len(moves.sets)} sets of states the levels down to {depth} leave possible"
        (now,) = program.lookup(indexed, Output(f"level{depth}.set", about, len(moves.sets)))
        members = tuple(tuple(problem.originals[sets.states(number)].tolist()) for number in moves.sets)
        program.mark("level", f"level {depth}", [now], members)
        if ceiling is not None and now.at > 2 * ceiling:
            raise LimitError(f"the cascade has more than {ceiling} layers")
    raise AssertionError("the last level leaves single states")


def cascade_program(problem: Problem, *, ceiling: int | None = None) -> Program:
    """Raises `NotSolvableError`, or `LimitError`, which may also mean that it is deeper than `ceiling`."""
    if problem.is_group and is_abelian(problem.table):
        return _abelian_program(problem)
    if line := find_line(problem.table):
        return gridworld_program(problem, *line)
    return _holonomy_program(problem, ceiling)
