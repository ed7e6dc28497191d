"""Cumulative differences between outcomes and forecasts, from the lowest forecast up."""

from typing import NamedTuple

import numpy as np

from poprisk import _core
from poprisk._calibration.forecasts import Forecasts, forecasts_of
from poprisk._inputs import Batch
from poprisk._inputs.groups import as_clusters
from poprisk._inputs.precision import FLOAT64
from poprisk._types import Array, ArrayLike


class Walks(NamedTuple):
    """One entry per group. The kernel's `Walk` has these fields in this order, and defines them."""

    rows: Array
    weight: Array
    predicted: Array
    position: Array
    extreme: Array
    variance: Array
    strides: Array
    last_block: Array
    largest_block: Array
    up_jumps: Array
    down_jumps: Array
    squares: Array
    cluster_end: Array
    cluster_peak: Array

    @property
    def design_effect(self) -> Array:
        """How many times clustering multiplies the variance: at least 1.

        The variance of clusters' walks may rise and then fall, as where one candidate of each
        race must win. The fall is movement too, so it is added to the rise.
        """
        travelled = 2 * self.cluster_peak - self.cluster_end
        ratio = np.divide(travelled, self.squares, np.ones_like(travelled), where=self.squares > 0)
        return np.asarray(np.maximum(ratio, 1))


def walks_of(
    batch: Batch, clusters: ArrayLike = None, groups: Array | None = None, count: int = 1
) -> tuple[Walks, Forecasts]:
    """Sort a binary batch once, and walk each of `count` groups. Weights are rescaled."""
    by_row = not (batch.weights is None and clusters is None and groups is None)
    forecasts = forecasts_of(batch, ordered=by_row)
    probs = np.ascontiguousarray(forecasts.probs)
    if (rows := forecasts.rows) is None:
        positives = forecasts.positives.astype(FLOAT64, copy=False)
        counts = positives + forecasts.negatives
        table = _core.cumulative_walks(probs, positives, counts, None, None, None, 1, None, 0)
    else:
        # Fourth powers of the weights must neither overflow nor vanish.
        weights = None if rows.weights is None else rows.weights / rows.weights.max(initial=0)
        groups = None if groups is None else groups.take(rows.order).astype(np.int32, copy=False)
        codes, bound = (
            (None, 0) if clusters is None else _ranked_clusters(clusters, batch, rows.order, groups)
        )
        table = _core.cumulative_walks(
            probs, rows.outcomes, None, rows.starts, weights, groups, count, codes, bound
        )
    return Walks(*table.reshape(count, -1).T[: len(Walks._fields)]), forecasts


def block_shares(forecasts: Forecasts) -> Array:
    """Each block of ties' share of the variance, from the lowest forecast up."""
    rows = forecasts.rows
    if rows is None or rows.weights is None:
        squares = forecasts.positives + forecasts.negatives
    else:
        squares = np.add.reduceat((rows.weights / rows.weights.max()) ** 2, rows.starts[:-1])
    variances = (squares * forecasts.probs * (1 - forecasts.probs))[::-1]
    return np.asarray(variances[variances > 0] / variances.sum())


def _ranked_clusters(
    clusters: ArrayLike, batch: Batch, order: Array, groups: Array | None
) -> tuple[Array, int]:
    """Codes of the ranked rows' clusters, split between groups, and a bound on them."""
    present = np.zeros(batch.shape, bool)
    present.reshape(-1)[order] = True
    codes, bound = as_clusters(clusters, batch.shape, present)
    codes = codes.take(order)
    if groups is None:
        return codes.astype(np.int32, copy=False), bound
    codes, first = _core.number_values(groups.astype(np.int64) * bound + codes)
    return codes, len(first)
