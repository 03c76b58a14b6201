"""`Automaton(type, states, alphabet, table, starts, accepting)`, of GAP's Automata package.

The table has a row for each letter and an entry for each state. A hole or 0 is a missing transition, and a
list is a choice. In an "epsilon" automaton the last row holds the empty moves.
"""

import string
from typing import Any

from automata.automaton import check_size
from automata.formats.draft.machine import Draft
from automata.formats.gap.values import Compound
from automata.formats.syntax.messages import at_line, shown

_KINDS = ("det", "nondet", "epsilon")


def _list(value: Any, what: str, line: int) -> list[Any]:
    if not isinstance(value, Compound) or value.kind != "list":
        raise at_line(line, f"{what} must be a list")
    return value.items


def _letters(alphabet: Any, rows: int, line: int) -> list[str]:
    """A number of letters stands for a, b, c and so on, or past 26 for a1, a2, a3."""
    if isinstance(alphabet, int):
        given, letters = (
            alphabet,
            list(string.ascii_lowercase[:rows]) if rows <= 26 else [f"a{i + 1}" for i in range(rows)],
        )
    else:
        items = alphabet if isinstance(alphabet, str) else _list(alphabet, "the alphabet", line)
        if not all(isinstance(item, str | int) for item in items):
            raise at_line(line, "the alphabet must be a number, a string or a list of letters")
        given, letters = len(items), list(map(str, items))
    if given != rows:
        raise at_line(
            line, f"the alphabet has {given} letters, but the table has {rows} rows; give each letter a row"
        )
    return letters


def draft_of(call: Compound) -> Draft:
    line = call.line
    if len(call.items) != 6 or call.items[0] not in _KINDS or not isinstance(call.items[1], int):
        raise at_line(
            line,
            'write Automaton("det", states, alphabet, table, starts, accepting), or "nondet" or "epsilon"',
        )
    kind, count, alphabet, table, starts, accepting = call.items
    rows = _list(table, "the table", line)
    check_size(count, len(rows))
    reads: list[str | None] = [*_letters(alphabet, len(rows), line)]
    if kind == "epsilon" and reads:
        reads[-1] = None
    draft = Draft(states=[str(state) for state in range(1, count + 1)])
    draft.symbols = [letter for letter in reads if letter is not None]

    def states(numbers: list[Any], line: int) -> list[str]:
        for number in numbers:
            if not isinstance(number, int) or not 1 <= number <= count:
                found = shown(number) if isinstance(number, int | str) else "another value"
                raise at_line(line, f"expected a state from 1 to {count}, but found {found}")
        return [draft.states[number - 1] for number in numbers]

    for letter, row in zip(reads, rows, strict=True):
        entries = _list(row, "each row of the table", line)
        if len(entries) > count:
            raise at_line(row.line, f"this row has {len(entries)} entries, but there are {count} states")
        for source, entry in zip(draft.states, entries, strict=False):
            targets = entry.items if isinstance(entry, Compound) else [entry]
            for target in states([x for x in targets if x not in (None, 0)], row.line):
                draft.add(source, letter, target, line=row.line)
    draft.starts = states(_list(starts, "the start states", line), line)
    draft.accepting = states(_list(accepting, "the accepting states", line), line)
    draft.check_declared()
    return draft
