"""Losses of real-valued predictions."""

from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import Spread, gaussian_batch, regression_batch
from poprisk._inputs.options import positive_number, real_number
from poprisk._inputs.precision import FLOAT64, result_dtype
from poprisk._losses.reduction import gradient_scale, overflowed, reduced, row_losses, scored
from poprisk._types import Array, ArrayLike, Reduced, Reduction


def squared_error(
    y: ArrayLike, *, mean: ArrayLike, weights: ArrayLike = None, reduction: Reduction = "mean"
) -> Reduced:
    """`(y - mean)^2`, element by element.

    >>> pr.squared_error([1.0, 3.0], mean=[1.0, 1.0])
    2.0
    """
    batch = regression_batch(y, mean, weights)
    return scored(_core.squared_error, batch, reduction, (None, 0, 0.0))


def gaussian_nll(
    y: ArrayLike,
    *,
    mean: ArrayLike,
    var: ArrayLike = None,
    std: ArrayLike = None,
    log_var: ArrayLike = None,
    min_var: float | None = None,
    weights: ArrayLike = None,
    reduction: Reduction = "mean",
) -> Reduced:
    """`(log(2 pi var) + (y - mean)^2 / var) / 2`, element by element.

    The spread broadcasts against the means as in NumPy. It has no floor unless `min_var` sets one.

    >>> round(pr.gaussian_nll([0.0, 2.0], mean=[0.0, 0.0], var=1.0), 4)
    1.9189
    """
    batch, spread = gaussian_batch(y, mean, var, std, log_var, weights)
    return scored(
        _core.gaussian_nll, batch, reduction, (spread.values, spread.code, _floor(min_var)), spread
    )


def crps(
    y: ArrayLike,
    *,
    mean: ArrayLike,
    var: ArrayLike = None,
    std: ArrayLike = None,
    log_var: ArrayLike = None,
    min_var: float | None = None,
    weights: ArrayLike = None,
    reduction: Reduction = "mean",
) -> Reduced:
    """The continuous ranked probability score of a Gaussian forecast, in the units of `y`.

    It is `E|X - y| - E|X - X'| / 2` for independent draws X and X' from the forecast. The arguments
    are those of `gaussian_nll`.

    >>> round(pr.crps([0.0], mean=[0.0], std=1.0), 4)
    0.2337
    """
    batch, spread = gaussian_batch(y, mean, var, std, log_var, weights)
    return scored(
        _core.crps, batch, reduction, (spread.values, spread.code, _floor(min_var)), spread
    )


def gaussian_nll_grad(
    y: ArrayLike,
    *,
    mean: ArrayLike,
    var: ArrayLike = None,
    std: ArrayLike = None,
    log_var: ArrayLike = None,
    min_var: float | None = None,
    weights: ArrayLike = None,
    reduction: Reduction = "mean",
) -> tuple[Reduced, Any, Any]:
    """`gaussian_nll` and its gradients in the mean and in the spread, from one pass.

    Each gradient has the shape that its argument was given in, and is a float for one number.
    A spread that `min_var` has raised gets 0.

    >>> pr.gaussian_nll_grad([2.0], mean=[0.0], log_var=0.0)[1:]
    (array([-2.]), -1.5)
    """
    batch, spread = gaussian_batch(y, mean, var, std, log_var, weights)
    losses = row_losses(batch, reduction)
    dtype = result_dtype(batch.values)
    mean_shape = np.shape(mean)
    # A gradient that is summed over rows is kept in float64 until then.
    d_mean = np.empty(batch.shape, dtype if mean_shape else FLOAT64)
    d_spread = None
    if spread.given_shape:
        d_spread = np.empty(
            batch.shape,
            result_dtype(spread.values) if spread.values.shape == batch.shape else FLOAT64,
        )
    batch, scale = gradient_scale(batch, reduction)
    arguments = spread.values, spread.code, _floor(min_var), d_mean, d_spread, scale
    totals = _core.gaussian_nll_grad(batch, losses, *arguments, False, True)
    if overflowed(batch, totals):
        totals = _core.gaussian_nll_grad(batch._replace(wide=True), losses, *arguments, False, True)
    loss = reduced(batch, totals, losses, reduction, spread)
    return (
        loss,
        d_mean.reshape(mean_shape) if mean_shape else float(_sum(d_mean, None, FLOAT64)),
        totals[4] * scale if d_spread is None else _summed_to(d_spread, spread),
    )


def _floor(min_var: float | None) -> float:
    return (
        0.0
        if min_var is None or real_number(min_var, "min_var") == 0
        else positive_number(min_var, "min_var")
    )


def _sum(gradient: Array, axes: tuple[int, ...] | None, dtype: np.dtype[Any]) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):  # as silent as a kernel's sum
        return np.asarray(gradient.sum(axes), dtype)


def _summed_to(gradient: Array, spread: Spread) -> Array:
    """Sum a gradient over the axes along which the spread was broadcast."""
    if gradient.shape != spread.values.shape:
        axes = tuple(axis for axis, extent in enumerate(spread.values.shape) if extent == 1)
        gradient = _sum(gradient, axes, result_dtype(spread.values))
    return gradient.reshape(spread.given_shape)
