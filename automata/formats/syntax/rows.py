"""Delimited text as rows of cells, whichever of the usual separators it has."""

import csv
import io
from collections import Counter
from collections.abc import Callable
from itertools import chain, islice

from automata.errors import InputError
from automata.formats.syntax.messages import at_line

Row = tuple[int, list[str]]

_SEPARATORS = "\t;,|"
_END = "\0"


def _split(text: str, separator: str, limit: int | None = None) -> list[Row]:
    reader = csv.reader(chain(io.StringIO(text), [_END]), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for record in islice(reader, limit):
            cells = list(map(str.strip, record))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise at_line(line, f"a cell is too long, or a quote never closes ({error})") from None
    return rows


def read_rows(text: str, is_heading: Callable[[str], object]) -> list[Row]:
    """(line, cells) for each row that is not blank, without stray spaces or trailing empty cells.

    The separator is the one that cuts out cells for which `is_heading` holds, and then the one that
    cuts the most rows into one number of cells.
    """

    def fit(separator: str) -> tuple[bool, int]:
        try:
            rows = [cells for _, cells in _split(text[:1_000_000], separator, 200) if len(cells) > 1]
        except InputError:
            return False, 0
        headed = any(is_heading(cell) for cells in rows[:5] for cell in cells[:3])
        return headed, max(Counter(map(len, rows)).values(), default=0)

    rows = _split(text, max(_SEPARATORS, key=fit))
    line, cells = rows.pop()
    if cells != [_END]:
        raise at_line(line, "a quote opens and never closes")
    return rows
