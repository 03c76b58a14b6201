"""JFLAP's XML files."""

from automata.formats.jflap.reading import OPTIONS, read

__all__ = ["OPTIONS", "read"]
