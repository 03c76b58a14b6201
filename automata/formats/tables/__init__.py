"""CSV and TSV."""

from automata.formats.tables.reading import read
from automata.formats.tables.writing import LABELS, write

__all__ = ["LABELS", "read", "write"]
