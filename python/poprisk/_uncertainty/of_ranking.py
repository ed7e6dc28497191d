"""Metrics that are functions of a ranking."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from poprisk import _core
from poprisk._inputs.options import check_choice
from poprisk._progress import progress
from poprisk._transforms import log_softmax
from poprisk._types import Array
from poprisk._uncertainty.bootstrap import Plan, resampled_area, resampled_statistic, sorted_masses
from poprisk._uncertainty.intervals import Measured, small_sample_factor
from poprisk._uncertainty.metric import TOO_FEW, Metric
from poprisk._uncertainty.rows import Rows, Task
from poprisk._uncertainty.steps import Ranked, Steps
from poprisk._uncertainty.summary import Summary, summarize

_ONE_CLASS = Task("binary", "scores", 2, None, ("weight", "outcome"))


@dataclass(frozen=True, kw_only=True)
class OfRanking(Metric):
    read: Callable[[Ranked, Mapping[str, Any]], float]
    # Its derivatives in the positive and in the negative weight of each step, as new arrays.
    slopes: Callable[[Ranked], Any] | None = None
    # For each class, the sum of the squares of weight times slope, if a kernel gives them.
    squares: Callable[[Ranked], tuple[float, float]] | None = None
    # A standard error that comes with the value, for independent rows of equal weight.
    stderr: Callable[[Ranked], float] | None = None
    kernel: Callable[[Rows, Plan, Mapping[str, Any]], Array] | None = None
    function: Callable[..., float] | None = None  # of the rows, for options that need them

    needs_scores: ClassVar[bool] = True
    ranked: ClassVar[bool] = True

    @property
    def is_analytic(self) -> bool:
        return self.slopes is not None and self.options.get("max_fpr") is None

    def value(self, summary: Summary) -> float:
        return self.read(summary.ranked, self.options)

    def measure(self, summary: Summary) -> Measured:
        assert self.slopes is not None
        value, ranked = self.value(summary), summary.ranked
        units = min(summary.effective_classes)
        if not math.isfinite(value) or math.isnan(small_sample_factor(units)):
            return Measured(value, problem=TOO_FEW)
        dof = self.degrees_of_freedom(summary)
        if self.scale == "logit" and not 0 < value < 1 - 1e-15:
            return Measured(value, 0.0, dof)
        if summary.clustered:
            if summary.rows is None:
                return Measured(value, problem="with clusters it needs all the rows at once")
            return Measured(value, _sum_of_squares(self.influence(summary, summary.rows)), dof)
        if self.stderr is not None and ranked.steps.positive_squares is None:
            return Measured(value, self.stderr(ranked) ** 2)
        squares = self._squares(ranked) if self.squares is None else self.squares(ranked)
        factors = map(small_sample_factor, summary.effective_classes)
        return Measured(value, sum(map(operator.mul, squares, factors, strict=False)))

    def _squares(self, ranked: Ranked) -> list[float]:
        assert self.slopes is not None
        sides = zip(self.slopes(ranked), ranked.steps.squares(), strict=True)
        return [float(np.einsum("i,i,i->", slopes, slopes, squares)) for slopes, squares in sides]

    def degrees_of_freedom(self, summary: Summary) -> float:
        return min(summary.effective_classes) - 1 if summary.clustered else math.inf

    def influence(self, summary: Summary, rows: Rows) -> Array:
        assert self.slopes is not None
        order, starts = rows.ranking[3:]
        assert order is not None
        assert starts is not None
        if not math.isfinite(self.value(summary)):
            return np.full(rows.units, math.nan)
        of_positive, of_negative = sides = self.slopes(summary.ranked)
        for slopes, count in zip(sides, summary.effective_classes, strict=True):
            slopes *= math.sqrt(small_sample_factor(count))
        outcomes = np.ascontiguousarray(rows.arrays["outcomes"])
        return rows.by_unit(_core.row_slopes(order, starts, of_positive, of_negative, outcomes))

    def resampled(self, rows: Rows, plan: Plan) -> Array:
        if self.kernel is not None:
            return self.kernel(rows, plan, self.options)
        units, *masses = sorted_masses(rows)
        scores, starts = rows.ranking.scores, rows.ranking.starts
        assert starts is not None
        splits = None
        if rows.task.split_column in self.columns:
            splits = rows.by_unit(rows.arrays[rows.task.split_column])

        def statistic(counts: Array) -> float:
            each = counts[units]
            positives, negatives = (np.add.reduceat(each * side, starts[:-1]) for side in masses)
            drawn = np.flatnonzero(positives + negatives)
            steps = Steps(scores[drawn], positives[drawn], negatives[drawn])
            split = (
                0.0 if splits is None else (counts * splits).sum() / (positives + negatives).sum()
            )
            return self.read(Ranked(steps, rows.task.ranked_kind, rows.dtype, split), self.options)

        return resampled_statistic(rows.units, plan, statistic)


@dataclass(frozen=True, kw_only=True)
class OverClasses(Metric):
    """The mean of a ranking metric over the classes, each against the rest."""

    each: OfRanking

    needs_scores: ClassVar[bool] = True

    def is_in(self, summary: Summary) -> bool:
        return summary.rows is not None and super().is_in(summary)

    def value(self, summary: Summary) -> float:
        return self.measure(summary).value

    def measure(self, summary: Summary) -> Measured:
        assert summary.rows is not None
        values, influence = self._linearised(summary.rows)
        defined = values[~np.isnan(values)]
        value = float(defined.mean()) if defined.size else math.nan
        variance = _sum_of_squares(influence) if 0 < value < 1 - 1e-15 else 0.0
        dof = self.degrees_of_freedom(summary)
        return Measured(
            value, variance, dof, None, TOO_FEW if math.isnan(variance) else None, values
        )

    def influence(self, summary: Summary, rows: Rows) -> Array:
        return self._linearised(rows)[1]

    def resampled(self, rows: Rows, plan: Plan) -> Array:
        total, defined = np.zeros(plan.resamples), np.zeros(plan.resamples)
        for _, problem in self._problems(rows):
            values = self.each.resampled(problem, plan)
            total += np.nan_to_num(values)
            defined += ~np.isnan(values)
        return total / defined

    def _linearised(self, rows: Rows) -> tuple[Array, Array]:
        values, influence = np.full(rows.task.width, math.nan), np.zeros(rows.units)
        for label, problem in self._problems(rows):
            summary = summarize(problem, ordered=True)
            values[label] = self.each.value(summary)
            if not math.isnan(values[label]):
                influence += self.each.influence(summary, problem)
        return values, influence / (np.count_nonzero(~np.isnan(values)) or 1)

    def _problems(self, rows: Rows) -> Iterator[tuple[int, Rows]]:
        """The binary problem of each class that occurs."""
        check_choice(self.options["average"], "average", ("macro",))
        scores, labels = rows.class_scores(), rows.arrays["labels"]
        if rows.task.kind == "logits":
            scores = log_softmax(scores)
        occurring = np.flatnonzero(np.bincount(labels)).tolist()
        with progress(len(occurring), "classes") as advance:
            for label in occurring:
                own = labels == label
                arrays = {"weight": rows.arrays["weight"], "outcome": own, "outcomes": own}
                arrays["scores"] = scores[:, label]
                yield label, Rows(_ONE_CLASS, rows.count, arrays, rows.weights, rows.clusters)
                advance(1)


def auc_slopes(ranked: Ranked) -> tuple[Array, Array]:
    """DeLong's placements less their mean, over their class's weight."""
    (auc, _, positives, negatives), (tp, fp) = ranked.areas, ranked.curve()
    of_positive = np.add(fp[1:], fp[:-1], dtype=float)
    of_positive /= -2 * negatives
    of_positive += 1 - auc
    of_positive /= positives
    del fp
    of_negative = np.add(tp[1:], tp[:-1], dtype=float)
    of_negative /= 2 * positives
    of_negative -= auc
    of_negative /= negatives
    return of_positive, of_negative


def auc_squares(ranked: Ranked) -> tuple[float, float]:
    steps, (auc, _, positives, negatives) = ranked.steps, ranked.areas
    columns = [steps.positives, steps.negatives, *steps.squares()]
    return _core.placement_squares(columns, positives, negatives, auc)


def precision_slopes(ranked: Ranked) -> tuple[Array, Array]:
    """A row moves the precision of every positive from its own step down."""
    tp, fp = (counts[1:] for counts in ranked.curve())
    selected = np.add(tp, fp, dtype=float)
    precision, total = tp / selected, tp[-1]
    del tp, fp
    of_positive = np.divide(ranked.steps.positives, selected, out=selected)
    of_negative = of_positive * precision
    for pulls in of_positive[::-1], of_negative[::-1]:
        pulls.cumsum(out=pulls)
    precision -= ranked.areas.average_precision
    of_positive -= of_negative
    of_positive += precision
    of_positive /= total
    of_negative /= -total
    return of_positive, of_negative


def auc_of(ranked: Ranked, options: Mapping[str, Any]) -> float:
    if options["max_fpr"] is None:
        return ranked.areas.auc
    return ranked.sweep.auc(options["max_fpr"], options["standardized"])


def resampled_auc(rows: Rows, plan: Plan, options: Mapping[str, Any]) -> Array:
    limit = 1.0 if options["max_fpr"] is None else float(options["max_fpr"])
    areas = resampled_area(rows, plan, False, limit)
    if not options["standardized"]:
        return areas
    chance = limit * limit / 2
    return np.asarray((1 + (areas - chance) / (limit - chance)) / 2)


def _sum_of_squares(values: Array) -> float:
    return float(np.einsum("i,i->", values, values))
