"""Pairing real outcomes with a mean and a spread."""

from typing import Any, NamedTuple

import numpy as np

from poprisk._core import one_of, plain_batch
from poprisk._inputs.alignment import check_indexes, check_rows
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.batch import Batch, as_weights, batch_of, no_rows
from poprisk._inputs.libraries import LIBRARY
from poprisk._inputs.precision import FLOAT32, FLOAT64
from poprisk._types import Array, ArrayLike

_SPREAD_CODES = {"var": 0, "std": 1, "log_var": 2}


class Spread(NamedTuple):
    """A Gaussian's `var`, `std` or `log_var`."""

    values: Array  # has the rows' number of axes, or none
    code: int  # of its kind, for the kernels
    kind: str
    given_shape: tuple[int, ...]


def regression_batch(y: ArrayLike, mean: ArrayLike, weights: ArrayLike = None) -> Batch:
    """Outcomes against means, element by element. Either may be one number."""
    if batch := plain_batch(y, "mean", mean, weights, None):
        return batch
    if mean is None:
        raise TypeError("pass mean=")
    truth, values = as_numbers(y, "y"), as_numbers(mean, "mean")
    check_rows(y, "y", mean, "mean", weights)
    if truth.shape != values.shape:
        if truth.shape == (*values.shape, 1) and values.ndim:
            truth = truth[..., 0]
        elif values.shape == (*truth.shape, 1) and truth.ndim:
            values = values[..., 0]
        elif truth.ndim == 0:
            truth = _narrowed(truth)
        elif values.ndim == 0:
            values = np.broadcast_to(
                _narrowed(values) if truth.itemsize <= 4 and truth.dtype.kind in "fV" else values,
                truth.shape,
            )
        else:
            raise ValueError(
                f"y has shape {truth.shape} and mean has shape {values.shape}; "
                "give one mean per outcome, or a single number"
            )
    if not values.size:
        raise no_rows(values, "mean")
    return batch_of(truth, values, "mean", as_weights(weights, values.shape))


def gaussian_batch(
    y: ArrayLike,
    mean: ArrayLike,
    var: ArrayLike,
    std: ArrayLike,
    log_var: ArrayLike,
    weights: ArrayLike = None,
) -> tuple[Batch, Spread]:
    """The same with a spread, which broadcasts against the means as in NumPy."""
    batch = regression_batch(y, mean, weights)
    kind, source = one_of(var=var, std=std, log_var=log_var)
    values = as_numbers(source, kind)
    given, shape = values.shape, batch.shape
    if not given:
        # One number for all rows need not make a float32 problem a float64 one.
        size = abs(values.item()) if values.dtype.kind != "V" else 0
        if (
            1e-15 < size < 1e15
            and batch.values.itemsize <= 4
            and batch.values.dtype.kind in "fV"
            and (kind != "log_var" or size < 16)
        ):
            values = values.astype(FLOAT32)
        else:
            values = _narrowed(values)
    elif (
        values is not source
        and LIBRARY[type(source)] == "pandas"
        and not _is_indexed_as(source, mean)
    ):
        check_indexes(y=y, mean=mean, weights=weights, **{kind: source})
    if given and given != shape:
        if given == (*shape, 1):
            values = values[..., 0]
        else:
            padded = (1,) * (len(shape) - len(given)) + given
            if len(padded) > len(shape) or any(
                a not in (1, b) for a, b in zip(padded, shape, strict=True)
            ):
                if shape != (*given, 1):
                    raise ValueError(
                        f"{kind} has shape {given}, which does not broadcast to {shape}; "
                        f"for one value per row, pass {kind}[:, None]"
                    )
                padded = shape
            values = values.reshape(padded)
    return batch, tuple.__new__(Spread, (values, _SPREAD_CODES[kind], kind, given))


def _is_indexed_as(spread: Any, mean: Any) -> bool:
    """Whether both are columns with one index, which has been checked against the others."""
    alike = type(spread) is type(mean) and spread.ndim == 1 and hasattr(spread, "index")
    return alike and spread.index.equals(mean.index)


def _narrowed(number: Array) -> Array:
    """One number as float32, where that loses nothing."""
    if number.dtype.kind == "V" or not abs(number.item()) < 1e38:
        return number
    narrow = number.astype(FLOAT32)
    return narrow if narrow.astype(FLOAT64) == number else number
