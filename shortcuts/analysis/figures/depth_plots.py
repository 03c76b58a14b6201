"""FlatScores against depth: accuracy, quotients and corpus loss."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from shortcuts.analysis.figures import marks
from shortcuts.analysis.figures.canvas import COLOURS, INK, MARKERS, Panel, Plot, shades
from shortcuts.analysis.findings.cells import Cell
from shortcuts.analysis.findings.least_depth import FAILED, UNFINISHED
from shortcuts.analysis.findings.study import Series, Study
from shortcuts.analysis.tabulation.published import liu_row

_UNKNOWN = {"token_accuracy": np.nan, "chance": np.nan}
_STRIP = -0.08  # runs without a result are marked here, below any accuracy


def _depth_axis(plot: Plot, series: Series) -> None:
    plot.x_axis("depth", [trial.depth for trial in series.trials])


def _length_colours(study: Study) -> dict[int, Any]:
    return shades([length for series in study.series for length in series.cells])


def _accuracy(series: Series, colours: dict[int, Any], plot: Plot) -> None:
    _depth_axis(plot, series)
    gaps = any(trial.status != "done" for trial in series.trials)
    marks.accuracy_axis(plot, series.metric, low=_STRIP - 0.05 if gaps else -0.03)
    marks.threshold(plot, series)
    for index, (length, cells) in enumerate(series.cells.items()):
        lane, colour = (index, len(series.cells)), colours[length]
        plot.swatch(f"length {length}", length, colour)
        scored = series.scored.get(length, [])
        xs = plot.lane([cell.depth for cell in scored], *lane)
        marks.seeds(plot, xs, [cell.scores for cell in scored], colour)
        marks.chances(plot, xs, [cell.chance for cell in scored], series.metric, colour)
        for word, style in ((FAILED, marks.FAILED), (UNFINISHED, marks.UNFINISHED)):
            xs = plot.lane([cell.depth for cell in cells if getattr(cell, word)], *lane)
            plot.line(xs, [_STRIP] * len(xs), f"{word} runs", **style)
    if series.metric == "token_accuracy" and (match := liu_row(series)):
        depths = sorted({trial.depth for trial in series.trials} & set(match[1]))
        label = "Liu et al.: length 100, best of 20, width 512"
        style = {"color": INK, "linestyle": "", "marker": "+", "markersize": 7, "zorder": 5}
        plot.line(depths, [match[1][depth] for depth in depths], label, **style)


def accuracy(study: Study) -> Iterator[Panel]:
    colours = _length_colours(study)
    for series in study.tracking:
        if series.scored:
            yield Panel(series.label, series.theory.verdict, partial(_accuracy, series, colours))


def _quotients(series: Series, cells: list[Cell], names: list[str], plot: Plot) -> None:
    _depth_axis(plot, series)
    marks.accuracy_axis(plot, "token_accuracy")
    for index, name in enumerate([None, *names]):
        held = [
            [x.test if name is None else x.quotients.get(name, _UNKNOWN) for x in cell.ranked]
            for cell in cells
        ]
        colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
        plot.swatch(name or "the state", index, colour, marker=marker)
        xs = plot.lane([cell.depth for cell in cells], index, len(names) + 1)
        marks.seeds(plot, xs, [[x["token_accuracy"] for x in row] for row in held], colour, marker=marker)
        marks.chances(
            plot, xs, [np.mean([x["chance"] for x in row]) for row in held], "token_accuracy", colour
        )


def quotients(study: Study) -> Iterator[Panel]:
    """A quotient with a class for each state is the state itself, and is drawn once."""
    for series in study.tracking:
        states = series.theory.automaton and len(series.theory.automaton.states)
        for length, cells in list(series.scored.items())[-1:]:
            held = cells[0].ranked[0].quotients
            sizes = {name: found["classes"] for name, found in held.items() if found["classes"] != states}
            if sizes:
                subtitle = f"length {length}; classes: {', '.join(map(str, sizes.values()))}"
                yield Panel(series.label, subtitle, partial(_quotients, series, cells, list(sizes)))


def _corpus(series: Series, colours: dict[int, Any], plot: Plot) -> None:
    _depth_axis(plot, series)
    marks.excess_axis(plot, [trial.score for trial in series.trials])
    for index, (length, cells) in enumerate(series.scored.items()):
        plot.swatch(f"length {length}", length, colours[length])
        xs = plot.lane([cell.depth for cell in cells], index, len(series.scored))
        marks.seeds(plot, xs, [cell.scores for cell in cells], colours[length], best=min)


def corpus(study: Study) -> Iterator[Panel]:
    colours = _length_colours(study)
    for series in study.series:
        if series.corpus and series.scored:
            length = max(series.scored)
            subtitle = f"entropy {series.scored[length][0].chance:.4f} nats at length {length}"
            yield Panel(series.label, subtitle, partial(_corpus, series, colours))
