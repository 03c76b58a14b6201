"""JFLAP's XML files."""

from automata.formats.jflap.reading import read

__all__ = ["read"]
