"""An automaton as a DOT file that reads back to the same table, names and outputs."""

from automata.automaton import Automaton
from automata.formats.dot.probabilities import ENDS_IN_PROBABILITY
from automata.formats.dot.quoting import EMPTY_NAME, START_MARKER, escape, quote
from automata.formats.draft.machine import EPSILONS

LABELS = ("accept", "output")

_SEPARATORS = ",/|{}<>"


def _part(text: str) -> str:
    """One name inside a label, with everything that `read` would take for syntax as an entity."""
    if text == "\u200b":
        return "&#x200b;"
    guarded = ""
    if text in EPSILONS:
        guarded += text[0]
    if text != text.strip():
        guarded += " "
    if ENDS_IN_PROBABILITY.search(text):
        guarded += ".-"
    return escape(text, also=_SEPARATORS + guarded) or EMPTY_NAME


def write(automaton: Automaton) -> str:
    """In the layout of AALpy and LearnLib: one edge per transition, and an arrow from `__start0`."""
    ids = [f'"{escape(x, also="_")}"' if START_MARKER.fullmatch(x) else quote(x) for x in automaton.states]
    symbols = [_part(symbol) for symbol in automaton.symbols]
    accept, output = automaton.labels.get("accept"), automaton.labels.get("output")
    outputs = [_part(name) for name in output.names] if output else []
    lines = [f"digraph {quote(automaton.name)} {{"]
    for state, name in enumerate(automaton.states):
        accepts = accept is not None and accept.values.ndim == 1 and accept.values[state]
        attributes = "shape=doublecircle" if accepts else "shape=circle"
        if output and output.values.ndim == 1:
            attributes += f', label="{_part(name)} / {outputs[output.values[state]]}"'
        lines.append(f"{ids[state]} [{attributes}];")
    for state, row in enumerate(automaton.table.tolist()):
        for symbol, target in enumerate(row):
            emitted = (
                f" / {outputs[output.values[state, symbol]]}" if output and output.values.ndim == 2 else ""
            )
            lines.append(f'{ids[state]} -> {ids[target]} [label="{symbols[symbol]}{emitted}"];')
    lines += ['__start0 [label="", shape=none];', f"__start0 -> {ids[automaton.start]};", "}", ""]
    return "\n".join(lines)
