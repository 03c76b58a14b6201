"""What a grid of depths shows about the least depth that solves a task."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from shortcuts.analysis.findings.cells import Cell

SOLVED, UNSOLVED, FAILED, UNFINISHED = "solved", "unsolved at the greatest depth", "failed", "unfinished"
UNSCORED, CONSTANT = "not scored", "constant task"
WHY_CONSTANT = "the task is constant: one guess per position is always right, so there is nothing to solve"
_Z = 1.959963984540054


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
    median: int | None  # the least depth whose median seed solves
    cell: Cell | None  # at `at_most`, or else the deepest with a result
    gaps: str  # the shallower depths at which a run has no result
    improving: tuple[Cell, ...] = ()  # the shallower cells with a run that more steps might solve
    unsolved_deeper: tuple[int, ...] = ()  # the depths past `at_most` at which no seed solves

    @property
    def limited_by_budget(self) -> bool:
        return bool(self.improving)

    def __str__(self) -> str:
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


def least_depth(cells: Sequence[Cell], threshold: float) -> LeastDepth:
    """`cells` are one series at one length, by rising depth.

    A depth is too shallow when some seed has a result, none solves, and no run that deep or shallower is
    still to come. Failed runs are no evidence either way, and nor are those on a constant task. As on any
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
        median = next((cell.depth for cell in cells if cell.solvers and cell.median >= threshold), None)
        return LeastDepth(
            SOLVED, above, solving.depth, median, solving, _gaps(shallower), improving, unsolved
        )
    deepest = next((cell for cell in reversed(cells) if cell.ranked), None)
    if deepest and not any(cell.judged for cell in cells):
        outcome = CONSTANT
    elif any(cell.unfinished for cell in cells):
        outcome = UNFINISHED
    elif above == cells[-1].depth:
        outcome = UNSOLVED
    else:
        outcome = FAILED if cells[-1].failed else UNSCORED
    return LeastDepth(outcome, above, math.inf, None, deepest, _gaps(shallower), improving)
