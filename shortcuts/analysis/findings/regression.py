"""Interval regression: a rising curve, fitted to values that are only known to lie between two bounds.

A curve is a level, plus a shape that depends on one number: how far it rises over the data. Values scatter
about it by a logistic law, whose heavy tails forgive an unlucky run. Level, rise and scatter are fitted by
the likelihood that each value falls in its interval.

scipy is imported where a fit is made, as that takes half a second and most small reports fit nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from shortcuts.analysis.findings.scores import Floats

Shape = Callable[[float, Floats], tuple[Floats, Floats]]  # (rise, x) -> heights, and their slopes in the rise

_TIE = 1e-4  # log-likelihoods this close are equal


def straight(rise: float, x: Floats) -> tuple[Floats, Floats]:
    return rise * x, x


def proportional(rise: float, x: Floats) -> tuple[Floats, Floats]:
    """A straight line, seen on an axis of log2."""
    line = 1 + (2**rise - 1) * x
    return np.log2(line), 2**rise * x / line


@dataclass(frozen=True)
class Curve:
    rise: float  # from the least x to the greatest
    level: float  # at the least x
    log_likelihood: float


class IntervalRegression:
    """Observations `lower < value <= upper` at `x`. A bound may be infinite."""

    def __init__(self, x: Floats, lower: Floats, upper: Floats, shape: Shape, least_scatter: float) -> None:
        unit_x = (x - x.min()) / np.ptp(x)
        rows, self._counts = np.unique(np.stack([unit_x, lower, upper], axis=1), axis=0, return_counts=True)
        self._x, self._shape = rows[:, 0], shape
        bounds = rows[:, 1:].T  # (2, observations)
        finite = np.isfinite(bounds)
        self._middle = float(bounds[finite].mean())
        self._span = max(float(np.ptp(bounds[finite])), 1.0)
        # The optimiser works in spans from the middle, so that its three numbers are of one size.
        self._bounds = (bounds - self._middle) / self._span
        self._finite_bounds = np.where(finite, self._bounds, 0)
        self._sharpness = (0.5, self._span / least_scatter)  # the range of span / scatter
        self._steepest = 8 * self._span  # a greater rise counts as infinite
        # From the top of the log-likelihood to the ends of a 95% interval: half the 95% point of
        # chi-squared, widened as Student's t would for a line through few points.
        self.drop = 1.92 * len(x) / (len(x) - 2.4)
        self.with_rise = cache(lambda rise: self._fit(rise, rise))

    def _likelihood(self, lower: Floats, upper: Floats) -> tuple[float, Floats, Floats]:
        """Its logarithm, and the slopes of that in each bound. The bounds are in scatters from the curve."""
        # For the logistic F, F(upper) - F(lower) = F(upper) F(-lower) (1 - exp(lower - upper)).
        log_below, log_above = -np.logaddexp(0, -upper), -np.logaddexp(0, lower)
        gap = -np.expm1(lower - upper)
        log_likelihood = (log_below + log_above + np.log(gap)) @ self._counts

        by_upper = (1 / gap - np.exp(log_below)) * self._counts
        by_lower = (np.exp(log_above) - 1 / gap) * self._counts
        return log_likelihood, by_lower, by_upper

    def _loss(self, parameters: Floats) -> tuple[float, Floats]:
        """The negative log-likelihood and its gradient. It is convex in the shift and the sharpness."""
        rise, shift, sharpness = parameters
        heights, slopes = self._shape(rise * self._span, self._x)
        heights = heights / self._span - rise / 2
        log_likelihood, by_lower, by_upper = self._likelihood(*sharpness * (self._bounds - heights) - shift)
        by_both = by_lower + by_upper
        by_rise = -sharpness * by_both @ (slopes - 0.5)
        by_sharpness = (
            by_lower @ self._finite_bounds[0] + by_upper @ self._finite_bounds[1] - by_both @ heights
        )
        return -log_likelihood, -np.array([by_rise, -by_both.sum(), by_sharpness])

    def _fit(self, least_rise: float, most_rise: float) -> Curve:
        """The likeliest curve whose rise lies in a range."""
        from scipy.optimize import minimize

        rises = (least_rise / self._span, min(most_rise, self._steepest) / self._span)
        found = minimize(
            self._loss,
            x0=[np.clip(1, *rises), 0, 3],
            jac=True,
            method="SLSQP",
            options={"ftol": 1e-8},
            bounds=[rises, (None, None), self._sharpness],
        )
        rise, shift, sharpness = found.x.tolist()
        level = self._middle + self._span * (shift / sharpness - rise / 2)
        return Curve(rise * self._span, level, -float(found.fun))

    def free_log_likelihood(self) -> float:
        """With a level of its own for each x, which no curve can beat."""
        from scipy.optimize import minimize

        distinct, place = np.unique(self._x, return_inverse=True)

        def loss(parameters: Floats) -> tuple[float, Floats]:
            shifts, sharpness = parameters[:-1], parameters[-1]
            log_likelihood, by_lower, by_upper = self._likelihood(*sharpness * self._bounds - shifts[place])
            by_sharpness = by_lower @ self._finite_bounds[0] + by_upper @ self._finite_bounds[1]
            return -log_likelihood, np.append(np.bincount(place, by_lower + by_upper), -by_sharpness)

        bounds = [*[(None, None)] * len(distinct), self._sharpness]
        start = np.append(np.zeros(len(distinct)), 3)
        return -float(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).fun)

    @cached_property
    def _top(self) -> Curve:
        return self._fit(0.0, math.inf)

    def rising_at_least(self, rise: float) -> Curve:
        """The likeliest of such curves."""
        return self._top if self._top.rise >= rise else self.with_rise(rise)

    def _rise_at(self, drop: float, limit: float) -> float:
        """Going from the top towards `limit`, the rise at which the profile likelihood has fallen by `drop`."""
        from scipy.optimize import brentq

        def excess(rise: float) -> float:
            fall = (
                0
                if rise == self._top.rise
                else self._top.log_likelihood - self.with_rise(rise).log_likelihood
            )
            return math.sqrt(max(fall, 0)) - math.sqrt(
                drop
            )  # nearly straight, so that few steps find its zero

        return limit if excess(limit) <= 0 else brentq(excess, self._top.rise, limit, xtol=1e-3, rtol=1e-3)

    @cached_property
    def best(self) -> Curve:
        """The likeliest curve. Wide intervals can make many equally likely, and then it is the flattest."""
        flatter = self.with_rise(0.98 * self._top.rise)
        if flatter.log_likelihood < self._top.log_likelihood - _TIE:
            return self._top
        return self.with_rise(self._rise_at(_TIE, limit=0.0))

    def rise_interval(self) -> tuple[float, float]:
        """The 95% interval of the rise, by profile likelihood."""
        low, high = self._rise_at(self.drop, limit=0.0), self._rise_at(self.drop, limit=self._steepest)
        return low, math.inf if high == self._steepest else high
