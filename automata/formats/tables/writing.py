"""An automaton as CSV or TSV."""

import csv
import io

from automata.automaton import Automaton
from automata.errors import InputError
from automata.formats.syntax.messages import shown
from automata.formats.tables.marks import protect

LABELS = ("accept", "output")


def write(automaton: Automaton, *, separator: str = ",") -> str:
    """Wide, with `>` before the start and `*` before accepting states; long for a Mealy machine."""
    accept, output = automaton.labels.get("accept"), automaton.labels.get("output")
    states, symbols = list(map(protect, automaton.states)), list(map(protect, automaton.symbols))
    outputs = list(map(protect, output.names)) if output else []
    for name in (*states, *symbols, *outputs):
        if "\r" in name or "\0" in name:
            raise InputError(
                f"the name {shown(name)} has a control character that CSV loses; use JSON or DOT"
            )
    rows = [["state", *symbols]]
    for state, targets in enumerate(automaton.table.tolist()):
        accepts = accept is not None and accept.values.ndim == 1 and accept.values[state]
        first = (">" if state == automaton.start else "") + ("*" if accepts else "") + states[state]
        if output and output.values.ndim == 2:
            moves = zip(symbols, targets, output.values[state].tolist(), strict=True)
            rows += [[first, symbol, states[target], outputs[value]] for symbol, target, value in moves]
        else:
            rows.append(
                [first, *(states[x] for x in targets), *([outputs[output.values[state]]] if output else [])]
            )
    if output:
        rows[0] = ["from", "symbol", "to", "output"] if output.values.ndim == 2 else [*rows[0], "output"]
    written = io.StringIO()
    csv.writer(written, delimiter=separator, lineterminator="\n").writerows(rows)
    return written.getvalue()
