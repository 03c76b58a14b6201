"""What a JFLAP transition reads.

JFLAP matches a label letter by letter, commas included. People who only draw with it write `0,1` for a
choice and `Wait1Sec` for one event, so that is the default here, and `labels=letters` is JFLAP's own reading.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from automata.automaton import check_size
from automata.formats.draft.machine import Draft
from automata.formats.draft.names import fresh_name
from automata.formats.syntax.messages import at_line, shown
from automata.formats.syntax.symbol_lists import split_outside_brackets

_RANGE = re.compile(r"\[([0-9]-[0-9]|[a-z]-[a-z]|[A-Z]-[A-Z])\]")
_EMPTY = ("", "λ", "ε")
_REMEDY = "the option labels=letters reads labels as JFLAP runs them"

Word = list[str]


class Transition(NamedTuple):
    source: str
    label: str
    target: str
    output: str | None
    line: int


def _spelt(text: str, alphabet: Collection[str], sizes: list[int]) -> Word | None:
    """`text` as symbols of `alphabet`, the longest first. `sizes` are their lengths, falling."""
    word, position = [], 0
    while position < len(text):
        pieces = (text[position : position + size] for size in sizes)
        if not (symbol := next((piece for piece in pieces if piece in alphabet), None)):
            return None
        word.append(symbol)
        position += len(symbol)
    return word


class _LabelReader:
    def __init__(self, draft: Draft, by_letter: bool) -> None:
        self.draft, self.by_letter = draft, by_letter
        self.alphabet = set(draft.symbols)
        self.sizes = sorted(set(map(len, self.alphabet)), reverse=True)
        self.taken = set(draft.states)
        self.midway: dict[tuple[str, str], str] = {}
        self.notes: dict[str, str] = {}  # the first of each sort

    def choices(self, label: str, line: int) -> list[str]:
        if self.by_letter or label == " " or label in self.alphabet:
            return [label]
        parts = [part.strip() for part in split_outside_brackets(label, ",")]
        if not all(parts) and label.strip():
            raise at_line(line, f"the label {shown(label)} ends in a comma; remove it, or add a symbol")
        if len(parts) > 1:
            note = f"the label {shown(label)} is read as a choice, but JFLAP does not split it; {_REMEDY}"
            self.notes.setdefault("choice", note)
        return parts

    def words(self, text: str) -> list[Word]:
        if _RANGE.fullmatch(text) and text[1] <= text[3]:
            return [[chr(code)] for code in range(ord(text[1]), ord(text[3]) + 1)]
        if text in _EMPTY:
            return [[]]
        if declared := _spelt(text, self.alphabet, self.sizes):
            return [declared]
        if len(text) > 1 and not self.by_letter:
            note = f"a label such as {shown(text)} is read as one symbol, not letter by letter; {_REMEDY}"
            self.notes.setdefault("word", note)
            return [[text]]
        return [list(text)]

    def add(self, word: Word, transition: Transition) -> None:
        """A state for each proper prefix of the word. Words that leave one state share their prefixes."""
        check_size(len(self.taken) + len(word) - 1, 1)
        state, line = transition.source, transition.line
        for symbol in word[:-1]:
            if (state, symbol) not in self.midway:
                name = fresh_name(f"{transition.source}.{len(self.midway) + 1}", self.taken)
                self.taken.add(name)
                self.midway[state, symbol] = name
                self.draft.add(
                    state, symbol, name, output=None if transition.output is None else "", line=line
                )
            state = self.midway[state, symbol]
        self.draft.add(
            state, word[-1] if word else None, transition.target, output=transition.output, line=line
        )


def add_transitions(draft: Draft, transitions: Iterable[Transition], *, by_letter: bool) -> None:
    """`draft` has its states, and its symbols if the file declares them."""
    reader = _LabelReader(draft, by_letter)
    written: set[str] = set()
    for transition in transitions:
        written.update(transition.label)
        for text in reader.choices(transition.label, transition.line):
            for word in reader.words(text):
                reader.add(word, transition)
    # JFLAP 8 declares every character that was typed, also the comma of a choice.
    syntax = written.intersection(", [-]").difference(draft.reads)
    draft.symbols = [symbol for symbol in draft.symbols if symbol not in syntax]
    draft.notes += reader.notes.values()
    if reader.midway:
        draft.notes.append(
            f"states were added inside its labels of several symbols: {len(reader.midway):,} in all"
        )
        draft.states += reader.midway.values()
