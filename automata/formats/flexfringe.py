"""What FlexFringe's JSON and DOT files share: the meaning of a learnt state.

A state has no accepting mark. It counts the training words of each type that end in it, and stands for the
commonest type. Type 1 means accepted.
"""

import re
from collections.abc import Mapping

from automata.formats.draft.machine import Draft
from automata.formats.syntax.messages import shown

_COUNT = re.compile(r"(?<![^\s,])([^\s,:]++):([0-9]{1,18})\b")


def label_states(draft: Draft, endings: Mapping[str, Mapping[str, int]]) -> None:
    seen = {state: {kind: n for kind, n in counts.items() if n} for state, counts in endings.items()}
    commonest = {state: max(counts, key=counts.__getitem__) for state, counts in seen.items() if counts}
    kinds = {kind for counts in seen.values() for kind in counts}
    if "1" in kinds and kinds <= {"0", "1", "-1"}:
        draft.accepting = [state for state, kind in commonest.items() if kind == "1"]
        fate = "so they do not accept"
    else:
        draft.state_outputs = commonest
        fate = "so their output is undefined"
    if not kinds:
        draft.notes.append("it does not say where training words end, so its states have no label")
    elif unseen := [state for state in draft.all_states() if state not in commonest]:
        draft.notes.append(f"no training word ends in some states, such as {shown(unseen[0])}, {fate}")
    if mixed := [state for state, counts in seen.items() if len(counts) > 1]:
        draft.notes.append(f"words of several types end in state {shown(mixed[0])}; the commonest was taken")


def final_counts(label: str) -> dict[str, int]:
    """From `0 #9 fin: 1:4 , path: 1:5 ,`, the counts between `fin:` and `path:`."""
    counts = label.replace("\\n", " ").partition("fin:")[2].partition("path:")[0]
    return {kind: int(count) for kind, count in _COUNT.findall(counts)}
