"""What declares a table and its columns, and how its rows become a data frame and its cells become text."""

import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from shortcuts.analysis.study.series import Study
from shortcuts.analysis.text.phrases import Finding

Row = dict[str, Any]

_DTYPES = {int: "Int64", bool: "boolean"}


class Format(NamedTuple):
    """How a column's floats are printed, as Python's `format` takes it. A CSV holds them in full."""

    screen: str  # on the page and in the terminal
    paper: str


PLAIN = Format("", "")  # for text, whole numbers and truth values
SCORE = Format(".4f", "z.3f")
LOSS = Format(".4f", ".4f")
SIGNIFICANT = Format(".4g", ".4g")  # for a number that may have any size


@dataclass(frozen=True)
class Column:
    """A `name` that ends in `*` stands for every undeclared one that begins so, and `{}` in its header for the rest."""

    name: str  # in the rows, the data frame and the CSV
    header: str = ""  # on the page and in a paper; by default the name, with spaces for underscores
    meaning: str = ""  # the page's explanation
    format: Format = PLAIN
    _: KW_ONLY
    names_row: bool = False  # whether it says what a row is about, as a series and a depth do
    spread: str = ""  # the column of its standard deviation, which a paper joins to it with ±
    if_shared: str = (
        ""  # the comment that replaces it in a paper if all rows have one value, which fills its {}
    )
    for_readers: Callable[[Study, pd.Series], pd.Series] | None = (
        None  # rewords values that are meant for programs
    )

    @property
    def title(self) -> str:
        return self.header or self.name.replace("_", " ")

    def covers(self, name: str) -> bool:
        return name.startswith(self.name[:-1]) if self.name.endswith("*") else name == self.name


def unexplained(names: str, format: Format = PLAIN) -> tuple[Column, ...]:
    """A column for each of these names, which have spaces between them. Such columns suit a CSV."""
    return tuple(Column(name, format=format) for name in names.split())


class Evidence(NamedTuple):
    """The runs behind a row: those of a series, narrowed by a length and a depth, or widened to its whole task."""

    series: str  # its label
    length: int | None = None
    depth: int | None = None
    whole_task: bool = False


def _named_runs(row: Row) -> Evidence:
    return Evidence(row["series"], row.get("length"), row.get("depth"))


def _dtype(values: list[Any]) -> Any:
    """One in which a missing value does not turn whole numbers into floats. None leaves the choice to pandas."""
    kinds = {type(value) for value in values if value is not None}
    if not kinds:
        return float
    return _DTYPES.get(kinds.pop()) if len(kinds) == 1 else None


@dataclass(frozen=True, kw_only=True)
class Table:
    """A table of the report. A paper shows `in_paper`, the page adds `on_page`, and the CSV adds `in_csv`.

    The data frame and the CSV keep the order in which the rows give their columns. The other forms keep the
    declared order, in which the answer comes first, and leave out the columns that are empty.
    """

    name: str
    title: str  # above it on the page
    rows: Callable[[Study], Iterable[Row]]
    in_paper: tuple[Column, ...] = ()  # a table with none is not written to `tables/`, nor put on the page
    on_page: tuple[Column, ...] = ()
    in_csv: tuple[Column, ...] = ()
    csv_rows: Callable[[Study], Iterable[Row]] | None = None  # in place of `rows`, where those hold text
    caption: str = ""  # what its numbers are, for a paper; {metric} is the report's
    remarks: Callable[[Study], Iterable[str]] = lambda study: ()  # what a paper should add to that
    evidence: Callable[[Row], Evidence] = _named_runs  # where a row leads on the page
    findings: Callable[[pd.DataFrame], Iterable[Finding]] = lambda frame: ()  # from the frame `for_readers`

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.in_paper, *self.on_page, *self.in_csv)

    def frame(self, study: Study) -> pd.DataFrame:
        rows, data = list(self.rows(study)), {}
        own_depth = {series.label for series in study.series if not series.knows_depth}
        for row in rows:
            if row.get("series") in own_depth:
                row |= dict.fromkeys(row.keys() & {"depth", "above", "at_most", "median_depth"})
        for name in dict.fromkeys(key for row in rows for key in row):
            values = [row.get(name) for row in rows]
            data[name] = pd.Series(values, dtype=_dtype(values))
        return pd.DataFrame(data)

    def for_readers(self, study: Study, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame in the words that a person reads, such as a series' title in place of its label."""
        present = (column for column in self.columns if column.name in frame)
        return frame.assign(**{x.name: x.for_readers(study, frame[x.name]) for x in present if x.for_readers})

    def filled(self, frame: pd.DataFrame, columns: Iterable[Column]) -> list[Column]:
        """Those of `columns` in which the frame has any value, with each `*` spelt out."""
        declared = {column.name for column in self.columns if not column.name.endswith("*")}
        found = []
        for column in columns:
            if column.name.endswith("*"):
                found += [
                    replace(
                        column, name=name, header=column.header.format(name.removeprefix(column.name[:-1]))
                    )
                    for name in frame.columns
                    if column.covers(name) and name not in declared
                ]
            elif column.name in frame:
                found.append(column)
        return [column for column in found if frame[column.name].notna().any()]


def is_numeric(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values)


def _text(value: Any, style: str) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return format(value, style) if isinstance(value, float) else str(value)


def printed(values: pd.Series, style: str) -> list[str]:
    """Each value as text: a float in this style, a truth value as yes or no, and a missing one as nothing."""
    return [_text(value, style) for value in values.tolist()]


def with_spread(mean: float, spread: float, style: str = ".3f") -> str:
    """A mean, with its standard deviation if it has one.

    >>> with_spread(0.5, 0.25), with_spread(0.5, math.nan)
    ('0.500 ± 0.250', '0.500')
    """
    if math.isnan(mean):
        return ""
    return f"{mean:{style}}" if math.isnan(spread) else f"{mean:{style}} ± {spread:{style}}"
