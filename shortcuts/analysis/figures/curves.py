"""What the figures with a curve for each run share."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import EngFormatter

from shortcuts.analysis.figures import marks
from shortcuts.analysis.figures.canvas import GREY, Plot, columns_for, shades
from shortcuts.analysis.findings.cells import Cell
from shortcuts.analysis.findings.scores import Floats
from shortcuts.analysis.findings.study import Series, Study
from shortcuts.analysis.findings.trials import Trial

NO_POINTS = np.empty((2, 0))
FEW_PANELS = 12  # a larger study shows each series at its greatest length


def trained_lengths(cells: list[Cell]) -> list[int]:
    return sorted({trial.trained_length for cell in cells for trial in cell.ranked})


def trained_at(cells: list[Cell]) -> str:
    """A curriculum may have stopped short of the cells' length."""
    reached, length = trained_lengths(cells), cells[0].length
    if reached == [length]:
        return f"trained at length {length}"
    span = str(reached[0]) if len(reached) == 1 else f"{reached[0]}–{reached[-1]}"
    return f"trained up to {span} of {length}"


def shown_cells(chosen: list[Series]) -> Iterator[tuple[Series, list[Cell], str]]:
    """The cells of each panel. Where the grid of panels allows it, each series gets a column."""
    few = sum(len(series.scored) for series in chosen) <= FEW_PANELS
    shown = [
        (series, cells) for series in chosen for cells in list(series.scored.values())[0 if few else -1 :]
    ]
    if few and len(chosen) == columns_for(len(shown)):
        shown.sort(key=lambda panel: panel[1][0].length)
    for series, cells in shown:
        yield series, cells, f"{series.theory.verdict}; {trained_at(cells)}"


def depth_colours(study: Study) -> dict[int, Any]:
    return shades([trial.depth for series in study.series for trial in series.trials])


def curve(plot: Plot, points: Floats, label: str | None, **style: Any) -> None:
    """A curve of one point would be invisible without a marker."""
    plot.line(points[0], points[1], label, marker="." if points.shape[1] == 1 else "", **style)


def known(points: Floats) -> Floats:
    return points[:, np.isfinite(points[1])]


def by_seed(plot: Plot, ranked: list[Floats], colour: Any, *, alpha: float = 0.55) -> None:
    """A thick line for the best seed, a dashed one for the median seed, and a thin one for every other."""
    best, *others = ranked = [known(points[:2]) for points in ranked]
    curve(plot, best, "best seed" if others else None, colour=colour, zorder=3)
    if len(ranked) > 2:
        curve(plot, ranked[len(ranked) // 2], "median seed", colour=colour, **marks.MEDIAN)
    if others:
        lone = np.hstack([NO_POINTS, *(points for points in others if points.shape[1] == 1)])
        plot.line(lone[0], lone[1], colour=colour, **marks.SEED)
        thin = LineCollection([points.T for points in others], colors=[colour], linewidths=0.6, alpha=alpha)
        plot.axes.add_collection(thin, autolim=False)
        plot.name("each seed", color=GREY, linewidth=0.6, alpha=0.6)


def by_depth(
    plot: Plot, cells: list[Cell], colours: dict[int, Any], points: Callable[[Trial], Floats]
) -> None:
    crowded = sum(len(cell.ranked) - 1 for cell in cells) >= 40
    for cell in cells:
        plot.swatch(f"depth {cell.depth}", cell.depth, colours[cell.depth])
        ranked = [points(trial) for trial in cell.ranked]
        by_seed(plot, ranked, colours[cell.depth], alpha=0.2 if crowded else 0.55)


def step_axis(plot: Plot, cells: list[Cell]) -> None:
    count_axis(plot, "step", 0, max(trial.facts["steps"] for cell in cells for trial in cell.ranked))


def count_axis(plot: Plot, title: str, first: int, last: int) -> None:
    margin = 0.03 * (last - first) or 0.5
    plot.axes.set_xlim(first - margin, last + margin)
    plot.axes.locator_params(axis="x", nbins=6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
    if last >= 10_000:
        plot.axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    plot.axes.set_xlabel(title)
