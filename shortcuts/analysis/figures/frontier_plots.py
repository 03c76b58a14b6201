"""The frontier of one long run against depth: all series together, and each with its fit."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from shortcuts.analysis.figures import marks
from shortcuts.analysis.figures.canvas import COLOURS, MARKERS, Panel, Plot
from shortcuts.analysis.findings.study import Series, Study

_LINEAR_UP_TO = 128


def _axes(plot: Plot, chosen: Sequence[Series]) -> None:
    plot.x_axis("depth", [trial.depth for series in chosen for trial in series.trials], log=False)
    lengths = sorted({max(series.scored) for series in chosen})
    top = lengths[-1]
    if top <= _LINEAR_UP_TO:
        step = next(step for step in (1, 2, 4, 8, 10, 20, 32) if top <= 6 * step)
        ticks = [*(tick for tick in range(0, top, step) if top - tick > step / 2), top]
        plot.y_axis("frontier (positions)", -0.03 * top, 1.07 * top, ticks)
    else:
        plot.axes.set_yscale("symlog", base=2, linthresh=1, linscale=0.5)
        plot.axes.minorticks_off()
        ticks = [0, *(4**power for power in range(9) if 4**power <= top / 2), top]
        plot.y_axis("frontier (positions)", -0.2, 1.4 * top, ticks)
    for length in lengths:
        plot.level(length, color="#bbbbbb", linewidth=0.7)


def _curve(plot: Plot, series: Series, index: int = 0, count: int = 1) -> None:
    length, colour, marker = max(series.scored), COLOURS[index], MARKERS[index]
    xs = plot.lane([cell.depth for cell in series.scored[length]], index, count)
    reach = [[trial.test["frontier"] for trial in cell.ranked] for cell in series.scored[length]]
    exact = [max(held) < length for held in reach]
    marks.seeds(plot, xs, reach, colour, marker=marker, markevery=exact)
    full = [x for x, known in zip(xs, exact, strict=True) if not known]
    plot.line(full, [length] * len(full), "full length: a lower bound", colour=colour, **marks.BOUND)


def _together(chosen: Sequence[Series], plot: Plot) -> None:
    _axes(plot, chosen)
    for index, series in enumerate(chosen):
        colour, marker = COLOURS[index], MARKERS[index]
        plot.swatch(f"{series.label} ({series.theory.verdict})", index, colour, marker=marker)
        _curve(plot, series, index, len(chosen))


def _lengths(chosen: Sequence[Series]) -> str:
    lengths = sorted({max(series.scored) for series in chosen})
    return f"length{'s' * (len(lengths) > 1)} {', '.join(map(str, lengths))}"


def _apart(series: Series, plot: Plot) -> None:
    _axes(plot, [series])
    _curve(plot, series)


def _fitted(series: Series, plot: Plot) -> None:
    _apart(series, plot)
    law, length = series.frontier_law, max(series.scored)
    smooth = np.geomspace(1, length, 80)
    for fit in law.fits:
        if fit.law in law.plausible:
            plot.line(fit.depth(smooth), smooth, f"{fit.law} fit", **marks.FITS[fit.law])


def frontier(study: Study) -> Iterator[Panel]:
    """One panel for as many series as there are colours; past that, a panel each."""
    chosen = [series for series in study.tracking if series.scored]
    if len(chosen) > len(COLOURS):
        for series in chosen:
            subtitle = f"{series.theory.verdict}; one long run, {_lengths([series])}"
            yield Panel(series.label, subtitle, partial(_apart, series))
    elif chosen:
        subtitle = f"the longest prefix whose every position reaches 95%; trained at {_lengths(chosen)}"
        yield Panel("Frontier of one long run", subtitle, partial(_together, chosen))


def frontier_law(study: Study) -> Iterator[Panel]:
    for series in study.tracking:
        if series.scored and series.frontier_law.fits:
            subtitle = f"{series.theory.verdict}; one long run, {_lengths([series])}"
            yield Panel(series.label, subtitle, partial(_fitted, series))
