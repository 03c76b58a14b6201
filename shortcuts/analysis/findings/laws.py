"""Constant, logarithmic and linear laws of depth against length, fitted to intervals.

A sweep never measures a least depth: it brackets it between two depths of its grid, or above the greatest.
So each law is fitted by the likelihood that a value scattered about it falls in each interval. The scatter is
logistic, whose heavy tails forgive an unlucky run, and its scale is fitted too.

Every law here is a level, plus a shape that depends on one number: how far the law rises over the data.
The likelihood is concave in the level, so bisection finds it, for a whole grid of rises and scales at once.
That gives the profile likelihood of the rise, and from it the fit, the slope's interval and the comparison.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from automata.errors import InputError
from shortcuts.analysis.findings.trials import Floats

MARGIN = 3.0  # a law is ruled out when another is e^3 = 20 times as likely
FLAT = 2.0  # "constant" is only named when a rise of this many layers is ruled out
NAMING_POINTS = 4  # three lengths or depths fit a law and its scatter too well by accident
_LEAST_SCATTER = 0.14  # a standard deviation of a quarter of a layer
_GROWING = ("logarithmic", "linear")


@dataclass(frozen=True)
class Fit:
    """depth = slope * x + intercept, where x is log2(length) or the length."""

    law: str
    slope: float
    intercept: float
    log_likelihood: float
    slope_interval: tuple[float, float] = (math.nan, math.nan)  # 95%, by profile likelihood

    def depth(self, length: ArrayLike) -> Floats:
        lengths = np.asarray(length, dtype=float)
        return self.slope * (np.log2(lengths) if self.law == "logarithmic" else lengths) + self.intercept

    def __str__(self) -> str:
        if self.law == "constant":
            return f"depth = {self.intercept:.1f}"
        term = "log2(length)" if self.law == "logarithmic" else "length"
        return (
            f"depth = {self.slope:.3g} {term} {'-' if self.intercept < 0 else '+'} {abs(self.intercept):.1f}"
        )


@dataclass(frozen=True)
class Comparison:
    """`law` is None unless the data rule out the others; `conclusion` says so in words."""

    conclusion: str
    law: str | None = None
    fits: tuple[Fit, ...] = ()
    plausible: tuple[str, ...] = ()  # the laws that are not ruled out


@dataclass(frozen=True)
class _Profile:
    rises: Floats
    levels: Floats
    likelihoods: Floats
    drop: float  # from the top to the ends of the 95% interval

    @property
    def best(self) -> tuple[float, float, float]:
        """Rise, level and log-likelihood. Where the top is flat, the smallest rise on it."""
        index = int(np.argmax(self.likelihoods >= self.likelihoods.max() - 1e-4))
        return float(self.rises[index]), float(self.levels[index]), float(self.likelihoods[index])

    @property
    def interval(self) -> tuple[float, float]:
        inside = self.rises[self.likelihoods >= self.likelihoods.max() - self.drop]
        return float(inside[0]), math.inf if inside[-1] == self.rises[-1] else float(inside[-1])


class _Intervals:
    """Observations `lower < value <= upper` at `x`; equal ones are counted once, with a weight."""

    def __init__(self, x: Floats, lower: Floats, upper: Floats, least_scatter: float) -> None:
        rows, self.weights = np.unique(np.stack([x, lower, upper], axis=1), axis=0, return_counts=True)
        self.x, self.lower, self.upper = rows.T
        ends = rows[:, 1:][np.isfinite(rows[:, 1:])]
        self.middle, self.span = (ends.min() + ends.max()) / 2, max(np.ptp(ends), 1.0)
        # Half the 95% point of chi-squared, widened as Student's t would for a line through few points.
        self.drop = 1.92 * len(x) / (len(x) - 2.4)
        self.scales = np.geomspace(least_scatter, 2 * self.span, 14)[:, None]

    def at(self, shape: Callable[[Floats, Floats], Floats], rises: Floats) -> _Profile:
        offsets = shape(rises[:, None, None], self.x)  # (rises, 1, observations)
        lower, upper = (self.lower - offsets) / self.scales, (self.upper - offsets) / self.scales
        level = np.full((len(rises), len(self.scales), 1), self.middle)
        step = 4 * self.span + rises[:, None, None]
        for _ in range(18):
            shift = level / self.scales
            pull = (np.tanh((lower - shift) / 2) + np.tanh((upper - shift) / 2)) @ self.weights
            step = step / 2
            level = level + step * np.sign(pull)[..., None]
        shift = level / self.scales
        # F(u) - F(l) = F(u) F(-l) (1 - exp(l - u)) for the logistic F.
        logs = (
            np.log(-np.expm1(lower - upper)) - np.logaddexp(0, shift - upper) - np.logaddexp(0, lower - shift)
        )
        totals = logs @ self.weights
        return _Profile(
            rises, level[np.arange(len(rises)), totals.argmax(axis=1), 0], totals.max(axis=1), self.drop
        )

    def profile(self, shape: Callable[[Floats, Floats], Floats]) -> _Profile:
        """A coarse grid of rises, then finer ones at the top and at both ends of the interval."""
        coarse = 8 * self.span * np.linspace(0, 1, 25) ** 2
        found = self.at(shape, coarse)
        inside = np.flatnonzero(found.likelihoods >= found.likelihoods.max() - self.drop)
        top = int(np.searchsorted(coarse, found.best[0]))
        steps = {max(top - 1, 0), top, max(inside[0] - 1, 0), inside[-1]} - {len(coarse) - 1}
        fine = [np.linspace(coarse[index], coarse[index + 1], 21) for index in steps]
        return self.at(shape, np.unique(np.concatenate([coarse, *fine])))


def _straight(rise: Floats, x: Floats) -> Floats:
    return rise * x


def _unit(values: Floats) -> Floats:
    return (values - values.min()) / np.ptp(values)


def _plausible(likelihoods: dict[str, float], drop: float, points: int) -> tuple[str, ...]:
    """The laws that are not ruled out. "Constant" stays while the slope's interval holds 0."""
    best = max(likelihoods.values())
    margins = dict.fromkeys(_GROWING, MARGIN if points >= NAMING_POINTS else math.inf)
    return tuple(
        law for law, value in likelihoods.items() if best - value < margins.get(law, max(MARGIN, drop))
    )


