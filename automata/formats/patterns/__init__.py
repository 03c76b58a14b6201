"""Regular expressions, in Python's syntax and in that of textbooks."""

from automata.formats.patterns.classes import MAX_SYMBOLS
from automata.formats.patterns.reading import read
from automata.formats.patterns.thompson import MAX_NODES

__all__ = ["MAX_NODES", "MAX_SYMBOLS", "read"]
