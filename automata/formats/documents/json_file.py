"""JSON: the toolkit's own, FlexFringe's, or any of the shapes in `mappings`."""

import json
from collections import Counter
from typing import Any

from automata.automaton import Automaton
from automata.errors import InputError
from automata.formats.documents import flexfringe, mappings, stored
from automata.formats.draft.machine import Draft
from automata.formats.syntax.messages import at_line, shown

write = stored.write


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise InputError(
            mappings.REPEATED.format(shown(Counter(key for key, _ in pairs).most_common(1)[0][0]))
        )
    return mapping


def _parse(text: str, **hooks: Any) -> Any:
    try:
        return json.loads(text, **hooks)
    except json.JSONDecodeError as error:
        raise at_line(error.lineno, f"not valid JSON at column {error.colno}: {error.msg}") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("it holds a number with too many digits to read; the file is damaged") from None


def read(text: str) -> Draft | Automaton:
    if f'"{stored.FORMAT}"' in text:
        fields = _parse(text)
        if isinstance(fields, dict) and fields.get("format") == stored.FORMAT:
            return stored.restore(fields)
    # Numbers are names here: a key "1" and a value 1 are the same state.
    document = _parse(
        text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_without_repeats
    )
    return flexfringe.read(document) if flexfringe.recognises(document) else mappings.read(document)
