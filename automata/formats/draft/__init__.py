"""What every reader returns, a `Draft`, and its way to an `Automaton`."""

from automata.formats.draft.machine import EPSILONS, Draft, Nondeterministic
from automata.formats.draft.names import distinct_names, fresh_name
from automata.formats.syntax.messages import at_line, shown

__all__ = ["EPSILONS", "Draft", "Nondeterministic", "at_line", "distinct_names", "fresh_name", "shown"]
