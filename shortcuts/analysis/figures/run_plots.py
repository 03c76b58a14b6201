"""FlatScores with a curve for each run or depth: positions, learning, other lengths and other inputs."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import EngFormatter

from shortcuts.analysis.figures import marks
from shortcuts.analysis.figures.canvas import GREY, INK, Panel, Plot, columns_for, shades
from shortcuts.analysis.findings.cells import Cell
from shortcuts.analysis.findings.naming import shortened
from shortcuts.analysis.findings.shifts import TRAINED, Axis, input_axis, length_axis
from shortcuts.analysis.findings.study import Series, Study
from shortcuts.analysis.findings.trials import CHANCE, Floats, Trial

_EVERY_LENGTH_UP_TO = 12  # panels; a larger study shows each series at its greatest length


def _shown(chosen: list[Series]) -> Iterator[tuple[Series, list[Cell], str]]:
    """The cells of each panel. Where the grid of panels allows it, each series gets a column."""
    few = sum(len(series.scored) for series in chosen) <= _EVERY_LENGTH_UP_TO
    shown = [
        (series, cells) for series in chosen for cells in list(series.scored.values())[0 if few else -1 :]
    ]
    if few and len(chosen) == columns_for(len(shown)):
        shown.sort(key=lambda panel: panel[1][0].length)
    for series, cells in shown:
        yield series, cells, f"{series.theory.verdict}; trained at length {cells[0].length}"


def _depth_colours(study: Study) -> dict[int, Any]:
    return shades([trial.depth for series in study.series for trial in series.trials])


def _curve(plot: Plot, points: Floats, label: str | None, **style: Any) -> None:
    """A curve of one point would be invisible without a marker."""
    plot.line(points[0], points[1], label, marker="." if points.shape[1] == 1 else "", **style)


def _known(points: Floats) -> Floats:
    return points[:, ~np.isnan(points[1])]


def _runs(plot: Plot, cells: list[Cell], colours: dict[int, Any], points: Callable[[Trial], Floats]) -> None:
    """A thin line for every seed, a thick one for the best, and a dashed one for the median seed."""
    lines, tints = [], []
    for cell in cells:
        colour, curves = colours[cell.depth], [_known(points(trial)) for trial in cell.ranked]
        plot.swatch(f"depth {cell.depth}", cell.depth, colour)
        _curve(plot, curves[0], "best seed" if len(curves) > 1 else None, colour=colour, zorder=3)
        if len(curves) > 2:
            _curve(plot, curves[len(curves) // 2], "median seed", colour=colour, **marks.MEDIAN)
        lines += [curve.T for curve in curves[1:]]
        tints += [colour] * (len(curves) - 1)
        lone = np.hstack([np.empty((2, 0)), *(curve for curve in curves[1:] if curve.shape[1] == 1)])
        plot.line(lone[0], lone[1], colour=colour, **marks.SEED)
    if lines:
        alpha = 0.55 if len(lines) < 40 else 0.2
        thin = LineCollection(lines, colors=tints, linewidths=0.6, alpha=alpha)
        plot.axes.add_collection(thin, autolim=False)
        plot.name("each seed", color=GREY, linewidth=0.6, alpha=0.6)


def _count_axis(plot: Plot, title: str, first: int, last: int) -> None:
    margin = 0.03 * (last - first) or 0.5
    plot.axes.set_xlim(first - margin, last + margin)
    plot.axes.locator_params(axis="x", nbins=6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
    if last >= 10_000:
        plot.axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    plot.axes.set_xlabel(title)


def _positions(cells: list[Cell], colours: dict[int, Any], plot: Plot) -> None:
    def points(trial: Trial, row: int = 0) -> Floats:
        return np.stack([np.arange(trial.positions.shape[1]) + 1.0, trial.positions[row]])

    _count_axis(plot, "position", 1, cells[0].length)
    marks.accuracy_axis(plot, "accuracy")
    _runs(plot, cells, colours, points)
    _curve(plot, _known(points(cells[0].ranked[0], row=1)), "chance", color=INK, zorder=4, **marks.CHANCE)


def positions(study: Study) -> Iterator[Panel]:
    colours = _depth_colours(study)
    for series, cells, subtitle in _shown(study.tracking):
        yield Panel(series.label, subtitle, partial(_positions, cells, colours))


def _learning(series: Series, cells: list[Cell], colours: dict[int, Any], plot: Plot) -> None:
    trials = [trial for cell in cells for trial in cell.ranked]
    _count_axis(plot, "step", 0, max(trial.facts["steps"] for trial in trials))
    floor = float(np.mean([cell.chance for cell in cells]))
    if series.corpus:
        marks.loss_axis(plot, "validation loss (nats)", [floor, *np.hstack([x.curve[1] for x in trials])])
    else:
        marks.accuracy_axis(plot, series.metric)
    plot.level(
        floor, "entropy" if series.corpus else marks.chance_title(series.metric), color=INK, **marks.CHANCE
    )
    _runs(plot, cells, colours, lambda trial: trial.curve)


def learning(study: Study) -> Iterator[Panel]:
    colours = _depth_colours(study)
    for series, cells, subtitle in _shown(list(study.series)):
        yield Panel(series.label, subtitle, partial(_learning, series, cells, colours))


def _set_axis(plot: Plot, axis: Axis, log: bool) -> None:
    plot.x_axis(axis.title, list(axis.places.values()), log=log, most=6)
    if len(axis.names) > 4:
        labels = [shortened(name, 9) for name in axis.names]
        plot.axes.set_xticks(range(len(labels)), labels, rotation=40, ha="right", fontsize=8)
        plot.axes.set_xlabel("")
    elif axis.names:
        labels = [shortened(name, 36 // len(axis.names)) for name in axis.names]
        plot.axes.set_xticks(range(len(labels)), labels)


def _shifted(
    series: Series, cells: list[Cell], axis: Axis, log: bool, colours: dict[int, Any], plot: Plot
) -> None:
    def figures(cell: Cell, name: str | None, key: str) -> list[float]:
        held = (trial.test if name is None else trial.sets.get(name, {}) for trial in cell.ranked)
        return [one.get(key, np.nan) for one in held]

    names = sorted(axis.places, key=axis.places.__getitem__)
    xs = [axis.places[name] for name in names]
    _set_axis(plot, axis, log)
    scores = [[figures(cell, name, series.metric) for name in names] for cell in cells]
    if series.corpus:
        marks.excess_axis(plot, [x for row in scores for held in row for x in held])
    else:
        marks.accuracy_axis(plot, series.metric)
        chances = [fmean(figures(cells[0], name, CHANCE[series.metric])) for name in names]
        marks.chances(plot, xs, chances, series.metric, INK)
    plot.line(
        [axis.places[TRAINED]] * 2, plot.axes.get_ylim(), "as trained", color="#e2e2e2", linewidth=5, zorder=0
    )
    for index, (cell, held) in enumerate(zip(cells, scores, strict=True)):
        plot.swatch(f"depth {cell.depth}", cell.depth, colours[cell.depth])
        aside = plot.lane(xs, index, len(cells))
        marks.seeds(plot, aside, held, colours[cell.depth], best=min if series.corpus else max)


def _shifts(study: Study, place: Callable[[Series, int], Axis | None], log: bool) -> Iterator[Panel]:
    colours = _depth_colours(study)
    for series, cells, subtitle in _shown([series for series in study.series if place(series, 1)]):
        if axis := place(series, cells[0].length):
            yield Panel(series.label, subtitle, partial(_shifted, series, cells, axis, log, colours))


def other_lengths(study: Study) -> Iterator[Panel]:
    return _shifts(study, length_axis, log=True)


def other_inputs(study: Study) -> Iterator[Panel]:
    return _shifts(study, input_axis, log=False)