def _compared(fits: list[Fit], plausible: tuple[str, ...], rises: str, unclear: str) -> Comparison:
    if len(plausible) == 1:
        return Comparison(plausible[0], plausible[0], tuple(fits), plausible)
    words = unclear if "constant" in plausible else f"{rises}; the data cannot tell logarithmic from linear"
    return Comparison(words, None, tuple(fits), plausible)


def fit_depth_law(lengths: ArrayLike, above: ArrayLike, at_most: ArrayLike) -> Comparison:
    """Compare the three laws, given that the least depth at each length lies in (`above`, `at_most`].

    `above` is 0 where the smallest depth tried solves; `at_most` is infinite where none does.

    >>> depths = [2, 4, 6, 8, 10, 12]
    >>> fit_depth_law([8, 16, 32, 64, 128, 256], [depth - 1 for depth in depths], depths).law
    'logarithmic'
    """
    columns = [np.asarray(column, dtype=float) for column in (lengths, above, at_most)]
    if any(column.ndim != 1 or column.shape != columns[0].shape for column in columns):
        raise InputError("lengths, above and at_most should be lists with one entry per length")
    x, lower, upper = columns
    if not np.all(np.isfinite(x) & (x >= 1) & (lower >= 0) & (lower < upper)):
        raise InputError("each length should be at least 1, with 0 <= above < at_most; use inf for unsolved")
    x, lower, upper = (column[(lower > 0) | np.isfinite(upper)] for column in columns)
    if len(set(x)) < 3:
        return Comparison("no fit: it needs results at three lengths or more")
    if not np.isfinite(upper).any():
        return Comparison("no fit: no length was solved")
    # Depth d stands for the values that round to d. A rising law may lie below 1 at short lengths.
    lower, upper = np.where((lower > 0) | (not lower.any()), lower + 0.5, -np.inf), upper + 0.5
    fits, steep = [], -math.inf
    for law, axis in zip(_GROWING, (np.log2(x), x), strict=True):
        data, width = _Intervals(_unit(axis), lower, upper, _LEAST_SCATTER), float(np.ptp(axis))
        profile = data.profile(_straight)
        (rise, level, likelihood), (low, high) = profile.best, profile.interval
        intercept = level - rise / width * float(axis.min())
        fits.append(Fit(law, rise / width, intercept, likelihood, (low / width, high / width)))
        steep = max(steep, data.at(_straight, np.array([FLAT])).best[2], likelihood if rise > FLAT else steep)
    fits.insert(0, Fit("constant", 0.0, float(profile.levels[0]), float(profile.likelihoods[0])))
    plausible = _plausible({fit.law: fit.log_likelihood for fit in fits}, data.drop, len(set(x)))
    broad = len(set(x)) >= NAMING_POINTS and x.max() >= 4 * x.min()
    if "constant" in plausible and broad and steep <= fits[0].log_likelihood - MARGIN:
        conclusion = f"constant from length {x.min():g} to {x.max():g}"
        return Comparison(conclusion, "constant", tuple(fits), ("constant",))
    return _compared(fits, plausible, "depth grows with length", "the data cannot tell the laws apart")


