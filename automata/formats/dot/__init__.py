"""Graphviz DOT."""

from automata.formats.dot.reading import read
from automata.formats.dot.writing import LABELS, write

__all__ = ["LABELS", "read", "write"]
