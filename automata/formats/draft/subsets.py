"""The subset construction (Rabin and Scott), within limits."""

from collections import defaultdict
from collections.abc import Iterable

from automata.errors import InputError, LimitError
from automata.formats.draft.machine import Draft
from automata.formats.draft.names import distinct_names

MAX_SUBSETS = 100_000
MAX_STEPS = 5_000_000

Moves = list[list[tuple[int, int]]]
Subset = tuple[int, ...]


def explore(moves: Moves, silent: list[list[int]], starts: Iterable[int]) -> tuple[list[Subset], Moves]:
    """The non-empty sets of states that words reach, the start's first, and the moves between them.

    `moves[state]` lists (symbol, target) pairs, and `silent[state]` the targets of epsilon moves.
    """
    steps = 0
    subsets: list[Subset] = []
    numbers: dict[Subset, int] = {}
    closures: dict[frozenset[int], int] = {}

    def spend(work: int) -> None:
        nonlocal steps
        steps += work
        if len(subsets) > MAX_SUBSETS or steps > MAX_STEPS:
            limit = f"{MAX_STEPS:,} steps" if steps > MAX_STEPS else f"{MAX_SUBSETS:,} states"
            raise LimitError(f"determinising it passes the limit of {limit}; use a smaller one")

    def number(seeds: frozenset[int]) -> int:
        if seeds not in closures:
            reached, queue = set(seeds), list(seeds)
            for state in queue:
                for target in silent[state]:
                    if target not in reached:
                        reached.add(target)
                        queue.append(target)
            subset = tuple(sorted(reached))
            closures[seeds] = numbers.setdefault(subset, len(subsets))
            if len(numbers) > len(subsets):
                subsets.append(subset)
            spend(sum(len(silent[state]) for state in queue))
        return closures[seeds]

    number(frozenset(starts))
    rows: Moves = []
    for subset in subsets:
        targets = defaultdict(list)
        for state in subset:
            for symbol, target in moves[state]:
                targets[symbol].append(target)
        spend(sum(map(len, targets.values())) + 5 * len(targets))
        rows.append([(symbol, number(frozenset(targets[symbol]))) for symbol in sorted(targets)])
    return subsets, rows


def _set_name(names: Iterable[str]) -> str:
    return "{" + ",".join(names) + "}"


def _joint_output(outputs: Iterable[str | None]) -> str | None:
    distinct = sorted({output for output in outputs if output is not None})
    return _set_name(distinct) if len(distinct) > 1 else next(iter(distinct), None)


def determinize(draft: Draft) -> Draft:
    """A deterministic draft whose states are sets of states. Outputs that disagree become sets too."""
    states, symbols = draft.all_states(), draft.all_symbols()
    if not symbols:
        raise InputError("its only transitions are empty moves; it needs at least one symbol")
    moves: Moves = [[] for _ in states]
    silent: list[list[int]] = [[] for _ in states]
    emits = defaultdict(list)
    for source, read, target, output in zip(
        draft.sources, draft.reads, draft.targets, draft.outputs, strict=True
    ):
        if read is not None:
            moves[states[source]].append((symbols[read], states[target]))
            emits[states[source]].append((symbols[read], output))
        elif output is None:
            silent[states[source]].append(states[target])
        else:
            raise InputError(
                f"state {source!r} emits {output!r} without reading a symbol, which no table can do"
            )
    subsets, rows = explore(moves, silent, (states[start] for start in draft.starts))
    old, letters = list(states), list(symbols)
    names = distinct_names(_set_name(old[state] for state in subset) for subset in subsets)
    note = f"determinised: its {len(old):,} states became {len(names):,} sets of states"
    mealy = draft.is_mealy()
    if mealy or draft.state_outputs:
        note += ", and where outputs disagree the output is their set"
    result = Draft(states=names, symbols=letters, starts=names[:1], notes=[*draft.notes, note])
    for name, subset, row in zip(names, subsets, rows, strict=True):
        emitted = defaultdict(list)
        for state in subset if mealy else ():
            for symbol, output in emits[state]:
                emitted[symbol].append(output)
        for symbol, successor in row:
            result.add(name, letters[symbol], names[successor], output=_joint_output(emitted[symbol]))
        if draft.state_outputs:
            joint = _joint_output(draft.state_outputs.get(old[state]) for state in subset)
            result.state_outputs.update({} if joint is None else {name: joint})
    if draft.accepting is not None:
        accepting = {states[name] for name in draft.accepting}
        result.accepting = [
            x for x, subset in zip(names, subsets, strict=True) if not accepting.isdisjoint(subset)
        ]
    return result
