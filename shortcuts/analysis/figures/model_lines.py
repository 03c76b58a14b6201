"""What the figures that compare models share: which lines go in a panel, and the marks of their means and spreads.

A panel holds the models of one task at one training length. If the study has a single model, its lengths or
its depths take the models' place.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from automata.wording import plural
from shortcuts.analysis.figures import marks, seed_curves
from shortcuts.analysis.figures.plot import Plot
from shortcuts.analysis.figures.seed_curves import MOST_LINES, Looks
from shortcuts.analysis.study.cells import Cell
from shortcuts.analysis.study.scores import Floats
from shortcuts.analysis.study.series import Series, Study, by_task, models
from shortcuts.pages.style import GREY, INK, SHADE, Style, look

_MOST_FAINT = 30  # past this many models, a panel does not show the others

BAR: Style = {"linewidth": 0.7, "solid_capstyle": "butt", "zorder": 2.5}
LEFT_OUT = "Seeds that failed or have no score are left out."
_ALIKE = 0.01  # chance levels that lie this close are drawn as one


@dataclass(frozen=True)
class Line:
    """One line, and the seeds behind its points."""

    label: str
    order: int  # in the key
    look: Style
    series: Series
    cells: list[Cell]


@dataclass(frozen=True)
class LineGroup:
    """The lines of one panel. A task with many models has several, and each shows the `others` faintly."""

    task: str
    lines: Sequence[Line]
    others: Sequence[Line] = ()
    thinned: str = ""  # "depths" or "lengths", if there were too many to draw

    @property
    def cells(self) -> list[Cell]:
        return [cell for line in self.lines for cell in line.cells]


def model_numbers(study: Study) -> dict[str, int]:
    """A model has the `look` of its number in every figure."""
    return {model: number for number, model in enumerate(models(study.series))}


def has_one_model(study: Study) -> bool:
    return len(models(study.tracking)) == 1


def at_each_greatest_length(chosen: Sequence[Series]) -> Iterator[tuple[str, int, list[Series]]]:
    """A task, a length that is some model's greatest on it, and every series with a result at that length."""
    for task, rivals in by_task(chosen).items():
        for length in sorted({max(series.scored) for series in rivals if series.scored}, reverse=True):
            yield task, length, [series for series in rivals if length in series.scored]


def _shared_out(task: str, lines: list[Line]) -> Iterator[LineGroup]:
    """The lines, shared evenly among as few panels as can hold them."""
    lines = sorted(lines, key=lambda line: line.order)
    count = math.ceil(len(lines) / MOST_LINES)
    for panel in range(count):
        first, last = (math.ceil(len(lines) * n / count) for n in (panel, panel + 1))
        others = lines[:first] + lines[last:] if len(lines) <= _MOST_FAINT else []
        yield LineGroup(task, lines[first:last], others)


def _line(series: Series, numbers: dict[str, int], cells: list[Cell]) -> Line:
    number = numbers[series.name.model]
    return Line(series.name.model, number, look(number), series, cells)


def of_models(study: Study, cells: Callable[[Series, int], list[Cell]]) -> Iterator[LineGroup]:
    """A line for each model, at one training length in each panel."""
    numbers = model_numbers(study)
    for task, length, rivals in at_each_greatest_length(study.tracking):
        yield from _shared_out(task, [_line(series, numbers, cells(series, length)) for series in rivals])


def of_models_across_lengths(study: Study, cells: Callable[[Series], list[Cell]]) -> Iterator[LineGroup]:
    numbers = model_numbers(study)
    for task, rivals in by_task(series for series in study.tracking if series.scored).items():
        yield from _shared_out(task, [_line(series, numbers, cells(series)) for series in rivals])


def of_one_model(
    study: Study, word: str, looks: Looks, cells: Callable[[Series], dict[int, list[Cell]]]
) -> Iterator[LineGroup]:
    """A panel for each series. `cells` gives the cells of each depth or length, whichever `word` is."""
    for series in study.tracking:
        if series.scored:
            held = cells(series)
            labels = {n: held[n][0].label if word == "depth" else f"{word} {n}" for n in held}
            lines = [Line(labels[n], n, looks[n], series, held[n]) for n in seed_curves.spaced(sorted(held))]
            yield LineGroup(
                series.name.task, lines, thinned=plural(word, len(held)) if len(lines) < len(held) else ""
            )


