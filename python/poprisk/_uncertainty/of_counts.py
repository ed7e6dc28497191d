"""Metrics with no formula for their error and no kernel: each resample computes them afresh."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from poprisk._inputs import Batch
from poprisk._inputs.batch import as_weights
from poprisk._inputs.containers import as_array
from poprisk._inputs.options import check_choice
from poprisk._inputs.precision import widened
from poprisk._thresholds.counts import MulticlassConfusion
from poprisk._types import Array, ArrayLike
from poprisk._uncertainty.bootstrap import Plan, resampled_statistic
from poprisk._uncertainty.metric import Metric
from poprisk._uncertainty.rows import Rows, Task, cluster_codes, presence, renumbered
from poprisk._uncertainty.summary import Summary


@dataclass(frozen=True, kw_only=True)
class OfCounts(Metric):
    # From the rows and options, a function of how many times each row is counted.
    statistic: Callable[[Rows, Mapping[str, Any]], Callable[[Array], float]]

    @property
    def is_analytic(self) -> bool:
        return False

    def is_in(self, summary: Summary) -> bool:
        return summary.rows is not None and super().is_in(summary)

    def value(self, summary: Summary) -> float:
        assert summary.rows is not None
        return self.statistic(summary.rows, self.options)(np.ones(summary.count, np.uint8))

    def resampled(self, rows: Rows, plan: Plan) -> Array:
        statistic, clusters = self.statistic(rows, self.options), rows.clusters
        if clusters is None:
            return resampled_statistic(rows.units, plan, statistic)
        return resampled_statistic(rows.units, plan, lambda counts: statistic(counts[clusters]))


def multiclass_rate(name: str, rows: Rows, options: Mapping[str, Any]) -> Callable[[Array], float]:
    """A rate of the whole problem or, if it takes `average`, one averaged over the classes."""
    if "average" in options:
        if options["average"] is None:
            raise TypeError(
                f'{name} of several classes needs average="macro", "weighted" or "micro"; '
                "if there are two, name the positive one with pos_label="
            )
        check_choice(options["average"], "average", ("macro", "weighted", "micro"))
    both = np.array([rows.arrays["labels"], rows.arrays["decisions"]])
    classes, codes = np.unique(both, return_inverse=True)
    labels, decisions = codes.reshape(2, -1)
    right, names = labels == decisions, classes.tolist()

    def statistic(counts: Array) -> float:
        weights = counts * (1.0 if rows.weights is None else rows.weights)
        misses = weights * ~right
        confusion = MulticlassConfusion(
            classes=names,
            tp=np.bincount(labels, weights - misses, len(names)),
            fp=np.bincount(decisions, misses, len(names)),
            fn=np.bincount(labels, misses, len(names)),
        )
        if "average" not in options:
            return float(getattr(confusion, name))
        return confusion.average(name, options["average"], beta=options.get("beta"))

    return statistic


def custom_metric(function: Callable[..., float], options: Mapping[str, Any]) -> OfCounts:
    """A user's `function(y, predictions)`, which gets copies of the rows that were drawn."""

    def bind(rows: Rows, _: Mapping[str, Any]) -> Callable[[Array], float]:
        arrays = {name: rows.arrays[name] for name in rows.arrays if name != "weight"}
        if rows.weights is not None:
            takes = inspect.signature(function).parameters
            arrays["sample_weight" if "sample_weight" in takes else "weights"] = rows.weights

        def statistic(counts: Array) -> float:
            drawn = {name: array.repeat(counts, axis=0) for name, array in arrays.items()}
            return float(function(drawn.pop("y"), drawn.pop(rows.task.kind), **drawn, **options))

        return statistic

    name = getattr(function, "__name__", type(function).__name__)
    return OfCounts(name=name, title=name, statistic=bind, undefined_when="it returned NaN")


def custom_rows(
    y: ArrayLike, kind: str, given: Mapping[str, ArrayLike], weights: ArrayLike, clusters: ArrayLike
) -> Rows:
    """Positions of the first axis as rows, whatever they hold."""
    arrays = {name: widened(as_array(value, name)) for name, value in {"y": y, **given}.items()}
    truth = arrays["y"]
    if not truth.ndim or not len(truth):
        raise ValueError(f"y has shape {truth.shape}, so there are no rows to evaluate")
    shape = truth.shape[:1]
    for name, array in arrays.items():
        if array.shape[:1] != shape:
            raise ValueError(
                f"y has shape {truth.shape} and {name} has shape {array.shape}; "
                "a function of your own needs one entry per row along the first axis"
            )
    batch = Batch(None, truth, kind, weights=as_weights(weights, shape), shape=shape)
    checked, present = presence(batch)
    codes = cluster_codes(clusters, batch)
    rows = Rows(
        Task("custom", kind, 0, None, ("weight",)),
        len(truth),
        arrays | {"weight": np.ones(shape, bool)},
        checked,
        None if codes is None else renumbered(codes),
    )
    return rows if present is None else rows.take(np.flatnonzero(present))
