"""Which states are sinks, and which moves stay clear of them."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from automata.automaton import Automaton, Indices

Flags = NDArray[np.bool_]


def _spread_back(table: Indices, flagged: Flags, needed: int) -> Flags:
    """Keep flagging the states that have `needed` moves into flagged states. Linear in the table."""
    if flagged.all() or not flagged.any():
        return flagged
    order = np.argsort(table, axis=None, kind="stable")
    sources = order // table.shape[1]
    first = np.searchsorted(table.ravel()[order], np.arange(len(table) + 1)).tolist()
    missing = np.where(flagged, 0, needed).tolist()
    queue = deque(np.flatnonzero(flagged).tolist())
    while queue:
        state = queue.popleft()
        for source in sources[first[state] : first[state + 1]].tolist():
            missing[source] -= 1
            if missing[source] == 0:
                queue.append(source)
    return np.array(missing) <= 0


def sinks(automaton: Automaton, label: str = "state") -> Flags:
    """The states that no symbol leaves, and those from which nothing is accepted any more.

    Where the label is `accept`, an accepting state is an answer to reach, and so never a sink.
    """
    table = automaton.table
    found = (table == np.arange(len(table))[:, None]).all(axis=1)
    accept = automaton.labels.get("accept")
    if accept is not None and accept.values.ndim == 1:
        hopeful = _spread_back(table, accept.values > 0, 1)
        if hopeful[automaton.start]:
            found |= ~hopeful
            found &= ~((accept.values > 0) & (label == "accept"))
    return found


def can_sink(automaton: Automaton, sunk: Flags) -> bool:
    """Whether some word leads into a sink."""
    return bool(_spread_back(automaton.table, sunk, 1)[automaton.start])


def legal_moves(automaton: Automaton, sunk: Flags) -> Flags:
    """(states, symbols): the moves after which a walk can avoid the sinks for ever.

    A state with no such move keeps those that avoid a sink for now, or failing that, all of them.
    """
    table = automaton.table
    legal = ~_spread_back(table, sunk, table.shape[1])[table]
    for fallback in (~sunk[table], True):
        legal |= ~legal.any(axis=1, keepdims=True) & fallback
    return legal


def labels_in_reach(automaton: Automaton, moves: Flags, label: str) -> set[int]:
    """The label's values on the words that take only these (states, symbols) moves."""
    seen = np.zeros(len(automaton.table), bool)
    newest = np.array([automaton.start])
    while len(newest):
        seen[newest] = True
        following = np.unique(automaton.table[newest][moves[newest]])
        newest = following[~seen[following]]
    return set(np.unique(automaton.output_table(label)[moves & seen[:, None]]).tolist())
