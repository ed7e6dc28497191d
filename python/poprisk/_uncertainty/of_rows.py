"""Calibration under options that one ranking cannot serve: the public function reads the rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from poprisk._progress import progress
from poprisk._transforms import sigmoid, softmax
from poprisk._types import Array
from poprisk._uncertainty.bootstrap import Plan
from poprisk._uncertainty.metric import Metric
from poprisk._uncertainty.noise import Inflated
from poprisk._uncertainty.of_counts import OfCounts
from poprisk._uncertainty.of_ranking import OfRanking
from poprisk._uncertainty.rows import Rows
from poprisk._uncertainty.summary import Summary


def fitted_to_options(metric: Metric, problem: str) -> Metric:
    """The metric itself, unless its options need more than the ranking of the top label."""
    if not isinstance(metric, OfRanking) or metric.function is None:
        return metric
    options = metric.options
    # A confidence that has rounded to 1 would give an infinite cross entropy.
    needs_logits = problem == "multiclass" and options.get("loss") == "cross_entropy"
    if options["kind"] == "top_label" and options.get("method") != "debiased" and not needs_logits:
        return metric
    if isinstance(metric, Inflated):
        return _InflatedOfRows(**vars(replace(metric, noise=None)))
    traits = {field.name: getattr(metric, field.name) for field in fields(Metric)}
    return OfCounts(**traits, statistic=partial(_reweighted, metric.function))


@dataclass(frozen=True, kw_only=True)
class _InflatedOfRows(Inflated):
    ranked: ClassVar[bool] = False

    def is_in(self, summary: Summary) -> bool:
        return summary.rows is not None and super().is_in(summary)

    def value(self, summary: Summary) -> float:
        assert summary.rows is not None
        return self._of_truth(summary.rows)(_truth(summary.rows))

    def simulated_noise(self, summary: Summary, rows: Rows, plan: Plan) -> float:
        of_truth, binary = self._of_truth(rows), rows.task.problem == "binary"
        chances = rows.arrays["scores"] if binary else rows.class_scores()
        if rows.task.kind == "logits":
            chances = np.asarray((sigmoid if binary else softmax)(chances))
        edges = chances if binary else chances[:, :-1].cumsum(1, dtype=float)
        random, total = np.random.default_rng(plan.seed), 0.0
        with progress(plan.resamples, "simulations") as advance:
            for _ in range(plan.resamples):
                draws = random.random(rows.count)
                truth = draws < edges if binary else (draws[:, None] >= edges).sum(1)
                if "distributions" in rows.arrays:  # which keep two columns multiclass
                    truth = truth[:, None] == np.arange(rows.task.width)
                total += of_truth(truth)
                advance(1)
        return total / plan.resamples

    def _of_truth(self, rows: Rows) -> Callable[[Array], float]:
        assert self.function is not None
        return partial(self.function, **_predictions(rows), weights=rows.weights, **self.options)


def _reweighted(
    function: Callable[..., float], rows: Rows, options: Mapping[str, Any]
) -> Callable[[Array], float]:
    of_weights = partial(function, _truth(rows), **_predictions(rows), **options)
    weights = 1.0 if rows.weights is None else rows.weights
    return lambda counts: of_weights(weights=counts * weights)


def _truth(rows: Rows) -> Array:
    return next(rows.arrays[k] for k in ("distributions", "labels", "outcomes") if k in rows.arrays)


def _predictions(rows: Rows) -> dict[str, Array]:
    """At the precision that they came in, which places the edges of bins."""
    batch = rows.batch
    assert batch is not None
    values = rows.arrays["scores"] if batch.complement is not None else rows.given_values()
    return {batch.kind: values}
