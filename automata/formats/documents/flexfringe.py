"""FlexFringe's JSON: lists of `nodes` and `edges`."""

import re
from typing import Any

from automata.errors import InputError
from automata.formats.documents.mappings import COLUMNS, role
from automata.formats.draft.machine import Draft
from automata.formats.flexfringe import final_counts, label_states
from automata.formats.syntax.messages import shown


def recognises(document: Any) -> bool:
    """Whether it lists nodes, and edges whose symbol is their `name`."""
    if not isinstance(document, dict) or not all(
        isinstance(document.get(x), list) for x in ("nodes", "edges")
    ):
        return False
    first = next(iter(document["edges"]), None)
    return (
        isinstance(first, dict) and "name" in first and "symbol" not in (role(key, COLUMNS) for key in first)
    )


def _text(record: Any, key: str, place: str) -> str:
    if not isinstance(record, dict) or not isinstance(record.get(key), str):
        raise InputError(f"{place} needs a name or number as its {key!r}")
    return record[key]


def _names(document: dict[str, Any], key: str) -> list[str]:
    names = document.get(key, [])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{key!r} must be a list of names")
    return names


def _node_counts(node: dict[str, Any], types: dict[str, str], place: str) -> dict[str, int]:
    """A node's counts by type. The file keys them by the type's place in `types`, not by its name."""
    data = node.get("data")
    if isinstance(data, dict) and "final_counts" in data:
        counts = data["final_counts"] or {}
    else:
        counts = {kind: str(count) for kind, count in final_counts(str(node.get("label", ""))).items()}
    if not isinstance(counts, dict) or not all(re.fullmatch("[0-9]{1,18}", str(x)) for x in counts.values()):
        raise InputError(f"the final_counts of {place} must map each type to a whole number")
    if types and (strays := counts.keys() - types):
        raise InputError(
            f"{place} counts the type number {shown(min(strays))}, but 'types' lists {len(types)}"
        )
    return {types[index] if types else index: int(count) for index, count in counts.items()}


def read(document: dict[str, Any]) -> Draft:
    """The numbers of `document` are text. Its first node is the root."""
    types = {str(index): name for index, name in enumerate(_names(document, "types"))}
    draft = Draft(symbols=_names(document, "alphabet"))
    endings = {}
    for number, node in enumerate(document["nodes"], 1):
        draft.states.append(_text(node, "id", f"node {number}"))
        endings[draft.states[-1]] = _node_counts(node, types, f"node {number}")
    draft.starts = draft.states[:1]
    left_out = 0
    for number, edge in enumerate(document["edges"], 1):
        source, symbol, target = (_text(edge, key, f"edge {number}") for key in ("source", "name", "target"))
        if source in endings and target not in endings:  # FlexFringe prints edges to the sinks that it omits.
            left_out += 1
        else:
            draft.add(source, symbol, target)
    if left_out:
        draft.notes.append(f"{left_out:,} of its edges lead to no listed node, and were left out")
    draft.check_declared()
    label_states(draft, endings)
    return draft
