"""The last step of every reader: from its draft to an automaton, with a warning for each note."""

import warnings

from automata.automaton import Automaton
from automata.errors import AutomatonNote
from automata.formats.draft import subsets
from automata.formats.draft.machine import Draft, Nondeterministic


def announce(automaton: Automaton) -> Automaton:
    for note in automaton.notes:
        warnings.warn(f"{automaton.name}: {note}", AutomatonNote, stacklevel=2)
    return automaton


def finish(draft: Draft, name: str, *, determinize: bool = False, start: str | None = None) -> Automaton:
    """Build the draft, and tell the user what that took. A deterministic one is never determinised."""
    draft.choose_start(start)
    try:
        return announce(draft.build(name))
    except Nondeterministic:
        if not determinize:
            raise
    return announce(subsets.determinize(draft).build(name))
