"""Every task of the study as a dot plot. It is cheap enough to be drawn whole, however large the study."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from shortcuts.analysis.figures import marks, model_lines
from shortcuts.analysis.figures.canvas import NO_LIGATURES, line_count, wrapped
from shortcuts.analysis.figures.plot import Panel, Plot
from shortcuts.analysis.study.cells import Cell, mean_and_spread
from shortcuts.analysis.study.series import Series, Study, by_task, chosen_cell, models
from shortcuts.pages.fonts import text_width
from shortcuts.pages.style import INK, MARKERS, RULE, SMALL_TYPE, Style, look

_LABEL, _LINE, _LANE, _TALLEST = 88.0, 1.1 * SMALL_TYPE, 5.5, 400.0  # points
_MOST_LABELS = 300  # of models; past it, a mark does not say which model it is


@dataclass(frozen=True)
class _Dot:
    series: Series
    cell: Cell


@dataclass(frozen=True)
class _DotRow:
    """A labelled row of the plot. It has no marks if no run of its task has a result."""

    name: str
    marks: Sequence[_Dot]

    @cached_property
    def label(self) -> str:
        return wrapped(self.name, _LABEL, SMALL_TYPE)

    @cached_property
    def height(self) -> float:
        return 4 + max(_LINE * line_count(self.label), _LANE * min(len(self.marks), len(MARKERS)))


def _facts(held: Sequence[_Dot]) -> list[str]:
    """The length and the depth, where all agree on them."""
    found = {f"length {mark.cell.length}" for mark in held}, {mark.cell.label for mark in held}
    return [min(values) for values in found if len(values) == 1]


def _with_own_facts(rows: Sequence[_DotRow], shared: Sequence[str]) -> list[_DotRow]:
    owns = [", ".join(fact for fact in _facts(row.marks) if fact not in shared) for row in rows]
    return [
        _DotRow(f"{x.name} ({own})" if own else x.name, x.marks) for x, own in zip(rows, owns, strict=True)
    ]


def _score_axis(plot: Plot, series: Series, held: Sequence[_Dot]) -> None:
    ends = plot.axes.get_ylim()
    if series.corpus:
        scores = [0.0, 0.05, *(score for mark in held for score in mark.cell.scores if math.isfinite(score))]
        plot.axes.set_xlim(min(scores) - 0.05 * max(scores), 1.08 * max(scores))
        plot.axes.locator_params(axis="x", nbins=4)
        plot.line([0, 0], ends, "the source itself", color=INK, **marks.CHANCE)
    else:
        plot.axes.set_xlim(-0.04, 1.05)
        plot.axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
        label = f"threshold {series.threshold:g}"
        plot.line([series.threshold] * 2, ends, label, zorder=1, **marks.THRESHOLD)
    plot.axes.set_xlabel(marks.metric_title(series.metric))


def _label_rows(plot: Plot, rows: Sequence[_DotRow], tops: Sequence[float]) -> None:
    """The y axis is in points, from the top down. Text costs a third of what a tick does."""
    axes = plot.axes
    axes.set_ylim(tops[-1], 0)
    axes.yaxis.set_visible(False)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    style: Style = {"ha": "right", "va": "center", "linespacing": 1.1, "fontfeatures": NO_LIGATURES}
    for row, top in zip(rows, tops, strict=False):
        middle = top + row.height / 2
        axes.text(-0.02, middle, row.label, transform=axes.get_yaxis_transform(), size=SMALL_TYPE, **style)
    plot.left = 5 + max(text_width(row.label, SMALL_TYPE) for row in rows)


def _draw(series: Series, rows: Sequence[_DotRow], numbers: dict[str, int], keyed: bool, plot: Plot) -> None:
    """`series` is any one of them. A model that is not in `numbers` gets a plain dot."""
    tops = np.cumsum([0, *(row.height for row in rows)]).tolist()
    _label_rows(plot, rows, tops)
    placed = [
        (mark, top + 2 + (row.height - 4) * (lane + 0.5) / len(row.marks), row.height / len(row.marks) / 2)
        for row, top in zip(rows, tops, strict=False)
        for lane, mark in enumerate(row.marks)
    ]
    _score_axis(plot, series, [mark for mark, _, _ in placed])
    left, right = ([end] * len(rows) for end in plot.axes.get_xlim())
    rules = model_lines.strokes(left, right), model_lines.strokes(tops[:-1], tops[:-1])
    plot.line(*rules, color=RULE, linewidth=0.3, zorder=0)
    empty = [top + row.height / 2 for row, top in zip(rows, tops, strict=False) if not row.marks]
    plot.line([0] * len(empty), empty, "no run has a result", **marks.FAILED)
    if not placed:
        return
    for number in dict.fromkeys(numbers.get(mark.series.name.model) for mark, _, _ in placed):
        own = [(mark, y) for mark, y, _ in placed if numbers.get(mark.series.name.model) == number]
        _dots(plot, own, number, keyed)
    if not series.corpus:
        chances = [mark.cell.chance for mark, _, _ in placed]
        ends = model_lines.strokes((y - half for _, y, half in placed), (y + half for _, y, half in placed))
        label = marks.chance_title(series.metric)
        plot.line(model_lines.strokes(chances, chances), ends, label, color=INK, **marks.CHANCE)
    cells = [mark.cell for mark, _, _ in placed]
    model_lines.note_seeds(plot, cells, "Bars")
    model_lines.note_short_training(plot, cells)


def _dots(plot: Plot, own: Sequence[tuple[_Dot, float]], number: int | None, keyed: bool) -> None:
    """Those of one model, each at its y."""
    style = (look(0) | {"markersize": 2.2} if number is None else look(number)) | {"linestyle": ""}
    means, spread = np.array([mean_and_spread(mark.cell.scores) for mark, _ in own]).T
    ys = [y for _, y in own]
    plot.line(means, ys, zorder=3, **style)
    ends = model_lines.strokes(means - spread, means + spread)
    plot.line(ends, model_lines.strokes(ys, ys), color=style["color"], **model_lines.BAR)
    if number is None:
        plot.swatch("one model", 0, style)
    elif keyed:
        plot.swatch(own[0][0].series.name.model, number, style)


def _panels(
    title: str, series: Series, rows: Sequence[_DotRow], numbers: dict[str, int], *, keyed: bool
) -> Iterator[Panel]:
    """As many as keep each within a page, and about equally tall."""
    held = [mark for row in rows for mark in row.marks]
    facts = _facts(held)
    rows = _with_own_facts(rows, facts)
    if len({mark.cell.depth for mark in held}) > 1:
        facts.append("depth chosen on validation words")
    heights = np.cumsum([row.height for row in rows])
    count = math.ceil(heights[-1] / _TALLEST)
    places = np.minimum((heights - 1) * count // heights[-1], count - 1)
    for place in range(count):
        own = [row for row, at in zip(rows, places, strict=True) if at == place]
        name = f"{title} ({place + 1} of {count})" if count > 1 else title
        draw = partial(_draw, series, own, numbers, keyed)
        yield Panel(name, "; ".join(facts), draw, name, height=sum(row.height for row in own))


def _task_rows(chosen: Sequence[Series]) -> list[_DotRow]:
    """A task has a row for each length that is some model's greatest, so that no row mixes lengths."""
    rows: dict[str, list[_DotRow]] = {task: [] for task in by_task(chosen)}
    for task, length, rivals in model_lines.at_each_greatest_length(chosen):
        rows[task].append(_DotRow(task, [_Dot(series, chosen_cell(series, length)) for series in rivals]))
    return [row for task, held in rows.items() for row in held or [_DotRow(task, [])]]


