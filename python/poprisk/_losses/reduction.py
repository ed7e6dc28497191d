"""From a kernel's totals to what `reduction=` asks for."""

from __future__ import annotations

import math

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, Spread, explain
from poprisk._inputs.arrays import result_dtype
from poprisk._inputs.options import check_choice
from poprisk._types import Array, Reduced
from poprisk._undefined import undefined


def row_losses(batch: Batch, reduction: str) -> Array | None:
    """Where a kernel writes each row's loss, if those are wanted."""
    if reduction == "mean" or reduction == "sum":
        return None
    check_choice(reduction, "reduction", ("mean", "sum", "none"))
    return np.empty(batch.shape, result_dtype(batch.values))


def reduced(
    batch: Batch,
    totals: _core.Totals,
    losses: Array | None,
    reduction: str,
    spread: Spread | None = None,
) -> Reduced:
    """Raise for a bad row, or return the mean, the sum or the rows' losses."""
    if totals[0] is not None:
        raise explain(batch, totals[0], spread)
    if losses is not None:
        return losses
    if reduction == "sum":
        return totals[3]
    return (
        totals[3] / totals[1]
        if totals[1]
        else undefined("the mean", "every row is ignored or has weight 0")
    )


def gradient_scale(batch: Batch, reduction: str, class_weights: Array | None = None) -> float:
    """What a fused kernel multiplies weighted gradients by: for a mean, 1 over the divisor."""
    if reduction != "mean":
        return 1.0
    if batch.weights is None and batch.ignore is None and class_weights is None:
        return 1 / math.prod(batch.shape)
    # Bad rows are left for the main pass, which finds the first of them.
    weight = _core.total_weight(batch, class_weights)[1]
    return 1 / weight if weight else 0.0
