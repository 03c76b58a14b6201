"""The short table that the terminal shows."""

from collections.abc import Iterator, Sequence

from shortcuts.analysis.study.cells import CONSTANT, Cell
from shortcuts.analysis.study.expectations import model_family
from shortcuts.analysis.study.series import Series, Study
from shortcuts.analysis.tables.declaration import Column, Row, Table
from shortcuts.analysis.tables.shared_columns import SERIES


def _frontiers(cells: Sequence[Cell]) -> str:
    """The best frontier at no more than four depths, the first and last among them."""
    shown = [cells[index] for index in sorted({round(step * (len(cells) - 1) / 3) for step in range(4)})]
    return " ".join(f"{x.short_label}:{max(trial.test['frontier'] for trial in x.ranked)}" for x in shown)


def _predicted(series: Series, cell: Cell) -> str | None:
    """The prediction. Evidence about a transformer is too weak for so few words, so it is left to the page."""
    outcome = series.outcomes.get(cell)
    if outcome is None or outcome.expectation is None or model_family(series.settings) == "attention":
        return None
    return outcome.expectation.answer + ", BEATEN" * bool(outcome.beating)


def _summary_rows(study: Study) -> Iterator[Row]:
    """One line of text for each series and length."""
    for one in study.series:
        for length, found in one.least_depths.items():
            row = {
                "series": one.label,
                "verdict": one.algebra.verdict.removeprefix("verdict "),
                "length": length,
            }
            scored, cell = one.scored.get(length), found.cell
            if not scored or not cell:
                yield row | {"least depth": found.outcome}
            elif one.corpus:
                best = min((cell.ranked[0] for cell in scored), key=lambda trial: trial.score)
                losses = {key: f"{best.test[key]:.4f}" for key in ("loss", "entropy")}
                yield row | {"depth": best.depth, **losses, "excess": f"{best.score:+.4f}"}
            else:
                yield row | {
                    "least depth": str(found),
                    "limited by": "budget" if found.limited_by_budget else None,
                    "best": f"{cell.best:.4f}",
                    "chance": f"{cell.chance:.3f}",
                    "seeds": None if found.outcome == CONSTANT else f"{len(cell.solvers)}/{cell.seeds}",
                    "depth:frontier": _frontiers(scored),
                    "predicted": _predicted(one, cell),
                }


SUMMARY = Table(
    name="summary",
    title="Each series and length in a line",
    rows=_summary_rows,
    in_csv=(
        SERIES,
        *map(Column, ("verdict", "length", "least depth", "limited by", "best", "chance", "seeds")),
        *map(Column, ("depth:frontier", "predicted", "depth", "loss", "entropy", "excess")),
    ),
)
