"""Metrics that are functions of a ranking."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from poprisk._inputs.options import check_choice
from poprisk._progress import progress
from poprisk._transforms import log_softmax
from poprisk._types import Array
from poprisk._uncertainty.bootstrap import Plan, resampled_area, resampled_statistic, sorted_masses
from poprisk._uncertainty.columns import by_row
from poprisk._uncertainty.intervals import Measured, small_sample_factor
from poprisk._uncertainty.metric import TOO_FEW, Metric
from poprisk._uncertainty.rows import Rows, Task
from poprisk._uncertainty.steps import Ranked, Steps
from poprisk._uncertainty.summary import Summary, summarize

_ONE_CLASS = Task("binary", "scores", 2, None, ("weight", "outcome"))


@dataclass(frozen=True, kw_only=True)
class OfRanking(Metric):
    read: Callable[[Ranked, Mapping[str, Any]], float]
    # Its derivatives in the positive and in the negative weight of each step.
    slopes: Callable[[Ranked], Any] | None = None
    # A standard error that comes with the value, for independent rows of equal weight.
    stderr: Callable[[Ranked], float] | None = None
    kernel: Callable[[Rows, Plan, Mapping[str, Any]], Array] | None = None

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
        sides = zip(
            self.slopes(ranked), ranked.steps.squares(), summary.effective_classes, strict=True
        )
        variances = (
            float(np.einsum("i,i,i->", slopes, slopes, squares)) * small_sample_factor(count)
            for slopes, squares, count in sides
        )
        return Measured(value, sum(variances))

    def degrees_of_freedom(self, summary: Summary) -> float:
        return min(summary.effective_classes) - 1 if summary.clustered else math.inf

    def influence(self, summary: Summary, rows: Rows) -> Array:
        assert self.slopes is not None
        order, starts = rows.ranking[3:]
        assert starts is not None
        if not math.isfinite(self.value(summary)):
            return np.full(rows.units, math.nan)
        sizes, sides = np.diff(starts), self.slopes(summary.ranked)
        of_positive, of_negative = (
            (slopes * math.sqrt(small_sample_factor(count))).repeat(sizes)
            for slopes, count in zip(sides, summary.effective_classes, strict=True)
        )
        outcomes, terms = rows.arrays["outcomes"][order], np.empty(rows.count)
        terms[order] = outcomes * of_positive + (1 - outcomes) * of_negative
        return rows.by_unit(terms)

    def resampled(self, rows: Rows, plan: Plan) -> Array:
        if self.kernel is not None:
            return self.kernel(rows, plan, self.options)
        units, *masses = sorted_masses(rows)
        scores, starts = rows.ranking.scores, rows.ranking.starts
        assert starts is not None
        splits = None
        if "fractional" in self.columns and rows.task.problem == "binary":
            splits = rows.by_unit(rows.arrays["fractional"])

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
        batch, labels = rows.batch, rows.arrays["labels"]
        assert batch is not None
        assert batch.axis is not None
        scores = by_row(batch.values, batch.axis)
        if rows.positions is not None:
            scores = scores[rows.positions]
        if batch.kind == "logits":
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
    _, auc, _, curve = ranked.curve
    tp, fp = curve["tp"], curve["fp"]
    positives, negatives = tp[-1], fp[-1]
    return (
        ((1 - auc) - (fp[1:] + fp[:-1]) / (2 * negatives)) / positives,
        ((tp[1:] + tp[:-1]) / (2 * positives) - auc) / negatives,
    )


def precision_slopes(ranked: Ranked) -> tuple[Array, Array]:
    """A row moves the precision of every positive from its own step down."""
    _, _, average, curve = ranked.curve
    tp = curve["tp"][1:]
    selected = tp + curve["fp"][1:]
    precision, pull = tp / selected, ranked.steps.positives / selected
    of_negative = -(pull * precision)[::-1].cumsum()[::-1]
    of_positive = pull[::-1].cumsum()[::-1] + of_negative + (precision - average)
    return of_positive / tp[-1], of_negative / tp[-1]


def auc_of(ranked: Ranked, options: Mapping[str, Any]) -> float:
    if options["max_fpr"] is None:
        return ranked.curve[1]
    return ranked.sweep.auc(options["max_fpr"], options["standardized"])


def resampled_auc(rows: Rows, plan: Plan, options: Mapping[str, Any]) -> Array:
    limit = 1.0 if options["max_fpr"] is None else float(options["max_fpr"])
    areas = resampled_area(rows, plan, False, limit)
    if not options["standardized"]:
        return areas
    chance = limit * limit / 2
    return (1 + (areas - chance) / (limit - chance)) / 2


def _sum_of_squares(values: Array) -> float:
    return float(np.einsum("i,i->", values, values))