def _overview(title: str, chosen: Sequence[Series], numbers: dict[str, int]) -> Iterator[Panel]:
    """A key can tell only a few models apart. With more, each gets a row with its name."""
    rows, first = _task_rows(chosen), chosen[0]
    if len(models(chosen)) <= len(MARKERS):
        yield from _panels(title, first, rows, numbers, keyed=True)
    elif len(chosen) > _MOST_LABELS:
        yield from _panels(title, first, rows, {}, keyed=True)
    elif len(chosen) <= 2 * len(rows):
        named = [
            [_DotRow(f"{row.name}, {x.series.name.model}", [x]) for x in row.marks] or [row] for row in rows
        ]
        yield from _panels(title, first, [row for held in named for row in held], numbers, keyed=False)
    else:
        for row in rows:
            own = [_DotRow(mark.series.name.model, [mark]) for mark in row.marks] or [
                _DotRow("every model", [])
            ]
            yield from _panels(row.name, first, own, numbers, keyed=False)


def overview(study: Study) -> Iterator[Panel]:
    """Next-symbol series have panels of their own, on an axis of loss."""
    if not any(series.scored for series in study.series):
        return
    numbers = model_lines.model_numbers(study)
    if study.tracking:
        yield from _overview("Every task", study.tracking, numbers)
    if corpora := [series for series in study.series if series.corpus]:
        yield from _overview("Every next-symbol task", corpora, numbers)
