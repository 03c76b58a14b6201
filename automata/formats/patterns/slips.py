"""Patterns that Python's syntax reads as one language, where their author probably meant another."""

import re

from automata.errors import InputError
from automata.formats.patterns import textbook

_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?+\]?+(?:\\.|[^\\\]])*+\]", re.DOTALL)
_ONLY_IN_PYTHON = re.compile(r"[|\[.$]|\\[dDsSwW](?![a-z]{2})|\(\?|\A\^")
_POSIX_CLASS = re.compile(
    r"\[:(?:al(?:num|pha)|blank|cntrl|x?digit|graph|lower|print|punct|space|upper|word):\]"
)
_TEXTBOOK_MARK = re.compile("[εϵλ∅Σ∪∗⁺·]")

TEXTBOOK_REMEDY = "textbook: in place of regex: reads + as union and ignores spaces"


def is_textbook(pattern: str) -> bool:
    """Whether it is a valid textbook expression, and has nothing that only Python's syntax has."""
    if _ONLY_IN_PYTHON.search(pattern):
        return False
    try:
        textbook.translate(pattern)
    except (InputError, RecursionError):
        return False
    return True


def slips(pattern: str, *, verbose: bool, has_alphabet: bool) -> list[str]:
    """Notes on a pattern in Python's syntax. An alphabet shows that its spaces and marks are symbols."""
    bare = _ESCAPE_OR_CLASS.sub("x", pattern)
    notes = []
    if "+" in bare and is_textbook(pattern):
        notes.append(f"+ means one or more here, not union; {TEXTBOOK_REMEDY}")
    if re.search(r"\s", bare) and not (verbose or has_alphabet):
        notes.append(
            "a space is a symbol here; write [ ] if that is meant, or use textbook:, which ignores spaces"
        )
    if not has_alphabet and (mark := _TEXTBOOK_MARK.search(bare)):
        notes.append(f"{mark[0]} is an ordinary symbol here; textbook: gives it its usual meaning")
    if posix := _POSIX_CLASS.search(pattern):
        notes.append(
            f"Python's syntax has no POSIX classes, so {posix[0]} stands for those very characters; "
            "write a range such as [0-9]"
        )
    return notes
