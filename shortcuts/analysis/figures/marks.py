"""Marks that mean the same in every figure."""

from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

import numpy as np

from shortcuts.analysis.figures.plot import Panel, Plot
from shortcuts.analysis.study.algebra import UNKNOWN
from shortcuts.analysis.study.cells import Cell
from shortcuts.analysis.study.scores import EXCESS
from shortcuts.analysis.study.series import Series
from shortcuts.pages.style import GREY, INK, PAPER, Style

SEED: Style = {"linestyle": "", "marker": "o", "markersize": 2.2, "markeredgewidth": 0, "alpha": 0.55}
MEDIAN: Style = {"linewidth": 0.6, "markerfacecolor": PAPER}  # over the look of its line
CHANCE: Style = {"linestyle": (0, (1, 1.5)), "linewidth": 0.9}
THRESHOLD: Style = {"color": GREY, "alpha": 0.55, "linewidth": 0.6, "linestyle": (0, (6, 1.5))}
FAILED: Style = {
    "linestyle": "",
    "marker": "x",
    "markersize": 4.5,
    "markeredgewidth": 1.2,
    "color": "#D6404E",
}
UNFINISHED: Style = {
    "linestyle": "",
    "marker": "s",
    "markersize": 4,
    "markerfacecolor": "none",
    "color": GREY,
}
BOUND: Style = {
    "linestyle": "",
    "marker": "^",
    "markersize": 5.5,
    "markeredgewidth": 0.8,
    "markerfacecolor": PAPER,
    "zorder": 4,
}
FITS: dict[str, Style] = {
    "constant": {"color": INK, "linewidth": 0.7, "linestyle": (0, (1, 1))},
    "logarithmic": {"color": INK, "linewidth": 0.7},
    "linear": {"color": INK, "linewidth": 0.7, "linestyle": (0, (5, 1.5, 1, 1.5))},
}
_TITLES = {"worst_accuracy": "worst position's accuracy", EXCESS: "loss above the source (nats)"}
_LEAST_NATS = 0.05  # that an axis of losses spans, so that sampling noise does not fill it
_GOLDEN = 0.618


def algebra(series: Series) -> str:
    """The verdict, in words that cannot be taken for a result of training."""
    return f"algebra: {'not known' if series.algebra.verdict == UNKNOWN else series.algebra.verdict}"


def panel(series: Series, subtitle: str, draw: Callable[[Plot], None], *, part: str = "") -> Panel:
    """A panel that is titled with one series."""
    title = f"{series.name.title}: {part}" if part else series.name.title
    return Panel(title, subtitle, draw, series.record.digest)


def metric_title(metric: str) -> str:
    return _TITLES.get(metric, metric.replace("_", " "))


def chance_title(metric: str) -> str:
    return "chance, at most" if metric == "sequence_accuracy" else "chance"


def accuracy_axis(plot: Plot, metric: str, *, low: float = -0.03) -> None:
    plot.y_axis(metric_title(metric), low, 1.04, (0, 0.25, 0.5, 0.75, 1))


def loss_axis(plot: Plot, title: str, values: Sequence[float]) -> None:
    finite = [value for value in values if np.isfinite(value)] or [0.0]
    low, span = min(finite), max(max(finite) - min(finite), _LEAST_NATS)
    plot.y_axis(title, low - 0.08 * span, low + 1.08 * span)


def free_axis(plot: Plot, title: str, values: Sequence[float]) -> None:
    """For a user's metric, which may have any size."""
    finite = [value for value in values if np.isfinite(value)] or [0.0]
    margin = 0.08 * (max(finite) - min(finite) or abs(finite[0]) or 1.0)
    plot.y_axis(title, min(finite) - margin, max(finite) + margin)
    plot.axes.yaxis.set_major_formatter("{x:.4g}")


def excess_axis(plot: Plot, values: Sequence[float]) -> None:
    loss_axis(plot, metric_title(EXCESS), [0, *values])
    plot.level(0, "the source itself", color=INK, **CHANCE)


def threshold(plot: Plot, series: Series) -> None:
    plot.level(series.threshold, f"threshold {series.threshold:g}", **THRESHOLD)


def scatter(
    plot: Plot, xs: Sequence[float], values: Sequence[Sequence[float]], label: str, **style: Any
) -> None:
    """Each seed's value, fanned out a little around its x, in an order that suggests no trend."""
    across, up = [], [value for held in values for value in held]
    for x, held in zip(xs, values, strict=True):
        order = np.argsort(np.arange(len(held)) * _GOLDEN % 1)
        if held:
            across += list(plot.nudge(x, (order - order.mean()) * min(0.014, plot.room / 2 / len(held))))
    plot.line(across, up, label, **style)


def seeds(
    plot: Plot,
    xs: Sequence[float],
    values: Sequence[Sequence[float]],
    look: Style,
    *,
    best: Any = max,
) -> None:
    """Every seed as a dot, with a line through the best and another through the median."""
    known = [
        (x, [value for value in held if not np.isnan(value)]) for x, held in zip(xs, values, strict=True)
    ]
    xs, values = [x for x, held in known if held], [held for _, held in known if held]
    several = any(len(held) > 1 for held in values)
    plot.line(xs, [best(held) for held in values], zorder=3, **look)
    if several:
        plot.name("best seed", color=GREY, marker="o")
        plot.name("median", color=GREY, marker="o", **MEDIAN)
        plot.line(xs, [median(held) for held in values], **look | MEDIAN)
        scatter(plot, xs, values, "each seed", colour=look["color"], **SEED)


def chances(plot: Plot, xs: Sequence[float], values: Sequence[float], metric: str, colour: Any) -> None:
    if len(xs) == 1:
        xs, values = [plot.nudge(xs[0], -0.06), plot.nudge(xs[0], 0.06)], [values[0]] * 2
    plot.line(xs, values, chance_title(metric), colour=colour, **CHANCE)


def depth_axis(plot: Plot, cells: Sequence[Cell], *, log: bool | None = None) -> None:
    """A model of unknown depth must have the axis to itself."""
    depths = [cell.depth for cell in cells]
    plot.x_axis("depth", depths, log=log)
    if not cells[0].knows_depth:
        plot.axes.set_xticks(depths[:1], ["its own"])
