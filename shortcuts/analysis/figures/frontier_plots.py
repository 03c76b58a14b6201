"""The frontier of one long run against depth: all series together, and each with its fit."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import median, median_low

import numpy as np

from automata.wording import plural
from shortcuts.analysis.figures import marks, model_lines
from shortcuts.analysis.figures.plot import Panel, Plot
from shortcuts.analysis.study.cells import Cell
from shortcuts.analysis.study.controls import is_control
from shortcuts.analysis.study.series import Series, Study
from shortcuts.naming.values import shortened
from shortcuts.pages.fonts import text_width
from shortcuts.pages.style import COLOURS, GREY, INK, RULE, SHADE, SMALL_TYPE, TYPE, Style, look

_LINEAR_UP_TO = 48  # a greater length would squeeze the short frontiers together on a linear axis
_ALIKE = 1.3  # series whose seen prefixes lie within this factor of the typical share one shaded band
_SEEN = "training could have seen every prefix"
_CONTROL: Style = {"color": INK, "linestyle": (0, (3, 2))}
_NOTE: Style = {"fontsize": SMALL_TYPE, "color": GREY, "textcoords": "offset points"}
_WIDEST_NAME = 48  # points, beside a line
_NAME_HEIGHT = 0.08  # as a share of the panel's


def _longest(series: Series) -> list[Cell]:
    return series.scored[max(series.scored)]


def _frontiers(series: Series) -> list[list[int]]:
    return [[trial.test["frontier"] for trial in cell.ranked] for cell in _longest(series)]


def _seen(series: Series) -> int:
    """By any of the runs that are drawn; 0 if it is not known."""
    return max(cell.prefixes_seen or 0 for cell in _longest(series))


def _axes(plot: Plot, chosen: Sequence[Series]) -> None:
    marks.depth_axis(plot, [cell for series in chosen for cell in _longest(series)], log=False)
    lengths = sorted({max(series.scored) for series in chosen})
    top = lengths[-1]
    if top <= _LINEAR_UP_TO:
        step = next(step for step in (1, 2, 4, 8) if top <= 6 * step)
        ticks = [*(tick for tick in range(0, top, step) if top - tick > step / 2), top]
        plot.y_axis("frontier (positions)", -0.03 * top, 1.15 * top, ticks)
    else:
        values = [min(map(min, _frontiers(series))) for series in chosen]
        least = min(top // 4, *values, *filter(None, map(_seen, chosen)))
        low = least / 1.5 if least > 1 else -0.2
        plot.axes.set_yscale("symlog", base=2, linthresh=1, linscale=0.5)
        plot.axes.minorticks_off()
        base = 2 if top <= 64 * max(least, 1) else 4
        ticks = [tick for tick in (0, *(base**power for power in range(17))) if low <= tick <= top / 1.4]
        plot.y_axis("frontier (log scale)", low, top * (top / max(low, 0.5)) ** 0.14, [*ticks, top])
    for length in lengths:
        plot.level(length, color=RULE, linewidth=0.7)
    plot.axes.annotate("full length", (0, top), (3, 4.5), xycoords=("axes fraction", "data"), **_NOTE)


def _mark_seen_prefixes(plot: Plot, chosen: Sequence[Series], colours: Sequence[str], *, alone: bool) -> None:
    """A band for the typical series. One that saw much more or less gets a line of its own.

    The key gives the band's height if this panel has it `alone`.
    """
    known = [(_seen(series), colour) for series, colour in zip(chosen, colours, strict=True) if _seen(series)]
    if not known:
        return
    typical = median_low(seen for seen, _ in known)
    alike = [seen for seen, _ in known if typical / _ALIKE <= seen <= typical * _ALIKE]
    least, band = min(alike), max(alike)
    plot.axes.axhspan(plot.axes.get_ylim()[0], band, color=SHADE, linewidth=0, zorder=0)
    reach = f" (up to {least if least == band else f'{least}–{band}'})" if alone else ""
    plot.name(_SEEN + reach, color=SHADE, linewidth=7, solid_capstyle="butt")
    for seen, colour in known:
        if seen not in alike:
            plot.level(seen, "every prefix seen, for one series", colour=colour, **marks.CHANCE)


def _curve(plot: Plot, series: Series, style: Style, lane: tuple[int, int] = (0, 1)) -> None:
    """A line through the medians, in a band from the worst seed to the best."""
    length, reach, colour = max(series.scored), _frontiers(series), style["color"]
    xs = plot.lane([cell.depth for cell in _longest(series)], *lane)
    medians = [median(held) for held in reach]
    exact = [value < length for value in medians]
    plot.line(xs, medians, zorder=3, markevery=exact, **style)
    full = [x for x, known in zip(xs, exact, strict=True) if not known]
    plot.line(full, [length] * len(full), "full length: a lower bound", colour=colour, **marks.BOUND)
    if any(len(held) > 1 for held in reach):
        worst, best = list(map(min, reach)), list(map(max, reach))
        plot.axes.fill_between(xs, worst, best, color=colour, alpha=0.16, linewidth=0)
        plot.name("median, and range of seeds", color=GREY)
        marks.scatter(plot, xs, reach, "each seed", colour=colour, **marks.SEED)


def _name_the_lines(plot: Plot, chosen: Sequence[Series], colours: Sequence[str]) -> None:
    """To the right of the panel, each as near its line's end as the others allow. Long names stay in the key."""
    one_task = len({series.name.task for series in chosen}) == 1 < len(chosen)
    names = [series.name.model if one_task else series.short_label for series in chosen]
    names = [
        "control" if is_control(x) and not one_task else name for x, name in zip(chosen, names, strict=True)
    ]
    widest = max(text_width(name, TYPE) for name in names)
    if len(set(names)) < len(names) or widest > _WIDEST_NAME:
        return
    plot.right = widest
    to_panel = plot.axes.transScale + plot.axes.transLimits
    heights = [to_panel.transform((1, median(_frontiers(series)[-1])))[1] for series in chosen]
    above = np.inf
    for below, index in reversed(list(enumerate(np.argsort(heights)))):
        above = max(min(heights[index], above - _NAME_HEIGHT), below * _NAME_HEIGHT)
        name = shortened(names[index], 100)
        plot.axes.text(1.01, above, name, transform=plot.axes.transAxes, color=colours[index], va="center")


