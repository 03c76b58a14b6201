"""A table as CSV, as LaTeX and as text for a page. A user's names stay text in each."""

from typing import Any

import pandas as pd

from automata.formats.syntax.cells import safe_cell

_NOT_SHARES = ("frontier", "slope", "intercept", "likelihood", "seconds", ".lr", "decay")
_LATEX = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "…": r"\dots{}"}
    | {chr(code): " " for code in range(32)}
)


def _safe(value: Any) -> Any:
    return safe_cell(value) if isinstance(value, str) else value


def to_csv(frame: pd.DataFrame) -> str:
    """The table as CSV, at full precision. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = frame.rename(columns=_safe)
    for name in safe.columns:
        if not is_numeric(safe[name]):
            safe[name] = safe[name].map(_safe)
    return safe.to_csv(index=False, lineterminator="\n")


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column)


def _text(value: Any, style: str) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return format(value, style) if isinstance(value, float) else str(value)


def text_rows(frame: pd.DataFrame) -> list[tuple[str, ...]]:
    """Each cell as it is printed: shares and losses to four decimals, a missing value as nothing."""
    columns = []
    for name, column in frame.items():
        style = ".4g" if any(part in str(name) for part in _NOT_SHARES) else ".4f"
        columns.append([_text(value, style) for value in column.tolist()])
    return list(zip(*columns, strict=True))


def to_latex(frame: pd.DataFrame) -> str:
    """The table as a `tabular` with the rules of the booktabs package."""

    def line(cells: Any) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    alignment = "".join("r" if is_numeric(column) else "l" for _, column in frame.items())
    header = line(str(name).replace("_", " ") for name in frame.columns)
    body = map(line, text_rows(frame))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])
