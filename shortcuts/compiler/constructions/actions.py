"""A small action that still determines the state: S5 moves 5 points, where its table has 120 states.

A congruence is a partition of the states that every symbol respects. If several have only singletons in
common, the state is the tuple of its blocks, and it is enough to follow the blocks.
"""

from dataclasses import dataclass

import numpy as np

from automata.automaton import Indices
from shortcuts.compiler.constructions.problem import within

CHAINS = 24  # of ever coarser congruences
TRIES = 8  # to coarsen one congruence, before it is taken to be maximal
MAX_SEARCHED = 50_000  # states
MAX_POINTS = 1000  # of an action worth having


@dataclass(frozen=True, eq=False)
class Action:
    """`points[c, q]` is coordinate c of state q. The symbols move every coordinate by `table`."""

    table: Indices  # (points, symbols)
    points: Indices  # (coordinates, states)


def _merged(table: Indices, first: int, second: int) -> Indices:
    """Each state's block, in the finest congruence that joins these two."""
    rows, leaders = table.tolist(), list(range(len(table)))

    def leader(state: int) -> int:
        while leaders[state] != state:
            leaders[state] = leaders[leaders[state]]
            state = leaders[state]
        return state

    pairs = [(first, second)]
    while pairs:
        one, other = map(leader, pairs.pop())
        if one != other:
            leaders[other] = one
            pairs.extend(zip(rows[one], rows[other], strict=True))
    return np.unique([leader(state) for state in range(len(table))], return_inverse=True)[1]


def _quotient(table: Indices, blocks: Indices) -> Indices:
    return blocks[table[np.unique(blocks, return_index=True)[1]]]


def transitive_symbols(table: Indices) -> list[int]:
    """A few symbols that reach every state."""
    chosen: list[int] = []
    reached = np.array([0])
    while len(reached) < len(table):
        chosen.append(int(np.isin(table[reached], reached).all(axis=0).argmin()))
        reached = within(table[:, chosen], 0)
    return chosen


def _quotients(table: Indices, few: Indices) -> list[Indices]:
    """Tables of quotients found by a seeded search, the smallest first."""
    random, found = np.random.default_rng(0), {}
    for _ in range(CHAINS if len(table) < 2000 else CHAINS // 4):
        blocks, small, tries = np.arange(len(table)), few, TRIES
        while tries and len(small) > 2:
            coarser = _merged(small, *random.choice(len(small), 2, replace=False).tolist())
            tries -= 1
            if coarser.any():
                blocks, small, tries = coarser[blocks], _quotient(small, coarser), TRIES
                found[small.tobytes()] = blocks
    proper = [(blocks, _quotient(table, blocks)) for blocks in sorted(found.values(), key=np.max)[:CHAINS]]
    return [small for blocks, small in proper if (small[blocks] == blocks[table]).all()]


def _coordinates(table: Indices, small: Indices) -> Indices:
    """(coordinates, states): every map from the states to the points that commutes with the symbols."""
    images = np.empty((len(table), len(small)), dtype=np.int64)
    images[0] = np.arange(len(small))
    queue, seen = [0], {0}
    for state in queue:
        for symbol, target in enumerate(table[state].tolist()):
            if target not in seen:
                seen.add(target)
                queue.append(target)
                images[target] = small[images[state], symbol]
    return np.array([points for points in images.T if (small[points] == points[table]).all()])


def _told_apart(actions: list[Action]) -> int:
    """How many classes of states their coordinates distinguish."""
    points = [action.points for action in actions]
    return np.unique(np.vstack(points), axis=1).shape[1] if points else 1


def _thinned(actions: list[Action]) -> list[Action]:
    """With only those coordinates that tell more states apart than the ones before."""
    classes, thinned = np.zeros_like(actions[0].points[0]), []
    for action in actions:
        useful = []
        for points in action.points:
            finer = np.unique(classes * len(action.table) + points, return_inverse=True)[1]
            if finer.max() > classes.max():
                classes = finer
                useful.append(points)
        if useful:
            thinned.append(Action(action.table, np.array(useful)))
    return thinned


def small_actions(table: Indices) -> list[Action]:
    """Actions that together determine the state of a transitive permutation automaton, cheaply."""
    count = len(table)
    whole = [Action(table, np.arange(count)[None])]
    if count > MAX_SEARCHED:
        return whole
    actions: list[Action] = []
    for small in _quotients(table, table[:, transitive_symbols(table)]):
        if len(small) > MAX_POINTS or _told_apart(actions) == count:
            break
        actions += _thinned([Action(small, _coordinates(table, small))])
    if _told_apart(actions) < count:
        return whole
    for action in actions[::-1]:
        others = [other for other in actions if other is not action]
        if _told_apart(others) == count:
            actions = others
    return min(whole, _thinned(actions), key=lambda some: sum(len(each.table) ** 2 for each in some))
