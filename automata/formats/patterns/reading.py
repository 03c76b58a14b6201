"""`regex:PATTERN` and `regex[ALPHABET]:PATTERN`: the minimal automaton of the words that match whole.

The pattern is parsed by Python's own parser and each character is judged by `re`, so the syntax is
exactly Python's. Thompson's construction and the subset construction then run within limits.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import numpy as np

from automata.algebra.quotients import minimize
from automata.automaton import Automaton, Label, check_size
from automata.errors import InputError, LimitError
from automata.formats.draft.subsets import Moves, explore
from automata.formats.syntax.messages import shown

MAX_NODES = 300_000
MAX_SYMBOLS = 5_000

_SPEC = re.compile(r"regex(\[(?:\\.|[^\\\]])*+\])?:(.*)", re.DOTALL)
_ATOMS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_CATEGORIES = {
    "DIGIT": r"\d",
    "NOT_DIGIT": r"\D",
    "SPACE": r"\s",
    "NOT_SPACE": r"\S",
    "WORD": r"\w",
    "NOT_WORD": r"\W",
}
_REFUSED = {
    "ASSERT": "a lookaround",
    "ASSERT_NOT": "a lookaround",
    "FAILURE": "a lookaround",
    "GROUPREF": "a back-reference",
    "GROUPREF_EXISTS": "a conditional group",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repeat",
    "AT": r"a word boundary, or ^ or $ away from the pattern's ends",
}
_HOW = "give an alphabet, as in regex[a-z0-9]:PATTERN"

Items = tuple[tuple[Any, Any], ...]


def _items(kind: str, value: Any) -> Items:
    """Any single-character node, as the items of a character class."""
    if kind == "IN":
        return tuple((item.name, argument) for item, argument in value)
    return (("NEGATE", None), ("LITERAL", value)) if kind == "NOT_LITERAL" else ((kind, value),)


def _source(items: Items) -> str:
    def written(kind: str, value: Any) -> str:
        if kind == "CATEGORY":
            return _CATEGORIES[value.name.removeprefix("CATEGORY_")]
        if kind == "NEGATE":
            return "^"
        return "-".join(f"\\U{code:08x}" for code in (value if kind == "RANGE" else [value]))

    return "." if items[0][0] == "ANY" else f"[{''.join(written(*item) for item in items)}]"


def _characters(items: Items) -> Iterator[str]:
    """The characters that a class spells out. Of \\d, \\w and \\s, those in ASCII."""
    for kind, value in items:
        if kind == "LITERAL":
            yield chr(value)
        elif kind == "RANGE":
            yield from map(chr, range(value[0], min(value[1], value[0] + MAX_SYMBOLS) + 1))
        elif kind == "CATEGORY" and "NOT" not in value.name:
            yield from re.findall(_source(((kind, value),)), "".join(map(chr, range(128))), re.ASCII)


class _Thompson:
    """A non-deterministic automaton whose moves read atoms: (character class, flags)."""

    def __init__(self) -> None:
        self.atoms: dict[tuple[Items, int], int] = {}
        self.moves: Moves = []
        self.silent: list[list[int]] = []

    def node(self, *sources: int) -> int:
        """A new node, which epsilon moves reach from `sources`."""
        if len(self.moves) >= MAX_NODES:
            raise LimitError(f"its repeats expand past the limit of {MAX_NODES:,} nodes; use smaller counts")
        for source in sources:
            self.silent[source].append(len(self.moves))
        self.moves.append([])
        self.silent.append([])
        return len(self.moves) - 1

    def repeat(self, at: int, low: int, high: int, body: Any, flags: int, ends: tuple[bool, bool]) -> int:
        ends = ends if high == 1 else (False, False)
        for _ in range(low):
            at = self.sequence(self.node(at), body, flags, ends)
        if high == _parser.MAXREPEAT:
            loop = self.node(at)
            self.silent[self.sequence(self.node(loop), body, flags, ends)].append(loop)
            return self.node(loop)
        exits = [at]
        for _ in range(high - low):
            exits.append(self.sequence(self.node(exits[-1]), body, flags, ends))
        return self.node(*exits)

    def sequence(self, at: int, parts: Any, flags: int, ends: tuple[bool, bool]) -> int:
        """Add `parts` after node `at`; return the last node. `ends`: do they begin, and end, the pattern?"""
        for index, (operation, value) in enumerate(parts):
            kind, here = operation.name, (ends[0] and index == 0, ends[1] and index == len(parts) - 1)
            if kind in _ATOMS:
                atom = self.atoms.setdefault((_items(kind, value), flags), len(self.atoms))
                source, at = at, self.node()
                self.moves[source].append((atom, at))
            elif kind == "SUBPATTERN":
                inner = flags & ~(re.ASCII | re.UNICODE) if value[1] & (re.ASCII | re.UNICODE) else flags
                at = self.sequence(self.node(at), value[3], (inner | value[1]) & ~value[2], here)
            elif kind == "BRANCH":
                at = self.node(*(self.sequence(self.node(at), branch, flags, here) for branch in value[1]))
            elif kind in ("MAX_REPEAT", "MIN_REPEAT"):
                at = self.repeat(at, value[0], value[1], value[2], flags, here)
            elif kind != "AT" or not (
                ("BEGINNING" in value.name and here[0]) or ("END" in value.name and here[1])
            ):
                raise InputError(
                    f"it has {_REFUSED.get(kind, kind)}, which is not supported; write it without"
                )
        return at


def _parse(pattern: str, what: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parser.parse(pattern)
    except (re.error, OverflowError) as error:
        raise InputError(f"the {what} is not valid in Python's syntax: {error}") from None


def _alphabet(written: str | None, atoms: list[tuple[Items, int]]) -> tuple[list[str], tuple[str, ...]]:
    """The symbols, and a note if they give a wildcard a meaning that the user may not expect."""
    if written:
        operation, value = _parse(written, "alphabet")[0]
        atoms = [(_items(operation.name, value), 0)]
    kinds = {kind for items, _ in atoms for kind, _ in items}
    if written and "NEGATE" in kinds:
        raise InputError(r"an alphabet cannot be negated; list its characters, with \^ for a caret")
    found: dict[str, None] = {}
    for items, flags in atoms:
        for character in _characters(items):
            cases = (character.lower(), character.upper()) if flags & re.IGNORECASE else ()
            found.update(dict.fromkeys(x for x in (character, *cases) if len(x) == 1))
            if len(found) > MAX_SYMBOLS:
                raise LimitError(f"its alphabet passes the limit of {MAX_SYMBOLS:,} characters; {_HOW}")
    if not found:
        raise InputError(f"it names no character; {_HOW}")
    symbols = list(found) if written else sorted(found)
    if written or kinds <= {"LITERAL", "RANGE"}:
        return symbols, ()
    return symbols, (
        f"its alphabet is the characters that it names, {shown(''.join(symbols))}, so '.', [^...] and "
        f"classes such as \\d match no others; to change that, {_HOW}",
    )


def _numbered_from_start(automaton: Automaton) -> Automaton:
    """States named 0, 1, ... in their order, but the one from which no word matches is `sink`, and last."""
    accepts, count = automaton.labels["accept"].values, len(automaton.states)
    dead = (automaton.table == np.arange(count)[:, None]).all(axis=1) & (accepts == 0)
    order = np.argsort(dead, kind="stable")
    number = np.argsort(order)
    return Automaton(
        number[automaton.table[order]],
        start=int(number[automaton.start]),
        states=tuple("sink" if dead[old] else str(new) for new, old in enumerate(order)),
        labels={"accept": Label.flags(accepts[order])},
    )


def read(spec: str) -> Automaton:
    match = _SPEC.fullmatch(spec)
    if match is None:
        raise InputError(
            r"write regex:PATTERN or regex[ALPHABET]:PATTERN, with \] for a bracket in the alphabet"
        )
    parts, machine = _parse(match[2], "pattern"), _Thompson()
    final = machine.sequence(machine.node(), parts, parts.state.flags, (True, True))
    symbols, notes = _alphabet(match[1], list(machine.atoms))
    check_size(len(machine.atoms), len(symbols), what="its table of character classes")
    matches = np.zeros((len(machine.atoms), len(symbols)), bool)
    for (items, flags), atom in machine.atoms.items():
        matches[atom] = [bool(x) for x in map(re.compile(_source(items), flags).fullmatch, symbols)]
        if not matches[atom].any() and len(items) == 1 and items[0][0] == "LITERAL":
            raise InputError(f"the pattern has {chr(items[0][1])!r}, but the alphabet does not; add it")
    # Symbols that no atom tells apart share a column until the end.
    shared: dict[bytes, int] = {}
    columns = np.array([shared.setdefault(column.tobytes(), len(shared)) for column in matches.T])
    reads = [np.unique(columns[row]).tolist() for row in matches]
    check_size(len(machine.moves), len(shared), what="the pattern")
    moves = [[(column, target) for atom, target in row for column in reads[atom]] for row in machine.moves]
    subsets, rows = explore(moves, machine.silent, [0])
    check_size(len(subsets) + 1, len(symbols))
    table = np.full((len(subsets) + 1, len(shared)), len(subsets))
    for state, row in enumerate(rows):
        table[state, [column for column, _ in row]] = [target for _, target in row]
    accept = Label.flags([final in subset for subset in [*subsets, ()]])
    minimal = _numbered_from_start(minimize(Automaton(table, labels={"accept": accept})))
    return replace(minimal, table=minimal.table[:, columns], symbols=tuple(symbols), name=spec, notes=notes)
