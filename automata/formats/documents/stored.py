"""The toolkit's own JSON, which keeps everything and which run folders hold."""

import json
from typing import Any

from automata.automaton import Automaton, Label
from automata.errors import InputError

FORMAT = "automata-shortcuts"
VERSION = 1


def write(automaton: Automaton) -> str:
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "name": automaton.name,
        "notes": automaton.notes,
        "states": automaton.states,
        "symbols": automaton.symbols,
        "start": automaton.start,
        "table": automaton.table.tolist(),
        "labels": {k: {"names": x.names, "values": x.values.tolist()} for k, x in automaton.labels.items()},
    }
    lines = (f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _field(fields: Any, key: str, kind: type) -> Any:
    if not isinstance(fields, dict) or type(fields.get(key)) is not kind:
        raise InputError(f"the field {key!r} is missing or is no {kind.__name__}; the file is damaged")
    return fields[key]


def restore(fields: dict[str, Any]) -> Automaton:
    version = _field(fields, "version", int)
    if version > VERSION:
        raise InputError(f"its format version is {version}, but this release reads up to {VERSION}; upgrade")
    table = _field(fields, "table", list)
    if not all(isinstance(row, list) and len(row) == len(table[0]) for row in table):
        raise InputError("the table needs one row per state, all of one length; the file is damaged")
    labels = {
        key: Label(_field(label, "values", list), _field(label, "names", list))
        for key, label in _field(fields, "labels", dict).items()
    }
    return Automaton(
        table,
        start=_field(fields, "start", int),
        states=_field(fields, "states", list),
        symbols=_field(fields, "symbols", list),
        labels=labels,
        name=_field(fields, "name", str),
        notes=tuple(map(str, _field(fields, "notes", list))),
    )
