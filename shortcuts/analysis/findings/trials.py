"""One run, reduced to what the analysis needs, so that tens of thousands fit in memory."""

import math
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from automata.errors import InputError
from shortcuts.records import Result, Scores
from shortcuts.runs import Run

Floats = NDArray[np.float64]
FlatScores = dict[str, Any]  # the scalar fields of `Scores`, with NaN where nothing was scored

EXCESS = "excess_loss"
# The best guess of a whole word is not recorded. It is right at most as often as at its worst position.
CHANCE = {
    "token_accuracy": "chance",
    "last_accuracy": "last_chance",
    "worst_accuracy": "worst_chance",
    "sequence_accuracy": "worst_chance",
    EXCESS: "entropy",
}
_CURVE_POINTS = 200


def _figures(scores: Scores) -> FlatScores:
    dumped = scores.model_dump(exclude={"position_accuracy", "position_chance", "quotients"})
    figures = {key: math.nan if value is None else value for key, value in dumped.items()}
    figures["worst_chance"] = min((x for x in scores.position_chance if x is not None), default=math.nan)
    # The source's loss on the very same words cancels most of the sampling noise.
    figures[EXCESS] = scores.loss - figures["entropy" if scores.source_loss is None else "source_loss"]
    return figures


@dataclass
class Trial:
    """`metric` is what judges the run: an accuracy, or the excess loss of a next-symbol run."""

    run: Run
    metric: str
    status: str
    cause: str = ""
    facts: dict[str, Any] = field(default_factory=dict)  # steps, seconds and the like
    test: FlatScores = field(default_factory=dict)
    sets: dict[str, FlatScores] = field(default_factory=dict)
    quotients: dict[str, FlatScores] = field(default_factory=dict)
    positions: Floats = field(default_factory=lambda: np.empty((2, 0)))  # accuracy, chance
    curve: Floats = field(default_factory=lambda: np.empty((2, 0)))  # step, validation figure

    @property
    def depth(self) -> int:
        return self.run.settings.model.depth

    @property
    def length(self) -> int:
        return self.run.settings.data.length

    @property
    def seed(self) -> int:
        return self.run.settings.seed

    @property
    def score(self) -> float:
        return self.test.get(self.metric, math.nan)

    @property
    def chance(self) -> float:
        return self.test.get(CHANCE[self.metric], math.nan)

    @property
    def unfinished(self) -> bool:
        return self.status not in ("done", "failed")

    def _take(self, result: Result) -> None:
        self.facts = result.model_dump(
            include={"steps", "stopped_early", "trained_length", "seconds", "parameters", "device"}
        )
        self.test = _figures(result.test)
        self.sets = {name: _figures(scores) for name, scores in result.sets.items()}
        self.quotients = {quotient.name: quotient.model_dump() for quotient in result.test.quotients}
        self.positions = np.array([result.test.position_accuracy, result.test.position_chance], dtype=float)
        stride = len(result.curve) // _CURVE_POINTS + 1
        points = result.curve[::-stride][::-1]
        name = "loss" if self.metric == EXCESS else self.metric
        self.curve = np.array([[x.step for x in points], [getattr(x, name) for x in points]], dtype=float)


def read_trial(run: Run, metric: str) -> Trial:
    """A run whose files cannot be read counts as failed, so that it does not cost the others their report."""
    trial = Trial(run, EXCESS if run.settings.data.objective == "next_symbol" else metric, run.status())
    try:
        if trial.status == "done" and (result := run.result()):
            trial._take(result)
        elif trial.status == "failed" and (failure := run.failure()):
            trial.cause = failure.cause
    except InputError as error:
        warnings.warn(f"{error}; the report counts this run as failed", stacklevel=2)
        trial.status, trial.cause = "failed", str(error)
    return trial
