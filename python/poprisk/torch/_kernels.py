"""Each loss as a call of a kernel under PyTorch's rules, and as PyTorch's own call."""

import math
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from poprisk import _core
from poprisk._inputs.batch import batch_of
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._types import Array
from poprisk.torch._autograd import Evaluation, Loss
from poprisk.torch._tensors import broadcast, to_array

_new = tuple.__new__  # cheaper than calling a named tuple's class, which small calls notice
_VAR = 0  # the kernels' code for a spread that is a variance


def _cross_entropy(
    dtype: np.dtype[Any],
    scale: float | None,
    input: Tensor,
    target: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
    smoothing: float,
) -> Evaluation:
    logits, truth = to_array(input), to_array(target)
    axis = min(logits.ndim - 1, 1)
    soft = truth.ndim == logits.ndim
    batch = batch_of(truth, logits, "logits", None, axis, None if soft else ignore_index)
    shape = batch.shape
    by_class = None if weight is None else widened(to_array(weight)).astype(FLOAT64)
    losses = np.empty(shape, dtype) if reduction == "none" else None
    # Under class indices a mean divides by their class weights; under probabilities, by the rows.
    weighed = reduction == "mean" and not soft
    divisor: float = math.prod(shape) if reduction == "mean" else 1
    gradient = None
    if scale is not None:
        gradient = _like(logits)
        if weighed:
            divisor = _core.total_weight(batch, by_class)[1]
    totals = _core.cross_entropy_grad(
        batch,
        losses,
        by_class,
        smoothing,
        gradient,
        None,
        scale / divisor if scale and divisor else 0.0,
    )
    return _evaluation(totals, totals[1] if weighed else divisor, losses, gradient)


def _binary_cross_entropy(
    dtype: np.dtype[Any],
    scale: float | None,
    input: Tensor,
    target: Tensor,
    weight: Tensor | None,
    pos_weight: Tensor | None,
    reduction: str,
) -> Evaluation:
    logits = to_array(input)
    shape = logits.shape
    losses = np.empty(shape, dtype) if reduction == "none" else None
    divisor = logits.size if reduction == "mean" else 1
    gradient = None if scale is None else _like(logits)
    totals = _core.outcome_cross_entropy(
        batch_of(to_array(target), logits, "logits", broadcast(weight, shape)),
        losses,
        broadcast(pos_weight, shape),
        gradient,
        (scale or 0) / divisor,
    )
    return _evaluation(totals, divisor, losses, gradient)


def _gaussian_nll(
    dtype: np.dtype[Any],
    scale: float | None,
    input: Tensor,
    var: Tensor,
    target: Tensor,
    full: bool,
    eps: float,
    reduction: str,
) -> Evaluation:
    mean = to_array(input)
    losses = np.empty(mean.shape, dtype) if reduction == "none" else None
    divisor = mean.size if reduction == "mean" else 1
    d_mean = None if scale is None else _like(mean)
    d_var = _like(mean) if scale is not None and var.requires_grad else None
    totals = _core.gaussian_nll_grad(
        batch_of(to_array(target), mean, "mean"),
        losses,
        to_array(var),
        _VAR,
        eps,
        d_mean,
        d_var,
        (scale or 0) / divisor,
        True,
        bool(full),
    )
    return _evaluation(totals, divisor, losses, d_mean, d_var)


def _like(array: Array) -> Array:
    """Room for a gradient, in its tensor's layout. NumPy asks for huge pages; PyTorch does not."""
    return np.empty_like(array, order="C" if 0 in array.strides else "K")


def _evaluation(
    totals: _core.Totals, divisor: float, losses: Array | None, *gradients: Array | None
) -> Evaluation:
    value = totals[3] / divisor if divisor and totals[0] is None else math.nan
    return _new(Evaluation, (value, losses, gradients))


CROSS_ENTROPY = Loss(
    _cross_entropy,
    lambda input, target, weight, ignore_index, reduction, smoothing: functional.cross_entropy(
        input, target, weight, None, ignore_index, None, reduction, smoothing
    ),
    class_axis=True,
)
BINARY_CROSS_ENTROPY = Loss(
    _binary_cross_entropy,
    lambda input, target, weight, pos_weight, reduction: (
        functional.binary_cross_entropy_with_logits(
            input, target, weight, None, None, reduction, pos_weight
        )
    ),
)
GAUSSIAN_NLL = Loss(
    _gaussian_nll,
    lambda input, var, target, *options: functional.gaussian_nll_loss(
        input, target, var.expand_as(input) if not var.ndim else var, *options
    ),
)
