"""A study, which is the runs of some sweep folders, and its series, within which scores may be averaged."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from automata.errors import unknown_name
from shortcuts.analysis.study.algebra import Algebra
from shortcuts.analysis.study.cells import CONSTANT, WHY_CONSTANT, Cell, LeastDepth, least_depth
from shortcuts.analysis.study.expectations import model_family
from shortcuts.analysis.study.laws import LawComparison, fit_depth_law, fit_frontier_law
from shortcuts.analysis.study.outcomes import Outcome
from shortcuts.analysis.study.scores import EXCESS
from shortcuts.analysis.study.trials import Trial
from shortcuts.analysis.study.validation_curves import SOLVED
from shortcuts.config.options import Solving
from shortcuts.config.settings import Settings
from shortcuts.learnt import Verdict
from shortcuts.naming.names import Name
from shortcuts.naming.values import Flat, flat_settings, idle_keys, settings_key
from shortcuts.store.records import Record


@dataclass(eq=False)
class Series:
    """All runs that agree in everything but depth, length, seed and the settings in `tune`."""

    label: str  # in the tables that programs read
    name: Name  # on pages and in figures
    record: Record  # of any one of them
    algebra: Algebra
    every_trial: list[Trial]  # selected or not
    threshold: float
    notes: tuple[str, ...] = ()
    tune: tuple[str, ...] = ()  # dotted keys

    @cached_property
    def trials(self) -> list[Trial]:
        """The selected runs, which alone count in a finding."""
        return [trial for trial in self.every_trial if trial.selected]

    @property
    def settings(self) -> Settings:
        return self.record.settings

    @cached_property
    def flat(self) -> Flat:
        return flat_settings(self.record, self.tune)

    @cached_property
    def effective(self) -> Flat:
        """`flat` without the settings that have no effect on its model."""
        idle = idle_keys(self.record)
        return {key: value for key, value in self.flat.items() if key not in idle}

    @cached_property
    def protocol(self) -> tuple[Any, ...]:
        """Equal for series that differ in their automaton alone."""
        return settings_key(self.record, self.tune)

    @property
    def short_label(self) -> str:
        """The title, without the options of a catalogue name. Two series may share it."""
        automaton = self.record.automaton
        return self.name.title.replace(automaton, automaton.partition(":")[0], 1)

    @property
    def metric(self) -> str:
        return self.every_trial[0].metric

    @property
    def corpus(self) -> bool:
        return self.metric == EXCESS

    @property
    def knows_depth(self) -> bool:
        return self.record.knows_depth

    @cached_property
    def cells(self) -> dict[int, list[Cell]]:
        """The cells of each length, by rising length and then by rising depth."""
        grouped = defaultdict(list)
        for trial in self.every_trial:
            grouped[trial.length, trial.depth].append(trial)
        cells = defaultdict(list)
        for length, depth in sorted(grouped):
            if any(trial.selected for trial in grouped[length, depth]):
                cells[length].append(Cell(grouped[length, depth]))
        return dict(cells)

    @cached_property
    def scored(self) -> dict[int, list[Cell]]:
        """Those of `cells` that have a result."""
        kept = {length: [cell for cell in cells if cell.ranked] for length, cells in self.cells.items()}
        return {length: cells for length, cells in kept.items() if cells}

    @cached_property
    def least_depths(self) -> dict[int, LeastDepth]:
        return {length: least_depth(cells) for length, cells in self.cells.items()}

    @cached_property
    def learnt_lengths(self) -> list[int]:
        """The lengths that some seed learnt, at some depth."""
        return [length for length, found in self.least_depths.items() if found.outcome == SOLVED]

    @cached_property
    def missed_lengths(self) -> list[int]:
        """The lengths with a result that says something, which no seed learnt."""
        return [
            length
            for length, cells in self.scored.items()
            if any(cell.judged for cell in cells) and not any(cell.solvers or cell.doubt for cell in cells)
        ]

    @cached_property
    def doubtful_lengths(self) -> dict[int, str]:
        """Those that some seed passed, but only as a guess or a memory might have. Each has its `Verdict`."""
        doubts = (Verdict.GUESSABLE, Verdict.TOO_SHORT)
        return {
            length: found.outcome for length, found in self.least_depths.items() if found.outcome in doubts
        }

    @cached_property
    def constant_lengths(self) -> list[int]:
        return [length for length, found in self.least_depths.items() if found.outcome == CONSTANT]

    @cached_property
    def depth_law(self) -> LawComparison:
        """The laws fitted to the least depths. A length at which the task is constant brackets nothing."""
        found = self.least_depths
        law = fit_depth_law(
            list(found), [x.above for x in found.values()], [x.at_most for x in found.values()]
        )
        if self.constant_lengths and not law.fits:
            lengths = ", ".join(map(str, self.constant_lengths))
            return LawComparison(f"{law.conclusion}; at length {lengths} {WHY_CONSTANT}")
        return law

    @cached_property
    def frontier_law(self) -> LawComparison:
        """The laws fitted to the frontiers at the greatest length that has a result."""
        length = max(self.scored)
        if length in self.constant_lengths:
            return LawComparison(f"no fit: {WHY_CONSTANT}")
        if length in self.doubtful_lengths:
            return LawComparison(f"no fit: {self.doubtful_lengths[length]}")
        trials = [trial for cell in self.scored[length] for trial in cell.judged]
        depths, frontiers = [x.depth for x in trials], [x.test["frontier"] for x in trials]
        seen = max(cell.prefixes_seen or 0 for cell in self.scored[length])
        return fit_frontier_law(depths, frontiers, length, prefixes_seen=seen)

    @property
    def law(self) -> LawComparison:
        """From the least depths if they name one, and otherwise from the frontiers."""
        return self.depth_law if self.depth_law.law or not self.frontiers else self.frontier_law

    @cached_property
    def frontiers(self) -> dict[int, list[int]]:
        """By depth, the seeds' frontiers at the greatest length. It is empty where they would say nothing."""
        if not self.scored or self.corpus or self.settings.data.last_only:
            return {}
        cells = self.scored[max(self.scored)]
        return {
            cell.depth: [trial.test["frontier"] for trial in cell.judged] for cell in cells if cell.judged
        }

    @cached_property
    def outcomes(self) -> dict[Cell, Outcome]:
        """For each cell that has a result: what theory says of its settings, beside what its seeds did."""
        cells = [] if self.corpus else [cell for cells in self.scored.values() for cell in cells]
        return {cell: Outcome(cell, self.algebra.automaton, self.threshold) for cell in cells}

    def longer_outcomes(self, length: int) -> list[Outcome]:
        """The outcomes, by rising depth, in which some seed learnt this length and was judged on longer words."""
        outcomes = (self.outcomes[cell] for cell in self.scored.get(length, ()) if cell.solvers or cell.doubt)
        return [outcome for outcome in outcomes if outcome.held]

    def holds(self, length: int) -> bool:
        """Whether some seed that learnt this length, at any depth, held on longer words."""
        return any(outcome.holders for outcome in self.longer_outcomes(length))

    @cached_property
    def constructed(self) -> dict[int, tuple[int, str]]:
        """By length, the depth and method of the exact transformer, if this series trains its like."""
        data = self.settings.data
        if self.corpus or data.adds_tokens or model_family(self.settings) != "attention":
            return {}
        return {
            length: found for length in self.cells if (found := self.algebra.constructed(length, data.label))
        }


