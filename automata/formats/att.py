"""OpenFst's text format, in which MLRegTest publishes its acceptors."""

import math

from automata.formats.draft.machine import EPSILONS, Draft
from automata.formats.syntax.messages import at_line, shown

_SILENT = EPSILONS | {"@0@", "@_EPSILON_SYMBOL_@"}
_LAYOUT = "a line is 'source target input [output [weight]]' or 'state [weight]', between tabs or spaces"


def _weight(text: str, line: int) -> float:
    try:
        return float(text)
    except ValueError:
        raise at_line(line, f"the weight {shown(text)} is not a number; {_LAYOUT}") from None


def read(text: str) -> Draft:
    accepting: list[str] = []
    draft = Draft(accepting=accepting)
    weighted = False
    for line, row in enumerate(text.split("\n"), 1):
        fields = row.split()
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) > 5 or not fields[0].isdecimal() or (len(fields) > 2 and not fields[1].isdecimal()):
            raise at_line(line, f"cannot read {shown(row)}; {_LAYOUT}, and states are numbers")
        weight = _weight(fields.pop(), line) if len(fields) in (2, 5) else 0
        weighted = weighted or weight not in (0, math.inf)
        if not draft.starts:
            draft.starts.append(fields[0])
        if len(fields) > 1:
            symbol = None if fields[2] in _SILENT else fields[2]
            draft.add(fields[0], symbol, fields[1], output=fields[-1], line=line)
        elif weight != math.inf:  # OpenFst prints a state that is neither final nor left with this weight.
            accepting.append(fields[0])
    pairs = set(zip(draft.reads, draft.outputs, strict=True))
    if all(read == output or (read is None and output in _SILENT) for read, output in pairs):
        draft.outputs = [None] * len(draft.outputs)
    elif any(read is None for read, _ in pairs):
        silent = zip(draft.reads, draft.outputs, strict=True)
        draft.outputs = [None if read is None and output in _SILENT else output for read, output in silent]
    if weighted:
        draft.notes.append("its weights were not read")
    return draft
