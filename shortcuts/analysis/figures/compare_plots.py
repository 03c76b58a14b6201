"""The models side by side, with a panel for each task: against depth, length and position."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from shortcuts.analysis.figures import marks, model_lines, seed_curves
from shortcuts.analysis.figures.model_lines import Line, LineGroup, Trace
from shortcuts.analysis.figures.plot import Panel, Plot
from shortcuts.analysis.figures.run_plots import note_beyond, shown_chance, shown_scores
from shortcuts.analysis.study.cells import Cell, mean_and_spread
from shortcuts.analysis.study.series import Series, Study, chosen_cell
from shortcuts.analysis.study.set_axes import TEST_WORDS, Axis, length_axis
from shortcuts.pages.style import GREY, MARKERS

_SIGNS = dict(zip(MARKERS, "●■◆▼✚★✖◀", strict=True))  # each marker, as text


def _trace(points: Iterable[tuple[float, Sequence[float], float]]) -> Trace:
    """From each point's x, its seeds' scores and its chance. A point with no score is left out."""
    rows = np.array([(x, *mean_and_spread(scores), chance) for x, scores, chance in points], dtype=float)
    return Trace(*rows[np.isfinite(rows[:, 1])].T)


def _lines(plot: Plot, group: LineGroup, trace: Callable[[Line], Trace], *, banded: bool = False) -> None:
    """The x axis is already there. The `banded` lines are those by position."""
    metric = "accuracy" if banded else group.lines[0].series.metric
    marks.accuracy_axis(plot, metric)
    traces = [trace(line) for line in group.lines]
    for index, (line, points) in enumerate(zip(group.lines, traces, strict=True)):
        plot.swatch(line.label, line.order, line.look)
        (model_lines.with_band if banded else model_lines.with_bars)(
            plot, points, line.look, (index, len(traces))
        )
    model_lines.chances(plot, traces, [line.look for line in group.lines], metric)
    if group.others:
        faint = [trace(line) for line in group.others]
        xs, ys = model_lines.joined(x.xs for x in faint), model_lines.joined(x.means for x in faint)
        plot.line(xs, ys, "the other models", color=GREY, alpha=0.4, linewidth=0.45, zorder=1)
    model_lines.note_seeds(plot, group.cells, "Bands" if banded else "Bars")
    if group.thinned:
        plot.note(seed_curves.thinning(group.thinned))


def _depths(group: LineGroup) -> str:
    """Those of lines that each stand for a model at one depth."""
    depths = [line.cells[0].short_label for line in group.lines]
    if len(set(depths)) == 1:
        return group.lines[0].cells[0].label
    signs = [_SIGNS[line.look["marker"]] for line in group.lines]
    return "depth " + ", ".join(f"{sign}{depth}" for sign, depth in zip(signs, depths, strict=True))


def _panel(group: LineGroup, facts: Iterable[str], draw: Callable[[LineGroup, Plot], None]) -> Panel:
    subtitle = "; ".join([*filter(None, facts), marks.algebra(group.lines[0].series)])
    named = frozenset(line.label for line in group.lines if line.label == line.series.name.model)
    return Panel(group.task, subtitle, partial(draw, group), group.task, named)


def _everyone(group: LineGroup) -> list[Line]:
    return [*group.lines, *group.others]


def _against(attribute: str, title: str, group: LineGroup, plot: Plot) -> None:
    """`attribute` is the cells' depth or length."""

    def trace(line: Line) -> Trace:
        return _trace((getattr(cell, attribute), cell.scores, cell.chance) for cell in line.cells)

    plot.x_axis(title, [getattr(cell, attribute) for line in _everyone(group) for cell in line.cells])
    _lines(plot, group, trace)
    marks.threshold(plot, group.lines[0].series)
    model_lines.note_short_training(plot, group.cells)


def _of_known_depth(group: LineGroup) -> LineGroup:
    lines, others = ([x for x in held if x.series.knows_depth] for held in (group.lines, group.others))
    return replace(group, lines=lines, others=others)


def compare_depth(study: Study) -> Iterator[Panel]:
    """A model of unknown depth has no place on the axis."""
    if not any(len(cells) > 1 for series in study.tracking for cells in series.scored.values()):
        return
    if model_lines.has_one_model(study):
        found = model_lines.of_one_model(study, "length", seed_curves.length_looks(study), lambda x: x.scored)
    else:
        found = model_lines.of_models(study, lambda series, length: series.scored[length])
    for group in map(_of_known_depth, found):
        if group.lines:
            one_length = len({cell.length for cell in group.cells}) == 1
            facts = [seed_curves.trained_at(group.cells)] if one_length else []
            yield _panel(group, facts, partial(_against, "depth", "depth"))