def _proportional(rise: Floats, x: Floats) -> Floats:
    return np.log2(1 + (2**rise - 1) * x)


def fit_frontier_law(depths: ArrayLike, frontiers: ArrayLike, length: int) -> Comparison:
    """Fit each run's frontier against its depth, and state the result as the depth that a length takes.

    A frontier that equals `length` is only a lower bound. Both laws scatter in log2(frontier), so that
    they differ in shape alone.
    """
    x, reach = np.asarray(depths, dtype=float), np.asarray(frontiers, dtype=float)
    if len(set(x)) < 3:
        return Comparison("no fit: it needs results at three depths or more")
    if (reach >= length).all():
        return Comparison("no fit: every run reaches the full length")
    if len(set(x[(reach > 0) & (reach < length)])) < 2:
        return Comparison("no fit: it needs two depths whose frontier lies between 0 and the full length")
    lower = np.where(reach > 0, np.log2(np.maximum(reach, 1) - 0.5), -np.inf)
    upper = np.where(reach < length, np.log2(reach + 0.5), np.inf)
    data = _Intervals(_unit(x), lower, upper, 0.04)  # runs are taken to scatter by 5% at least
    doubling, adding = data.profile(_straight), data.profile(_proportional)
    if not doubling.best[0] or not adding.best[0]:
        return Comparison("no fit: the data do not show that the frontier rises with depth")
    first, width = float(x.min()), float(np.ptp(x))
    (rise, level, likelihood), (low, high) = doubling.best, doubling.interval
    interval = (width / high, width / low if low else math.inf)
    fits = [Fit("logarithmic", width / rise, first - width / rise * level, likelihood, interval)]
    rise, level, likelihood = adding.best
    fits.append(Fit("linear", width / (2**rise - 1) / 2**level, first - width / (2**rise - 1), likelihood))
    likelihoods = {"constant": doubling.likelihoods[0]} | {fit.law: fit.log_likelihood for fit in fits}
    plausible = _plausible(likelihoods, data.drop, len(set(x)))
    rough = "a rough fit: too few runs, or too much scatter, to fix the slope or tell the laws apart"
    return _compared(fits, plausible, "the frontier rises with depth", rough)
