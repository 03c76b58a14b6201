"""Aperiodic, solvable or non-solvable: read from the holonomy groups, without listing the semigroup."""

from dataclasses import dataclass

import numpy as np

from automata.algebra.composition import abelian_invariants, composition_series
from automata.algebra.graphs import shortest_word
from automata.algebra.image_sets import MAX_IMAGE_SETS
from automata.algebra.simple_groups import SimpleGroup
from automata.algebra.skeleton import SetClass, Skeleton, skeleton_of
from automata.automaton import Automaton


@dataclass(frozen=True)
class Witness:
    """A holonomy group, and words (as symbol indices) that show it.

    `entry` maps all the automaton's states onto `states`. Each of `words` permutes `states`, and what they
    do to that set's tiles generates the group. `cycle` is a cycle of states under `words[0]`. `factors`
    follow a composition series, and `derived_orders` the derived series, from the top.
    """

    order: int
    factors: tuple[SimpleGroup, ...]
    derived_orders: tuple[int, ...]
    abelian_quotient: tuple[int, ...]
    states: tuple[int, ...]
    entry: tuple[int, ...]
    words: tuple[tuple[int, ...], ...]
    cycle: tuple[int, ...]

    @property
    def solvable(self) -> bool:
        return all(factor.abelian for factor in self.factors)


@dataclass(frozen=True)
class Verdict:
    """`kind` is "aperiodic", "solvable" or "non-solvable".

    `factors` are the distinct simple groups, smallest first, each with `.name`, `.order` and `.abelian`.
    `witnesses` has one entry per sort of holonomy group: non-solvable ones first, then the largest.
    """

    kind: str
    factors: tuple[SimpleGroup, ...]
    witnesses: tuple[Witness, ...]


def spell(automaton: Automaton, word: tuple[int, ...]) -> str:
    """A word of symbol indices as its symbols' names, with spaces between."""
    return " ".join(automaton.symbols[symbol] for symbol in word)


def _witness(set_class: SetClass, factors: tuple[SimpleGroup, ...]) -> Witness:
    skeleton, group, states = set_class.skeleton, set_class.group, set_class.states
    words = set_class.generating_words()
    images = skeleton.automaton.run(words[0], start=np.arange(len(skeleton.automaton.states)))[:, -1]
    cycle = [int(states[np.argmax(images[states] != states)])]
    while images[cycle[-1]] != cycle[0]:
        cycle.append(int(images[cycle[-1]]))
    return Witness(
        order=group.order,
        factors=factors,
        derived_orders=tuple(term.order for term in group.derived_series),
        abelian_quotient=tuple(abelian_invariants(group)),
        states=tuple(states.tolist()),
        entry=shortest_word(skeleton.sets.successors, 0, set_class.representative),
        words=tuple(words),
        cycle=tuple(cycle),
    )


def verdict(automaton: Automaton | Skeleton, *, max_image_sets: int = MAX_IMAGE_SETS) -> Verdict:
    """Which simple groups a cascade for the automaton needs. All its states count, reachable or not.

    Raises `LimitError` past `max_image_sets`.

    >>> found = verdict(Automaton.from_maps([[1, 2, 3, 4, 0], [1, 0, 2, 3, 4]]))
    >>> found.kind, [factor.name for factor in found.factors]
    ('non-solvable', ['C2', 'A5'])
    """
    skeleton = skeleton_of(automaton, max_image_sets)
    examined, sorts = set(), {}
    for set_class in skeleton.classes:
        if not set_class.has_group:
            continue
        group = set_class.group
        if (generators := tuple(g.tobytes() for g in group.generators)) in examined:
            continue
        examined.add(generators)
        factors = tuple(step.factor for step in composition_series(group))
        sort = (*sorted(factors), *(term.order for term in group.derived_series), *abelian_invariants(group))
        if sort not in sorts:
            sorts[sort] = _witness(set_class, factors)
    witnesses = sorted(sorts.values(), key=lambda witness: (witness.solvable, -witness.order))
    if not witnesses:
        return Verdict("aperiodic", (), ())
    kind = "solvable" if all(witness.solvable for witness in witnesses) else "non-solvable"
    distinct_factors = {factor for witness in witnesses for factor in witness.factors}
    return Verdict(kind, tuple(sorted(distinct_factors)), tuple(witnesses))