def _by_depth(cells: Iterable[Cell]) -> dict[int, list[Cell]]:
    grouped = defaultdict(list)
    for cell in cells:
        grouped[cell.depth].append(cell)
    return grouped


def compare_trained_length(study: Study) -> Iterator[Panel]:
    def every_cell(series: Series) -> dict[int, list[Cell]]:
        return _by_depth(cell for cells in series.scored.values() for cell in cells)

    if not any(len(series.scored) > 1 for series in study.tracking):
        return
    if one_model := model_lines.has_one_model(study):
        found = model_lines.of_one_model(study, "depth", seed_curves.depth_looks(study), every_cell)
    else:
        found = model_lines.of_models_across_lengths(study, lambda x: [chosen_cell(x, n) for n in x.scored])
    for group in found:
        steady = all(len(_by_depth(line.cells)) == 1 for line in group.lines)
        depths = "" if one_model else _depths(group) if steady else "depth chosen at each length"
        yield _panel(group, [depths], partial(_against, "length", "training length"))


def _at_one_depth(study: Study) -> Iterator[tuple[LineGroup, list[str]]]:
    """Each line has one cell. With each group come the facts that its subtitle gives."""

    def longest(series: Series) -> dict[int, list[Cell]]:
        return _by_depth(series.scored[max(series.scored)])

    if one_model := model_lines.has_one_model(study):
        found = model_lines.of_one_model(study, "depth", seed_curves.depth_looks(study), longest)
    else:
        found = model_lines.of_models(study, lambda series, length: [chosen_cell(series, length)])
    for group in found:
        yield group, [seed_curves.trained_at(group.cells), "" if one_model else _depths(group)]


def _length_axis(line: Line) -> Axis:
    length = line.cells[0].length
    return length_axis(line.series, length) or Axis("length of the scored words", {TEST_WORDS: length})


def _lengths(group: LineGroup, plot: Plot) -> None:
    def trace(line: Line) -> Trace:
        places, metric = _length_axis(line).places, line.series.metric
        names = sorted(places, key=places.__getitem__)
        note_beyond(plot, line.cells, names, metric)
        if not all(trial.scores_on(name) for trial in line.cells[0].ranked for name in names):
            plot.note(model_lines.LEFT_OUT)
        return _trace(
            (
                places[name],
                shown_scores(line.cells[0], name, metric),
                shown_chance(line.cells, name, metric),
            )
            for name in names
        )

    axes = [_length_axis(line) for line in _everyone(group)]
    title = max(axis.title for axis in axes)  # that of bins, if any has them
    lengths = [x for axis in axes for x in axis.places.values()]
    plot.x_axis(title, lengths, log=True, most=5)
    if (least := seed_curves.trained_lengths(group.cells)[0]) < min(lengths):
        plot.axes.set_xlim(left=plot.nudge(least, -0.11))
    _lines(plot, group, trace)
    model_lines.training_length(plot, group.cells)


def compare_length(study: Study) -> Iterator[Panel]:
    for group, facts in _at_one_depth(study):
        if any(len(_length_axis(line).places) > 1 for line in _everyone(group)):
            yield _panel(group, facts, _lengths)


def _word_length(line: Line) -> int:
    return max(trial.longest_positions.shape[1] for trial in line.cells[0].ranked)


def _positions(group: LineGroup, plot: Plot) -> None:
    def trace(line: Line) -> Trace:
        """Over the seeds that were scored on the longest words."""
        held = [trial.longest_positions for trial in line.cells[0].ranked]
        stacked = np.stack([rows for rows in held if rows.shape[1] == _word_length(line)])
        if len(stacked) < len(held):
            plot.note(model_lines.LEFT_OUT)
        stacked[:, :, np.isnan(stacked).any(axis=(0, 1))] = np.nan
        scores = np.stack([seed_curves.by_position(plot, rows[0])[1] for rows in stacked])
        xs, chances = seed_curves.by_position(plot, stacked[:, 1].mean(axis=0))
        spread = scores.std(axis=0, ddof=1) if len(scores) > 1 else np.full_like(xs, np.nan)
        return Trace(xs, scores.mean(axis=0), spread, chances)

    seed_curves.count_axis(plot, "position", 1, max(map(_word_length, _everyone(group))))
    _lines(plot, group, trace, banded=True)
    model_lines.training_length(plot, group.cells)


def compare_position(study: Study) -> Iterator[Panel]:
    for group, facts in _at_one_depth(study):
        yield _panel(group, facts, _positions)
