"""Measures of miscalibration, which sampling noise inflates. They get no interval, but the value
that perfectly calibrated forecasts would show.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from poprisk._calibration.error import noise_of
from poprisk._progress import progress
from poprisk._uncertainty.bootstrap import Plan
from poprisk._uncertainty.intervals import Estimate
from poprisk._uncertainty.metric import NO_ROWS
from poprisk._uncertainty.of_ranking import OfRanking
from poprisk._uncertainty.rows import Rows
from poprisk._uncertainty.steps import Ranked, Steps
from poprisk._uncertainty.summary import Summary

_INDEPENDENT = "its noise is that of independent rows, and clusters may add to it"
_STRETCHES = 16
BINNING = {"bins": 15, "strategy": "uniform", "norm": "l1"}


@dataclass(frozen=True, kw_only=True)
class Inflated(OfRanking):
    noise: Callable[[Ranked, Mapping[str, Any]], float] | None = None
    noise_needs: Callable[[Mapping[str, Any]], bool] = bool  # of the options

    @property
    def is_analytic(self) -> bool:
        return self.noise is not None and self.noise_needs(self.options)

    def analytic(self, summary: Summary, level: float) -> Estimate:
        if not summary.count:
            return self.bare(math.nan, level, "noise", NO_ROWS)
        value = self.value(summary)
        noise = (
            self.noise(summary.ranked, self.options) if self.noise and self.is_analytic else None
        )
        note = _INDEPENDENT if summary.clustered else None
        return Estimate(
            metric=self.name, value=value, level=level, method="noise", noise=noise, note=note
        )

    def simulated(self, summary: Summary, rows: Rows, plan: Plan, level: float) -> Estimate:
        """The same, with the noise averaged over outcomes drawn from the forecasts."""
        return self.analytic(summary, level)._with(noise=self.simulated_noise(summary, rows, plan))

    def simulated_noise(self, summary: Summary, rows: Rows, plan: Plan) -> float:
        ranked, (order, starts) = summary.ranked, rows.ranking[3:]
        assert starts is not None
        chances = ranked.forecasts.probs.repeat(np.diff(starts))
        weights = np.ones(rows.count) if rows.weights is None else rows.weights[order]
        random, total = np.random.default_rng(plan.seed), 0.0
        with progress(plan.resamples, "simulations") as advance:
            for _ in range(plan.resamples):
                positives = weights * (random.random(rows.count) < chances)
                sides = (
                    np.add.reduceat(side, starts[:-1]) for side in (positives, weights - positives)
                )
                steps = Steps(ranked.steps.scores, *sides)
                total += self.read(Ranked(steps, ranked.kind, ranked.dtype), self.options)
                advance(1)
        return total / plan.resamples


def binned_noise(ranked: Ranked, options: Mapping[str, Any]) -> float:
    return noise_of(ranked.forecasts, **{name: options[name] for name in BINNING})


def isotonic_noise(ranked: Ranked, _: Mapping[str, Any]) -> float:
    """About how much Brier score an isotonic fit gains on calibrated forecasts, by chance.

    Each block of the fit gains about the variance of one outcome. Cube-root asymptotics give their
    number in a stretch of forecasts, from its range in standard errors. A flat stretch still has
    a logarithmic number, and none has more blocks than distinct forecasts.
    """
    forecasts = ranked.forecasts
    probs, masses = forecasts.probs, forecasts.positives + forecasts.negatives
    edges = np.linspace(0, len(probs), min(_STRETCHES, len(probs)) + 1).astype(int)
    starts, steps = edges[:-1], np.diff(edges)
    weights = np.add.reduceat(masses, starts)
    variances = np.add.reduceat(masses * probs * (1 - probs), starts) * forecasts.unit / weights
    above, below = probs[np.maximum(starts - 1, 0)], probs[np.minimum(edges[1:], len(probs) - 1)]
    ranges = (above + probs[starts] - probs[edges[1:] - 1] - below) / 2
    errors = np.sqrt(np.maximum(variances / weights, 1e-200))
    flat = (math.log(len(probs)) + np.euler_gamma + 0.5 / len(probs)) / len(steps)
    sloped = 2 * (ranges / errors) ** (2 / 3)
    # The three regimes are blended, since the changes between them are gradual.
    sloped = steps * (sloped / np.hypot(sloped, steps))
    blocks = (sloped**1.5 + flat**1.5) ** (1 / 1.5)
    return float((variances * np.minimum(blocks, steps)).sum() / weights.sum())
