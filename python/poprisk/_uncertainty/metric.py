"""What an entry of the table of metrics can do, and the entries that are functions of sums."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from poprisk._types import Array
from poprisk._uncertainty.bootstrap import Plan, resampled_sums
from poprisk._uncertainty.intervals import Estimate, Measured, interval, small_sample_factor
from poprisk._uncertainty.rows import Rows
from poprisk._uncertainty.summary import Summary

NO_ROWS = "every row is ignored or has weight 0"
TOO_FEW = "it takes at least two rows, or clusters, of each kind"
NO_VARIATION = "the rows show no variation in it"
_TINY_STEP = 1e-30


@dataclass(frozen=True, kw_only=True)
class Metric:
    title: str
    name: str = ""
    columns: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # those it takes, with their values
    better: str | None = None  # "lower" or "higher"
    ideal: float | None = None  # where neither is
    limits: tuple[float, float] = (-math.inf, math.inf)
    scale: str = "linear"  # on which its interval is symmetric: also "logit" or "log"
    needs_labels: bool = False  # rather than outcomes in [0, 1]
    needs_forecasts: bool = False  # rather than bare scores or hard labels
    undefined_when: str = NO_ROWS
    baseline: Callable[[Summary], float] | None = None

    needs_scores: ClassVar[bool] = False
    ranked: ClassVar[bool] = False

    def with_options(self, given: Mapping[str, Any]) -> Self:
        if unknown := [name for name in given if name not in self.options]:
            takes = ", ".join(f"{name}=" for name in self.options) or "no options"
            raise TypeError(f"{self.name} does not take {unknown[0]}= here; it takes {takes}")
        return replace(self, options={**self.options, **given}) if given else self

    @property
    def is_analytic(self) -> bool:
        return True

    def is_in(self, summary: Summary) -> bool:
        """Whether the summary holds what the metric is made from."""
        return (
            all(name in summary.totals for name in self.columns)
            and not (self.ranked and summary.steps is None)
            and not (self.needs_labels and summary.is_fractional)
            and not (self.needs_forecasts and summary.task.kind not in ("probs", "logits"))
        )

    def value(self, summary: Summary) -> float:
        raise NotImplementedError

    def measure(self, summary: Summary) -> Measured:
        raise NotImplementedError

    def degrees_of_freedom(self, summary: Summary) -> float:
        """Of the Student's t that intervals and tests use; infinite for the normal."""
        return summary.effective_units - 1 if summary.clustered else math.inf

    def influence(self, summary: Summary, rows: Rows) -> Array:
        """Each unit's part in the error: their squares add up to the variance."""
        raise NotImplementedError

    def resampled(self, rows: Rows, plan: Plan) -> Array:
        raise NotImplementedError

    def analytic(self, summary: Summary, level: float) -> Estimate:
        """The estimate from a formula, or the bare value if there is none."""
        if not summary.count or not self.is_analytic:
            value = self.value(summary) if summary.count else math.nan
            return self.bare(value, level, "none", None if summary.count else NO_ROWS)
        return self.estimate_of(self.measure(summary), summary, level)

    def estimate_of(self, measured: Measured, summary: Summary, level: float) -> Estimate:
        problem = measured.problem
        if problem is None and not measured.variance < math.inf:
            problem = "its variance overflows"
        if problem is None and measured.variance == 0 and measured.trials is None:
            problem = NO_VARIATION
        if problem or not math.isfinite(measured.value):
            return self.bare(measured.value, level, "analytic", problem)
        low, high = interval(measured, self.scale, level)
        return Estimate(
            metric=self.name,
            value=measured.value,
            low=max(low, self.limits[0]),
            high=min(high, self.limits[1]),
            stderr=math.sqrt(measured.variance),
            level=level,
            method="analytic",
            # Wilson's interval holds for few independent rows.
            note=None if measured.trials and not summary.clustered else summary.caution,
        )

    def bare(self, value: float, level: float, method: str, problem: str | None) -> Estimate:
        """An estimate without an interval, and the reason."""
        if math.isnan(value):
            note = f"undefined: {NO_ROWS if problem == NO_ROWS else self.undefined_when}"
        elif math.isinf(value):
            note = "no interval: the value is infinite"
        else:
            note = f"no interval: {problem}" if problem else ""
        return Estimate(
            metric=self.name, value=value, level=level, method=method, note=note or None
        )


@dataclass(frozen=True, kw_only=True)
class OfSums(Metric):
    """A function of the columns' sums that their common scale does not change.

    `formula` gets them by name, with the options. It must take complex numbers, which give its
    derivatives, and arrays, which are resamples.
    """

    formula: Callable[[Mapping[str, Any]], Any]
    among: tuple[str, ...] = ()  # for a proportion, the columns of its denominator

    def value(self, summary: Summary) -> float:
        return float(self.formula(self._arguments(summary)))

    def measure(self, summary: Summary) -> Measured:
        value = self.value(summary)
        if not math.isfinite(value):
            return Measured(value)
        units = self._units(summary)
        variance = summary.variance_of(self._gradient(summary)) * self._factor(summary)
        if math.isnan(self._factor(summary)):
            return Measured(value, problem=TOO_FEW)
        dof = self.degrees_of_freedom(summary)
        if not self.among:
            return Measured(value, variance, dof)
        value = min(value, 1.0)
        trials = value * (1 - value) / variance if variance and 0 < value < 1 else units
        return Measured(value, variance, dof, trials)

    def degrees_of_freedom(self, summary: Summary) -> float:
        return math.inf if self.among and not summary.clustered else self._units(summary) - 1

    def influence(self, summary: Summary, rows: Rows) -> Array:
        terms = np.zeros(rows.count)
        for name, slope in self._gradient(summary).items():
            terms += np.float64(slope) * rows.arrays[name]
        return rows.by_unit(terms) * math.sqrt(self._factor(summary))

    def resampled(self, rows: Rows, plan: Plan) -> Array:
        sums = dict(zip(self.columns, resampled_sums(rows, self.columns, plan), strict=True))
        return np.asarray(self.formula({**self.options, "task": rows.task, **sums}))

    def _arguments(self, summary: Summary) -> dict[str, Any]:
        return {**self.options, "task": summary.task, **summary.totals}

    def _units(self, summary: Summary) -> float:
        return summary.effective(self.among) if self.among else summary.effective_units

    def _factor(self, summary: Summary) -> float:
        binomial = self.among and not summary.clustered
        return 1.0 if binomial else small_sample_factor(self._units(summary))

    def _gradient(self, summary: Summary) -> dict[str, float]:
        """Derivatives from an imaginary step, which subtracts nothing and so loses no digit."""
        arguments, gradient = self._arguments(summary), {}
        for name in self.columns:
            if step := _TINY_STEP * math.sqrt(summary.products[name][name]):
                total = arguments[name]
                arguments[name] = complex(total, step)
                gradient[name] = float(self.formula(arguments).imag) / step
                arguments[name] = total
        return gradient
