"""Character classes, as Python's parser of regular expressions gives them."""

import re
from collections.abc import Iterator
from typing import Any

MAX_SYMBOLS = 5_000

_CATEGORIES = {
    "DIGIT": r"\d",
    "NOT_DIGIT": r"\D",
    "SPACE": r"\s",
    "NOT_SPACE": r"\S",
    "WORD": r"\w",
    "NOT_WORD": r"\W",
}

CharacterClass = tuple[tuple[Any, Any], ...]
Atom = tuple[CharacterClass, int]  # with the flags under which it is matched


def class_items(kind: str, value: Any) -> CharacterClass:
    """Any single-character node, as the items of a character class."""
    if kind == "IN":
        return tuple((item.name, argument) for item, argument in value)
    return (("NEGATE", None), ("LITERAL", value)) if kind == "NOT_LITERAL" else ((kind, value),)


def class_source(items: CharacterClass) -> str:
    def written(kind: str, value: Any) -> str:
        if kind == "CATEGORY":
            return _CATEGORIES[value.name.removeprefix("CATEGORY_")]
        if kind == "NEGATE":
            return "^"
        return "-".join(f"\\U{code:08x}" for code in (value if kind == "RANGE" else [value]))

    return "." if items[0][0] == "ANY" else f"[{''.join(written(*item) for item in items)}]"


def characters(items: CharacterClass) -> Iterator[str]:
    """The characters that a class spells out. Of \\d, \\w and \\s, those in ASCII."""
    for kind, value in items:
        if kind == "LITERAL":
            yield chr(value)
        elif kind == "RANGE":
            yield from map(chr, range(value[0], min(value[1], value[0] + MAX_SYMBOLS) + 1))
        elif kind == "CATEGORY" and "NOT" not in value.name:
            yield from re.findall(class_source(((kind, value),)), "".join(map(chr, range(128))), re.ASCII)
