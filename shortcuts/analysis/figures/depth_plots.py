"""Accuracy, quotients and corpus loss against depth, and the least depth against length."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from shortcuts.analysis.figures import marks, seed_curves
from shortcuts.analysis.figures.plot import Panel, Plot
from shortcuts.analysis.figures.seed_curves import Looks
from shortcuts.analysis.study.cells import CONSTANT, FAILED, UNFINISHED, UNSOLVED, Cell
from shortcuts.analysis.study.papers import liu_row
from shortcuts.analysis.study.series import Series, Study
from shortcuts.analysis.study.validation_curves import SOLVED
from shortcuts.pages.style import COLOURS, GREY, INK, Style, look

_UNKNOWN = {"token_accuracy": np.nan, "chance": np.nan}
_STRIP = -0.08  # runs without a result are marked here, below any accuracy

_BLUE = COLOURS[0]
_BEST: Style = {"color": _BLUE, "marker": "o", "markersize": 4.2, "zorder": 5}
_BRACKET: Style = {"color": _BLUE, "alpha": 0.25, "linewidth": 4, "solid_capstyle": "butt"}
_MEDIAN: Style = {"color": _BLUE, "linestyle": "", "marker": "_", "markersize": 9, "markeredgewidth": 1}
_SHORT: Style = marks.SEED | {"color": GREY, "marker": "^", "markersize": 3}
_BUILT: Style = {
    "linestyle": (0, (3, 1.5)),
    "linewidth": 0.8,
    "color": COLOURS[1],
    "marker": "D",
    "markersize": 5,
    "markerfacecolor": "none",
}
_CONSTANT: Style = {"color": GREY, "linestyle": "", "marker": "o", "markerfacecolor": "none"}
_IMPROVING: Style = _CONSTANT | {"color": COLOURS[2], "markersize": 9}
_OPEN_ENDS = {
    CONSTANT: _CONSTANT,
    UNSOLVED: marks.BOUND | {"color": _BLUE},
    FAILED: marks.FAILED,
    UNFINISHED: marks.UNFINISHED,
}
_WORDS = {UNSOLVED: "not learnt at the greatest depth"}


def _depth_axis(plot: Plot, series: Series) -> None:
    marks.depth_axis(plot, [cell for cells in series.cells.values() for cell in cells])


def _accuracy(series: Series, looks: Looks, plot: Plot) -> None:
    _depth_axis(plot, series)
    gaps = any(trial.status != "done" for trial in series.trials)
    marks.accuracy_axis(plot, series.metric, low=_STRIP - 0.05 if gaps else -0.03)
    marks.threshold(plot, series)
    shown = seed_curves.few(plot, list(series.cells.items()), "lengths")
    for index, (length, cells) in enumerate(shown):
        lane = index, len(shown)
        plot.swatch(f"length {length}", length, looks[length])
        scored = series.scored.get(length, [])
        xs = plot.lane([cell.depth for cell in scored], *lane)
        marks.seeds(plot, xs, [cell.scores for cell in scored], looks[length])
        marks.chances(plot, xs, [cell.chance for cell in scored], series.metric, looks[length]["color"])
        for word, style in ((FAILED, marks.FAILED), (UNFINISHED, marks.UNFINISHED)):
            xs = plot.lane([cell.depth for cell in cells if getattr(cell, word)], *lane)
            plot.line(xs, [_STRIP] * len(xs), f"{word} runs", **style)
    if series.metric == "token_accuracy" and (match := liu_row(series)):
        depths = sorted({trial.depth for trial in series.trials} & set(match[1]))
        label = "Liu et al.: length 100, best of 20, width 512"
        style = {
            "color": INK,
            "linestyle": "",
            "marker": "+",
            "markersize": 5,
            "markeredgewidth": 0.8,
            "zorder": 5,
        }
        plot.line(depths, [match[1][depth] for depth in depths], label, **style)


def accuracy(study: Study) -> Iterator[Panel]:
    looks = seed_curves.length_looks(study)
    for series in study.tracking:
        if series.scored:
            yield marks.panel(series, marks.algebra(series), partial(_accuracy, series, looks))


def _quotients(series: Series, cells: list[Cell], names: list[str], plot: Plot) -> None:
    _depth_axis(plot, series)
    marks.accuracy_axis(plot, "token_accuracy")
    for index, name in enumerate([None, *names]):
        held = [
            [x.test if name is None else x.quotients.get(name, _UNKNOWN) for x in cell.ranked]
            for cell in cells
        ]
        plot.swatch(name or "the state", index, look(index))
        xs = plot.lane([cell.depth for cell in cells], index, len(names) + 1)
        marks.seeds(plot, xs, [[x["token_accuracy"] for x in row] for row in held], look(index))
        chances = [np.mean([x["chance"] for x in row]) for row in held]
        marks.chances(plot, xs, chances, "token_accuracy", look(index)["color"])


def quotients(study: Study) -> Iterator[Panel]:
    """A quotient with a class for each state is the state itself, and is drawn once."""
    for series in study.tracking:
        states = series.algebra.automaton and len(series.algebra.automaton.states)
        for length, cells in list(series.scored.items())[-1:]:
            held = cells[0].ranked[0].quotients
            sizes = {name: found["classes"] for name, found in held.items() if found["classes"] != states}
            if sizes:
                subtitle = f"length {length}; classes: {', '.join(map(str, sizes.values()))}"
                yield marks.panel(series, subtitle, partial(_quotients, series, cells, list(sizes)))


def _corpus(series: Series, looks: Looks, plot: Plot) -> None:
    _depth_axis(plot, series)
    marks.excess_axis(plot, [trial.score for trial in series.trials])
    shown = seed_curves.few(plot, list(series.scored.items()), "lengths")
    for index, (length, cells) in enumerate(shown):
        plot.swatch(f"length {length}", length, looks[length])
        xs = plot.lane([cell.depth for cell in cells], index, len(shown))
        marks.seeds(plot, xs, [cell.scores for cell in cells], looks[length], best=min)


def corpus(study: Study) -> Iterator[Panel]:
    looks = seed_curves.length_looks(study)
    for series in study.series:
        if series.corpus and series.scored:
            length = max(series.scored)
            subtitle = f"entropy {series.scored[length][0].chance:.4f} nats at length {length}"
            yield marks.panel(series, subtitle, partial(_corpus, series, looks))


def _seed_depths(cells: list[Cell]) -> tuple[list[int], list[int]]:
    """Each seed's own least solving depth; and for those that never solve, the deepest that each tried."""
    solving: dict[int, int] = {}
    deepest: dict[int, int] = {}
    for cell in cells:
        solving = dict.fromkeys(cell.solvers, cell.depth) | solving
        deepest |= {trial.seed: cell.depth for trial in cell.judged}
    return list(solving.values()), [depth for seed, depth in deepest.items() if seed not in solving]


