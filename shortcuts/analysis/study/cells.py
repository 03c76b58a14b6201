"""The seeds of one series at one depth and length, and the least depth that such cells show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import fmean, median

from shortcuts.analysis.study.scores import EXCESS
from shortcuts.analysis.study.trials import Trial
from shortcuts.analysis.study.validation_curves import IMPROVING, SOLVED

# With `SOLVED`, these are what a least depth can come to.
UNSOLVED, FAILED, UNFINISHED = "unsolved at the greatest depth", "failed", "unfinished"
UNSCORED, CONSTANT = "not scored", "constant task"
WHY_CONSTANT = "the task is constant: one guess per position is always right, so there is nothing to solve"
_Z = 1.959963984540054


class Cell:
    """The selected seeds of one series at one depth and length."""

    def __init__(self, trials: list[Trial]) -> None:
        self.unselected = [trial for trial in trials if not trial.selected]
        self.trials = trials = [trial for trial in trials if trial.selected]
        self.depth, self.length = trials[0].depth, trials[0].length
        self.knows_depth = trials[0].run.record.knows_depth
        self.label = f"depth {self.depth}" if self.knows_depth else "its own depth"
        self.short_label = str(self.depth) if self.knows_depth else "own"
        sign = 1 if trials[0].metric == EXCESS else -1
        scored = [trial for trial in trials if not math.isnan(trial.score)]
        self.ranked = sorted(scored, key=lambda trial: (sign * trial.score, trial.seed))  # best first
        self.scores = [trial.score for trial in self.ranked]
        self.best = self.scores[0] if scored else math.nan
        self.median = median(self.scores) if scored else math.nan
        self.chance = fmean(trial.chance for trial in scored) if scored else math.nan
        self.solvers = [trial.seed for trial in scored if trial.solves]
        # Where a seed passes as a guess or a memory might have, the others' failures bound nothing either.
        doubts = {trial.verdict for trial in scored if trial.verdict.passes and not trial.constant}
        self.doubt = min(doubts) if doubts and not self.solvers else None
        self.judged = [  # evidence for or against
            trial
            for trial in self.ranked
            if trial.solves or not (trial.constant or trial.verdict.passes or self.doubt)
        ]
        self.diverged = [trial.seed for trial in trials if trial.diverged]
        self.seeds = len(scored) + len(self.diverged)  # those that came to an end of their own
        self.tried = len(self.judged) + len(self.diverged)  # the seeds of which the solvers are a share
        seen = [trial.prefixes_seen for trial in scored if trial.prefixes_seen is not None]
        self.prefixes_seen = max(seen, default=None)
        self.failed = sum(trial.status == "failed" for trial in trials)
        self.unfinished = sum(trial.unfinished for trial in (*trials, *self.unselected))  # any may yet win
        # A run that stopped early would stop there again, whatever its budget.
        self.short = [trial for trial in self.judged if trial.fell_short and not trial.facts["stopped_early"]]
        self.improving = sum(trial.progress == IMPROVING for trial in self.short)


def mean_and_spread(values: Sequence[float]) -> tuple[float, float]:
    """The mean and the sample standard deviation. Each is NaN where there are too few values.

    >>> mean_and_spread([1.0, 2.0, 3.0])
    (2.0, 1.0)
    """
    known = [value for value in values if math.isfinite(value)]
    mean = fmean(known) if known else math.nan
    if len(known) < 2:
        return mean, math.nan
    return mean, math.sqrt(math.fsum((value - mean) ** 2 for value in known) / (len(known) - 1))


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% score interval for a share.

    >>> [round(end, 3) for end in wilson(8, 10)]
    [0.49, 0.943]
    """
    if not trials:
        return math.nan, math.nan
    centre = successes + _Z**2 / 2
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = (centre - half) / (trials + _Z**2), (centre + half) / (trials + _Z**2)
    return low if successes else 0.0, high if successes < trials else 1.0


@dataclass(frozen=True)
class LeastDepth:
    """The least depth at which some seed solves lies in (`above`, `at_most`]."""

    outcome: str
    above: int  # the greatest depth shown to be too shallow, or 0
    at_most: float  # the least depth that solved, or infinity
    median: int | None  # the least depth at which most seeds solve
    cell: Cell | None  # at `at_most`, or else the deepest with a result
    gaps: str  # the shallower depths at which a run has no result
    improving: tuple[Cell, ...] = ()  # the shallower cells with a run that more steps might solve
    unsolved_deeper: tuple[int, ...] = ()  # the depths past `at_most` at which no seed solves

    @property
    def limited_by_budget(self) -> bool:
        return bool(self.improving)

    def __str__(self) -> str:
        if self.cell and not self.cell.knows_depth:
            return "unsolved at its own depth" if self.outcome == UNSOLVED else self.outcome
        if self.outcome == SOLVED:
            exact = self.at_most == self.above + 1
            start = "" if exact else f"{self.above + 1} to " if self.above else "at most "
            return f"{start}{self.at_most:g}"
        if self.outcome == UNSOLVED:
            return f"unsolved at {self.above}"
        return self.outcome + (f"; unsolved at {self.above}" if self.above else "")


def _gaps(cells: Sequence[Cell]) -> str:
    parts = []
    for word in (FAILED, UNFINISHED):
        if held := [cell for cell in cells if getattr(cell, word)]:
            depths = ", ".join(str(cell.depth) for cell in held)
            parts.append(f"{sum(getattr(cell, word) for cell in held)} {word} at depth {depths}")
    return "; ".join(parts)


def least_depth(cells: Sequence[Cell]) -> LeastDepth:
    """The bracket around the least depth, from the cells of one series at one length, by rising depth.

    A depth is too shallow when some seed has a result, none solves, and no run that deep or shallower is
    still to come. Failed runs are no evidence either way, and nor are those on a constant task, or at a length where
    a guess or a memory could have passed. As on any
    grid, a depth that is too shallow rules out those below it.
    """
    solving = next((cell for cell in cells if cell.solvers), None)
    shallower = [cell for cell in cells if solving is None or cell.depth < solving.depth]
    settled = takewhile(lambda cell: not cell.unfinished, shallower)
    above = max((cell.depth for cell in settled if cell.judged), default=0)
    improving = tuple(cell for cell in shallower if cell.improving)
    if solving:
        deeper = (cell for cell in cells if cell.depth > solving.depth and not cell.unfinished)
        unsolved = tuple(cell.depth for cell in deeper if cell.judged and not cell.solvers)
        median = next((cell.depth for cell in cells if 2 * len(cell.solvers) > cell.tried), None)
        return LeastDepth(
            SOLVED, above, solving.depth, median, solving, _gaps(shallower), improving, unsolved
        )
    deepest = next((cell for cell in reversed(cells) if cell.ranked), None)
    if doubt := next((cell.doubt for cell in cells if cell.doubt), None):
        return LeastDepth(doubt.value, 0, math.inf, None, deepest, "")
    if deepest and not any(cell.judged for cell in cells):
        outcome = CONSTANT
    elif any(cell.unfinished for cell in cells):
        outcome = UNFINISHED
    elif above == cells[-1].depth:
        outcome = UNSOLVED
    else:
        outcome = FAILED if cells[-1].failed else UNSCORED
    return LeastDepth(outcome, above, math.inf, None, deepest, _gaps(shallower), improving)