@dataclass(frozen=True, repr=False)
class Study:
    """What `load_study` returns, and what `table` and `figure` take."""

    name: str
    rule: Solving
    series: tuple[Series, ...]  # grouped by verdict
    notes: tuple[str, ...] = ()
    sweeps: dict[Path, str] = field(default_factory=dict, compare=False)  # the name of each folder's sweep
    searched: bool = False  # whether a search chose some of the depths
    set_aside: tuple[Record, ...] = ()  # the runs that are superseded or stale, and so in no series

    @property
    def threshold(self) -> float:
        return self.rule.threshold

    @property
    def metrics(self) -> list[str]:
        """Those that judge its series, the commonest first. Unless the rule names one, each protocol has its own."""
        used = Counter(series.metric for series in self.tracking)
        return [metric for metric, _ in used.most_common()] or [self.rule.metric or "worst_accuracy"]

    @property
    def metric(self) -> str:
        return self.metrics[0]

    @property
    def labels(self) -> list[str]:
        """The name of each series."""
        return [series.label for series in self.series]

    @property
    def tracking(self) -> list[Series]:
        """The series that are judged by accuracy: all but the next-symbol ones."""
        return [series for series in self.series if not series.corpus]

    @property
    def tune(self) -> list[str]:
        """The settings whose values were selected on validation words, in any series."""
        return list(dict.fromkeys(key for series in self.series for key in series.tune))

    def _named(self, names: tuple[str, ...]) -> Study:
        answers_to = {
            x: {x.label, x.name.title, x.name.task, x.name.model, x.record.automaton, x.record.name} - {""}
            for x in self.series
        }
        known = set().union(*answers_to.values())
        for name in names:
            if name not in known:
                raise unknown_name("series", name, sorted(known))
        kept = (series for series in self.series if answers_to[series] & set(names))
        return replace(self, series=tuple(kept))

    def select(self, *names: str, **columns: Any) -> Study:
        """A study of some of the runs, whose tables, laws and figures come from those alone.

        `names` are the labels, titles, automata, models or cases of the series to keep. Each keyword is a column of
        the `results` table, such as `depth=2`, and a setting may leave out its section, as in `width=64`. Its value
        may be a list of those to keep, or a function that says whether to keep one.
        """
        from shortcuts.analysis.tables.results import runs_where  # the tables are built on this module

        study = self._named(names) if names else self
        if not columns:
            return study
        ids = runs_where(study, columns)
        kept = (replace(x, every_trial=[t for t in x.every_trial if t.run.id in ids]) for x in study.series)
        return replace(study, series=tuple(series for series in kept if series.every_trial))

    def __repr__(self) -> str:
        runs = sum(len(series.every_trial) for series in self.series)
        return f"<Study {self.name!r}: {runs} runs in {len(self.series)} series>"


def by_task(chosen: Iterable[Series]) -> dict[str, list[Series]]:
    """The series of each task, in the order of the study. No two of one task have the same model."""
    tasks = defaultdict(list)
    for series in chosen:
        tasks[series.name.task].append(series)
    return dict(tasks)


def models(chosen: Iterable[Series]) -> list[str]:
    return list(dict.fromkeys(series.name.model for series in chosen))


def _merit(cell: Cell, corpus: bool) -> float:
    """The mean validation score. As under `tune`, a failed seed counts as 0. One still to come does not count."""
    ended = [trial for trial in cell.trials if not trial.unfinished]
    if not corpus:
        return round(fmean(trial.validation_accuracy or 0.0 for trial in ended), 12)
    losses = [trial.validation_loss for trial in ended if trial.validation_loss is not None]
    return -fmean(losses) if losses else -math.inf


def chosen_cell(series: Series, length: int) -> Cell:
    """The depth whose seeds did best on the validation words, and of equals the shallowest.

    `length` is one of `series.scored`.
    """
    return max(series.scored[length], key=lambda cell: _merit(cell, series.corpus))
