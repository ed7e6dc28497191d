"""From a kernel's totals to what `reduction=` asks for."""

import math
import sys
from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, Spread, explain
from poprisk._inputs.options import check_choice
from poprisk._inputs.precision import FLOAT64, result_dtype
from poprisk._inputs.weights import GREATEST_TOTAL, LEAST_TOTAL, is_extreme, moderated
from poprisk._types import Array, Reduced
from poprisk._undefined import undefined

_REDUCTIONS = ("mean", "sum", "none")
_MEAN = sys.intern("mean")  # the very object that is the default, which is quickest to tell


def row_losses(batch: Batch, reduction: str) -> Array | None:
    """Where a kernel writes each row's loss, if those are wanted."""
    if type(reduction) is not str or reduction not in _REDUCTIONS:
        check_choice(reduction, "reduction", _REDUCTIONS)
    if reduction != "none":
        return None
    return np.empty(
        batch.shape, FLOAT64 if batch.kind == "predicted" else result_dtype(batch.values)
    )


def scored(
    kernel: Callable[..., _core.Totals],
    batch: Batch,
    reduction: str,
    arguments: tuple[Any, ...] = (),
    spread: Spread | None = None,
) -> Reduced:
    """Reduce `kernel(batch, losses, *arguments)`, run again if its totals show lost digits."""
    losses = None if reduction is _MEAN else row_losses(batch, reduction)
    totals = kernel(batch, losses, *arguments)
    if (
        not (totals[0] or totals[2])
        and LEAST_TOTAL < totals[1] < GREATEST_TOTAL
        and totals[3] < inf
    ):
        return (
            totals[3] / totals[1]
            if reduction == "mean"
            else reduced(batch, totals, losses, reduction)
        )
    if batch.weights is not None and reduction == "mean" and is_extreme(totals[1]):
        batch = moderated(batch)[0]
        totals = kernel(batch, losses, *arguments)
    if overflowed(batch, totals) or (
        totals[2] and loses_outcomes(batch, cancels=kernel is _core.brier)
    ):
        totals = kernel(batch._replace(wide=True), losses, *arguments)
    return reduced(batch, totals, losses, reduction, spread)


def overflowed(batch: Batch, totals: _core.Totals) -> bool:
    """Whether a regression failed, maybe since a square or a floor does not fit float32."""
    return batch.kind == "mean" and bool(totals[0] or not math.isfinite(totals[3] + totals[4]))


def loses_outcomes(batch: Batch, *, cancels: bool = False) -> bool:
    """Whether float32 is too coarse for fractional outcomes: in `1 - y`, or if `p - y` cancels."""
    assert batch.truth is not None
    return batch.values.itemsize < 8 and (cancels or batch.truth.itemsize == 8)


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


def gradient_scale(
    batch: Batch, reduction: str, class_weights: Array | None = None
) -> tuple[Batch, float]:
    """The batch for a fused kernel, and its factor for gradients: for a mean, 1 / divisor."""
    if reduction != "mean":
        return batch, 1.0
    if batch.weights is None and batch.ignore is None and class_weights is None:
        return batch, 1 / math.prod(batch.shape)
    # Bad rows are left for the main pass, which finds the first of them.
    weight = _total_weight(batch, class_weights)
    if is_extreme(weight):
        batch = moderated(batch)[0]
        weight = _total_weight(batch, class_weights)
    return batch, 1 / weight if weight else 0.0


def _total_weight(batch: Batch, class_weights: Array | None) -> float:
    if batch.kind == "mean":  # only the weights count, so any binary truth will do
        batch = batch._replace(truth=np.zeros((), bool))
    return _core.total_weight(batch, class_weights)[1]
