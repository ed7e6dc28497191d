"""Softmax and its kin."""

from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.options import axis_index, real_number
from poprisk._inputs.outputs import output_like
from poprisk._inputs.precision import result_dtype
from poprisk._inputs.tables import as_matrix
from poprisk._types import Array, ArrayLike


def softmax(
    x: ArrayLike, *, axis: int = -1, temperature: float = 1.0, out: Array | None = None
) -> Array:
    """`exp(x / T)`, scaled to sum to 1 along `axis`.

    A `-inf` entry gets 0. A row that holds NaN or `+inf`, or is all `-inf`, becomes NaN.
    `out` may be `x` itself.

    >>> pr.softmax([0.0, 0.0, -np.inf])
    array([0.5, 0.5, 0. ])
    """
    values, index = _rows(x, axis, out)
    result = output_like(values, out)
    _core.softmax(values, index, _temperature(temperature), result)
    return result


def log_softmax(
    x: ArrayLike, *, axis: int = -1, temperature: float = 1.0, out: Array | None = None
) -> Array:
    """The logarithm of `softmax`, accurate also where that rounds to 0 or 1.

    >>> pr.log_softmax([0.0, -1000.0, -50.0])
    array([-1.92874985e-22, -1.00000000e+03, -5.00000000e+01])
    """
    values, index = _rows(x, axis, out)
    result = output_like(values, out)
    _core.log_softmax(values, index, _temperature(temperature), result)
    return result


def logsumexp(
    x: ArrayLike, *, axis: int = -1, temperature: float = 1.0, out: Array | None = None
) -> Any:
    """`log(sum(exp(x / T)))` along `axis`: an array, or a float for 1-D `x`.

    >>> round(pr.logsumexp([1000.0, 1000.0]), 4)
    1000.6931
    """
    values, index = _rows(x, axis, out)
    shape = values.shape[:index] + values.shape[index + 1 :]
    if out is None:
        result = np.empty(shape, result_dtype(values))
    else:
        result = output_like(np.empty(shape, result_dtype(values)), out, values)
    _core.logsumexp(values, index, _temperature(temperature), result)
    return result if shape or out is not None else float(result)


def sigmoid(x: ArrayLike, *, temperature: float = 1.0, out: Array | None = None) -> Any:
    """`1 / (1 + exp(-x / T))`, element by element: an array, or a float for one number.

    >>> pr.sigmoid([-np.inf, 0.0, np.inf])
    array([0. , 0.5, 1. ])
    """
    values = as_numbers(x, "x")
    result = output_like(values, out)
    if values.ndim > 1 and values.flags.f_contiguous:
        _core.sigmoid(values.T, _temperature(temperature), result.T)
    else:
        _core.sigmoid(values, _temperature(temperature), result)
    return result if result.ndim or out is not None else float(result)


def _rows(x: ArrayLike, axis: int, out: Array | None) -> tuple[Array, int]:
    # Only arrays can be checked for overlap with `out`.
    values = as_matrix(x, "x", axis, out is None)
    if not values.ndim:
        raise ValueError("x is one number; give a row of them")
    index = axis_index(axis, values.ndim)
    if not values.shape[index]:
        raise ValueError(f"x has shape {values.shape}, with no classes along axis {axis}")
    return values, index


def _temperature(temperature: float) -> float:
    # Within these limits its reciprocal is a normal float32.
    return real_number(temperature, "temperature", 1e-30, 1e30)
