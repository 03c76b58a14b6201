"""Regular expressions."""

from automata.formats.patterns.reading import MAX_NODES, MAX_SYMBOLS, read

__all__ = ["MAX_NODES", "MAX_SYMBOLS", "read"]