def _kind(series: Series) -> str:
    return "control" if is_control(series) else marks.algebra(series)


def _described(series: Series) -> str:
    automaton = series.algebra.automaton
    if automaton and is_control(series):
        size = f"{len(automaton.states)} states, {len(automaton.symbols)} symbols"
        return f"{series.name.title.replace(series.record.automaton, 'control')} ({size})"
    return f"{series.name.title} ({_kind(series)})"


def _together(chosen: Sequence[Series], numbers: dict[str, int], plot: Plot) -> None:
    """If each line is another model, it looks as that model does in the comparisons."""
    controls = [series for series in chosen if is_control(series)]
    chosen = [series for series in chosen if series not in controls] + controls
    own = [numbers[series.name.model] for series in chosen]
    looks = [look(number) for number in (own if len(set(own)) == len(own) else range(len(chosen)))]
    if controls:
        looks[-1] |= _CONTROL
    colours = [style["color"] for style in looks]
    _axes(plot, chosen)
    _mark_seen_prefixes(plot, chosen, colours, alone=True)
    for index, (series, style) in enumerate(zip(chosen, looks, strict=True)):
        alike = [_described(other) for other in chosen].count(_described(series)) > 1
        plot.swatch(f"{series.name.title} (control)" if alike else _described(series), index, style)
        _curve(plot, series, style, (index, len(chosen)))
    _name_the_lines(plot, chosen, colours)


def _lengths(chosen: Sequence[Series]) -> str:
    lengths = sorted({max(series.scored) for series in chosen})
    return f"{plural('length', len(lengths))} {', '.join(map(str, lengths))}"


def _apart(series: Series, plot: Plot) -> None:
    _axes(plot, [series])
    _mark_seen_prefixes(plot, [series], COLOURS[:1], alone=False)
    _curve(plot, series, look(0))


def _fitted(series: Series, plot: Plot) -> None:
    _apart(series, plot)
    law, length = series.frontier_law, max(series.scored)
    smooth = np.geomspace(1, length, 80)
    for fit in law.fits:
        if fit.law in law.plausible:
            plot.line(fit.depth(smooth), smooth, f"{fit.law} fit", **marks.FITS[fit.law])


def _subtitle(series: Series) -> str:
    return f"{_lengths([series])}; {_kind(series)}"


def frontier(study: Study) -> Iterator[Panel]:
    """One panel for as many series as there are colours; past that, or if a depth is unknown, a panel each."""
    chosen = [series for series in study.tracking if series.scored]
    if len(chosen) > len(COLOURS) or not all(series.knows_depth for series in chosen):
        for series in chosen:
            yield marks.panel(series, _subtitle(series), partial(_apart, series))
    elif chosen:
        subtitle = f"longest prefix with every position at 95%; words of {_lengths(chosen)}"
        yield Panel(
            "Frontier of one long run", subtitle, partial(_together, chosen, model_lines.model_numbers(study))
        )


def frontier_law(study: Study) -> Iterator[Panel]:
    for series in study.tracking:
        if series.scored and series.frontier_law.fits:
            yield marks.panel(series, _subtitle(series), partial(_fitted, series))
