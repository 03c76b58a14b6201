"""Edges labelled with guards. The symbols are then the valuations of the propositions.

MONA writes a guard as a matrix, with a row for each track and a column for each case, where X is either bit.
LTLf2DFA and Spot write a formula. Nothing in a file says that its labels are guards, so `find` goes by evidence.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from automata.errors import InputError, LimitError
from automata.formats.dot import formulas
from automata.formats.dot.formulas import Formula, Truth
from automata.formats.dot.labels import Arrow, text_of
from automata.formats.draft.machine import Draft
from automata.formats.syntax.messages import at_line

MAX_PROPOSITIONS = 16
MAX_TRANSITIONS = 3_000_000
MAX_STEPS = 500_000_000  # the guards' total length, times the valuations

_MATRIX_ROW = re.compile(r"[01X](?:[ ,][01X])*")
_HINT = "its labels look like guards, but each was read as one symbol; labels=guards reads them as formulas"


@dataclass(frozen=True)
class Guards:
    """`symbols` name the valuations, counting in binary. `holds[label]` says which satisfy that label."""

    symbols: list[str]
    holds: dict[str, Truth]
    note: str

    def partition_every_state(self, arrows: Iterable[Arrow]) -> bool:
        """Whether each valuation satisfies just one guard of each state that has any."""
        leaving = defaultdict(list)
        for arrow in arrows:
            leaving[arrow.source].append(arrow.symbol)
        guard_sets = {tuple(sorted(labels)) for labels in leaving.values()}
        return all((np.sum([self.holds[x] for x in labels], axis=0) == 1).all() for labels in guard_sets)

    def are_the_valuations(self) -> bool:
        """Whether each label is one valuation, and each valuation one label."""
        truths = self.holds.values()
        if len(truths) != len(self.symbols) or any(truth.sum() != 1 for truth in truths):
            return False
        return len({int(truth.argmax()) for truth in truths}) == len(self.symbols)

    def add(self, draft: Draft, arrows: list[Arrow]) -> None:
        counts = {label: int(truth.sum()) for label, truth in self.holds.items()}
        if sum(counts[arrow.symbol] for arrow in arrows) > MAX_TRANSITIONS:
            raise LimitError(f"its guards expand past the limit of {MAX_TRANSITIONS:,} transitions")
        draft.symbols = self.symbols
        draft.notes.append(self.note)
        for arrow in arrows:
            output = None if arrow.output is None else text_of(arrow.output)
            for index in np.flatnonzero(self.holds[arrow.symbol]).tolist():
                draft.add(arrow.source, self.symbols[index], arrow.target, output=output, line=arrow.line)


def _truth_tables(parsed: dict[str, Formula], names: list[str]) -> dict[str, Truth]:
    count = 2 ** len(names)
    if len(names) > MAX_PROPOSITIONS or count * sum(map(len, parsed.values())) > MAX_STEPS:
        raise LimitError(
            f"its guards have {len(names):,} propositions; the limit is {MAX_PROPOSITIONS}, and fewer for long "
            "guards. labels=symbols reads each label as one symbol"
        )
    values = {name: np.arange(count) >> bit & 1 == 1 for bit, name in enumerate(reversed(names))}
    return {label: formulas.evaluate(formula, values, count) for label, formula in parsed.items()}


def _matrix_formula(rows: list[str]) -> Formula:
    steps = ["false"]
    for case in zip(*(row[::2] for row in rows), strict=True):
        steps.append("true")
        for track, bit in enumerate(case):
            steps += {"1": [f"${track}", "and"], "0": [f"${track}", "not", "and"], "X": []}[bit]
        steps.append("or")
    return tuple(steps)


def of_matrices(edges: list[Arrow], *, trusted: bool) -> Guards | None:
    """MONA's guards, from whole labels. A `trusted` file is known to hold guards."""
    matrices = {}
    for label in dict.fromkeys(edge.symbol for edge in edges):
        rows = [row.strip() for row in label.split("\n")] if label else []
        if not all(_MATRIX_ROW.fullmatch(row) and len(row) == len(rows[0]) for row in rows):
            return None
        matrices[label] = rows
    heights = set(map(len, matrices.values()))
    has_wildcard = any("X" in label for label in matrices)
    if len(heights) != 1 or not (has_wildcard or (trusted and heights != {1})):
        return None
    tracks = heights.pop()
    parsed = {label: _matrix_formula(rows) if rows else ("true",) for label, rows in matrices.items()}
    holds = _truth_tables(parsed, list(map(str, range(tracks))))
    guards = Guards(
        ["".join(bits) or "true" for bits in product("01", repeat=tracks)],
        holds,
        "its labels were read as MONA's guards, so a symbol has a bit for each track, from the top. MONA's "
        "first step reads the Boolean variables, not the word; the option start=1 leaves it out",
    )
    return guards if trusted or guards.partition_every_state(edges) else None


def _of_formulas(parsed: dict[str, Formula]) -> Guards:
    names = sorted(set().union(*map(formulas.propositions, parsed.values())))
    holds = _truth_tables(parsed, names)
    symbols = ["&".join(literals) or "true" for literals in product(*((f"~{x}", x) for x in names))]
    note = (
        f"its labels were read as guards, so its symbols are the {len(symbols):,} valuations of "
        f"{', '.join(names) or 'no proposition'}; labels=symbols reads each label as one symbol"
    )
    return Guards(symbols, holds, note)


def _parse_all(arrows: list[Arrow]) -> dict[str, Formula]:
    parsed = {}
    for arrow in arrows:
        if arrow.symbol not in parsed:
            try:
                parsed[arrow.symbol] = formulas.parse(text_of(arrow.symbol))
            except InputError as error:
                raise at_line(arrow.line, f"{error}; labels=symbols reads each label as one symbol") from None
    return parsed


def _resemble_formulas(labels: set[str]) -> bool:
    negated = {label[1:].strip(" ()") for label in labels if label.startswith(("~", "!", "¬"))}
    tests_a_proposition = bool(negated & labels) and not labels.isdisjoint(("true", "1"))
    return tests_a_proposition or any(re.search(r"&&|\s&\s|∧|\|\|", label) for label in labels)


def find(arrows: list[Arrow], notes: list[str], *, trusted: bool) -> Guards | None:
    """The guards, if the labels are formulas. Where they only may be, `notes` says so."""
    labels = {text_of(symbol) for symbol in {arrow.symbol for arrow in arrows}}
    if trusted and labels <= {"0", "1"}:  # MONA's one track, with no wildcard
        return None
    try:
        parsed = _parse_all(arrows)
    except InputError:
        if trusted:
            raise
        if _resemble_formulas(labels):
            notes.append("its labels look like guards, but not all are formulas; each was read as one symbol")
        return None
    steps = set().union(*parsed.values())
    negates, connects, has_true = "not" in steps, not steps.isdisjoint(formulas.CONNECTIVES), "true" in steps
    certain = trusted or negates + connects + has_true > 1
    if not (certain or negates or connects):
        return None
    if certain or sum(step.startswith("$") for step in steps) <= MAX_PROPOSITIONS:
        guards = _of_formulas(parsed)
        if guards.are_the_valuations():
            return None
        if certain or guards.partition_every_state(arrows):
            return guards
    notes.append(_HINT)
    return None
