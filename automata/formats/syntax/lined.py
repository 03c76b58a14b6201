"""Lists and maps that remember where in their file they stood."""

from typing import Any


class LinedList(list[Any]):
    """A list that knows its line."""

    line: int


class LinedMap(dict[str, Any]):
    """A map that knows its line, and that of each key."""

    line: int
    lines: dict[str, int]
