"""Words of an automaton's language, drawn uniformly at each length by counting paths, and near misses."""

import numpy as np

from automata.automaton import Automaton, Indices
from automata.errors import InputError, LimitError
from shortcuts.data.sinks import Flags
from shortcuts.data.source import Floats

MAX_COUNTS = 5 * 10**7  # states times length
_EDIT_ROUNDS = 8


class _Paths:
    """Uniform among the words of one length that end in a `final` state."""

    def __init__(self, automaton: Automaton, final: Flags, longest: int) -> None:
        self.table, self.start = automaton.table, automaton.start
        # counts[n, q] is the logarithm of the number of such words of length n from q.
        self.counts: Floats = np.empty((longest + 1, len(final)))
        self.counts[0] = np.where(final, 0.0, -np.inf)
        for length in range(longest):
            self.counts[length + 1] = np.logaddexp.reduce(self.counts[length][self.table], axis=1)

    def exist(self, length: int) -> bool:
        return bool(np.isfinite(self.counts[length, self.start]))

    def draw(self, rng: np.random.Generator, length: int, count: int) -> Indices:
        words, states = np.empty((count, length), np.int64), np.full(count, self.start)
        for position in range(length):
            left = length - position
            odds = np.exp(self.counts[left - 1][self.table[states]] - self.counts[left][states, None])
            cumulative = odds.cumsum(axis=1)
            words[:, position] = (cumulative <= rng.random((count, 1)) * cumulative[:, -1:]).sum(axis=1)
            states = self.table[states, words[:, position]]
        return words


def _edit(rng: np.random.Generator, words: Indices, alphabet: int) -> Indices:
    """One edit of each word that keeps its length: a new symbol, or a deletion and an insertion."""
    count, length = words.shape
    inserted, deleted = rng.integers(length, size=(2, count, 1))
    deleted = np.where(rng.random((count, 1)) < 0.5, inserted, deleted)
    places = np.arange(length)
    among_kept = places - (places > inserted)
    sources = np.minimum(among_kept + (among_kept >= deleted), length - 1)
    return np.where(
        places == inserted, rng.integers(alphabet, size=(count, 1)), np.take_along_axis(words, sources, 1)
    )


class Language:
    """`kind` is `accepted`, or `balanced`: each word is then a rejected near miss with probability 1/2."""

    def __init__(self, automaton: Automaton, length: int, kind: str) -> None:
        accept = automaton.labels.get("accept")
        if accept is None or accept.values.ndim != 1:
            raise InputError(f"input: {kind} needs accepting states, and {automaton.name} has none marked")
        if len(automaton.states) * length > MAX_COUNTS:
            raise LimitError(
                f"input: {kind} counts paths, and states times length is past its limit of {MAX_COUNTS:,}"
            )
        self.automaton, self.length, self.kind = automaton, length, kind
        self.accepting: Flags = accept.values > 0
        self.accepted = _Paths(automaton, self.accepting, length)
        self.rejected = _Paths(automaton, ~self.accepting, length) if kind == "balanced" else None
        if not self.accepted.exist(length):
            lengths = [n for n in range(1, length) if self.accepted.exist(n)]
            remedy = (
                f"the nearest shorter length with one is {lengths[-1]}" if lengths else "try a greater one"
            )
            raise InputError(f"input: {kind}: {automaton.name} accepts no word of length {length}; {remedy}")

    @property
    def chance_of_a_word(self) -> float:
        """The probability of drawing a given accepted word of the full length."""
        share = 0.5 if self.rejected else 1.0
        return share * float(np.exp(-self.accepted.counts[self.length, self.automaton.start]))

    def _near_misses(self, rng: np.random.Generator, words: Indices, rejected: _Paths) -> Indices:
        """Edit each word until it is rejected. One that a few edits leave accepted gives way to any rejected word."""
        accepted = np.arange(len(words))
        for _ in range(_EDIT_ROUNDS):
            words[accepted] = _edit(rng, words[accepted], len(self.automaton.symbols))
            accepted = accepted[self.accepting[self.automaton.run(words[accepted])[:, -1]]]
            if not len(accepted):
                return words
        words[accepted] = rejected.draw(rng, words.shape[1], len(accepted))
        return words

    def draw(self, rng: np.random.Generator, length: int, count: int) -> Indices:
        """(count, length). At a length with no accepted word, they are prefixes of the next longer ones."""
        whole = next(n for n in range(length, self.length + 1) if self.accepted.exist(n))
        words = self.accepted.draw(rng, whole, count)
        if self.rejected and self.rejected.exist(whole):
            chosen = rng.random(count) < 0.5
            words[chosen] = self._near_misses(rng, words[chosen], self.rejected)
        return words[:, :length]