@dataclass(frozen=True)
class Trace:
    """A line's points. The spread is the sample standard deviation over seeds, and NaN for one seed."""

    xs: Floats
    means: Floats
    spreads: Floats
    chances: Floats


def strokes(starts: Iterable[float], ends: Iterable[float]) -> Floats:
    """One coordinate of a line that is broken into separate strokes."""
    return np.array([(start, end, np.nan) for start, end in zip(starts, ends, strict=True)]).ravel()


def joined(lines: Iterable[Floats]) -> Floats:
    """One coordinate of a line that is broken between these."""
    return np.concatenate([np.append(line, np.nan) for line in lines])


def note_seeds(plot: Plot, cells: Sequence[Cell], spread: str) -> None:
    """`spread` is what shows it, such as "Bars"."""
    counts = {len(cell.ranked) for cell in cells}
    if max(counts) > 1:
        plot.note(f"Means over seeds. {spread} span one standard deviation to each side.")
    if min(counts) == 1:
        plot.note(f"{spread} are absent where there is only one seed.")
    if any(len(cell.ranked) < len(cell.trials) for cell in cells):
        plot.note(LEFT_OUT)


def note_short_training(plot: Plot, cells: Sequence[Cell]) -> None:
    """For a panel with no axis on which to mark where a curriculum stopped."""
    if any(trial.stopped_short for cell in cells for trial in cell.ranked):
        plot.note("Some runs never trained on words of the full length.")


def with_bars(plot: Plot, trace: Trace, look: Style, lane: tuple[int, int]) -> None:
    xs = np.array(plot.lane(trace.xs.tolist(), *lane))
    plot.line(xs, trace.means, zorder=3, **look)
    if np.isfinite(trace.spreads).any():
        ends = strokes(trace.means - trace.spreads, trace.means + trace.spreads)
        plot.line(strokes(xs, xs), ends, color=look["color"], **BAR)


def with_band(plot: Plot, trace: Trace, look: Style, lane: tuple[int, int]) -> None:
    seed_curves.curve(plot, np.stack([trace.xs, trace.means]), phase=lane[0] / lane[1], zorder=3, **look)
    if np.isfinite(trace.spreads).any():
        low, high = (np.clip(trace.means + sign * trace.spreads, 0, 1) for sign in (-1, 1))
        plot.axes.fill_between(trace.xs, low, high, color=look["color"], alpha=0.16, linewidth=0)


def chances(plot: Plot, traces: Sequence[Trace], looks: Sequence[Style], metric: str) -> None:
    """One line if all agree, and otherwise one in each line's colour."""
    at = defaultdict(list)
    for trace in traces:
        for x, chance in zip(trace.xs.tolist(), trace.chances.tolist(), strict=True):
            at[x].append(chance)
    if all(max(held) - min(held) <= _ALIKE for held in at.values()):
        marks.chances(plot, sorted(at), [fmean(at[x]) for x in sorted(at)], metric, INK)
        return
    plot.note("Where chance differs between lines, each has its own, in its colour.")
    for trace, style in zip(traces, looks, strict=True):
        marks.chances(plot, trace.xs.tolist(), trace.chances.tolist(), metric, style["color"])


def training_length(plot: Plot, cells: Sequence[Cell]) -> None:
    """A line at the cells' length, and a band over the lengths at which any curriculum stopped."""
    length, reached = cells[0].length, seed_curves.trained_lengths(list(cells))
    plot.line([length] * 2, plot.axes.get_ylim(), "training length", color=GREY, linewidth=0.6, zorder=1)
    if reached[0] < length:
        plot.axes.axvspan(reached[0], length, color=SHADE, linewidth=0, zorder=0)
        plot.name("some runs never trained here", color=SHADE, linewidth=7, solid_capstyle="butt")
