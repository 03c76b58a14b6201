"""GAP scripts."""

from automata.formats.gap.reading import read
from automata.formats.gap.writing import LABELS, write

__all__ = ["LABELS", "read", "write"]