def _each_seed(plot: Plot, series: Series) -> None:
    medians = {length: found.median for length, found in series.least_depths.items() if found.median}
    plot.line(list(medians), list(medians.values()), "median", **_MEDIAN)
    solving, short = zip(*map(_seed_depths, series.cells.values()), strict=True)
    marks.scatter(
        plot, [plot.nudge(x, 0.07) for x in series.cells], solving, "each seed", color=_BLUE, **marks.SEED
    )
    marks.scatter(
        plot, [plot.nudge(x, -0.07) for x in series.cells], short, "seed that has not learnt", **_SHORT
    )


def _least_depth(series: Series, plot: Plot) -> None:
    found, lengths = series.least_depths, list(series.cells)
    built = {length: depth for length, (depth, _) in series.constructed.items()}
    top = max([trial.depth for trial in series.trials] + list(built.values()))
    plot.x_axis("training length", lengths, log=True, most=5)
    plot.y_axis("least depth that learnt", 0, top * 1.12 + 0.1, range(0, top + 1, math.ceil(top / 6)))
    if any(one.outcome == SOLVED for one in found.values()):
        depths = [one.at_most if one.outcome == SOLVED else math.nan for one in found.values()]
        plot.line(lengths, depths, "best seed", **_BEST)
    for length, one in found.items():
        if one.outcome in _OPEN_ENDS:
            label = _WORDS.get(one.outcome, one.outcome)
            plot.line([length], [series.cells[length][-1].depth], label, **_OPEN_ENDS[one.outcome])
        elif one.outcome == SOLVED and one.at_most > one.above + 1:
            plot.line([length] * 2, [one.above + 1, one.at_most], "not ruled out", **_BRACKET)
    limited = {length: one.improving[0].depth for length, one in found.items() if one.limited_by_budget}
    plot.line(list(limited), list(limited.values()), "least depth that was still improving", **_IMPROVING)
    if len({trial.seed for trial in series.trials}) > 1:
        _each_seed(plot, series)
    plot.line(list(built), list(built.values()), "constructed, exact", **_BUILT)
    law = series.depth_law
    if law.law or "constant" not in law.plausible:
        smooth = np.geomspace(lengths[0], lengths[-1], 40)
        for fit in law.fits:
            if fit.law in law.plausible:
                plot.line(smooth, fit.depth(smooth), f"{fit.law} fit", **marks.FITS[fit.law])


def least_depth(study: Study) -> Iterator[Panel]:
    for series in study.tracking:
        if series.scored and series.knows_depth:
            subtitle = f"{series.metric.replace('_', ' ')} ≥ {series.threshold:g}; {marks.algebra(series)}"
            yield marks.panel(series, subtitle, partial(_least_depth, series))
