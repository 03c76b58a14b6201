"""Graphviz DOT."""

from automata.formats.dot.reading import OPTIONS, read
from automata.formats.dot.writing import LABELS, write

__all__ = ["LABELS", "OPTIONS", "read", "write"]
