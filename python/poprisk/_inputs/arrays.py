"""Any array-like as numbers, with its missing and odd entries told apart."""

import math
import numbers
from typing import Any

import numpy as np

from poprisk._inputs.containers import READERS
from poprisk._inputs.libraries import LIBRARY
from poprisk._inputs.precision import FLOAT64, KERNEL_DTYPES
from poprisk._inputs.wrappers import plain_array
from poprisk._types import Array, ArrayLike


def as_numbers(source: ArrayLike, name: str) -> Array:
    """An array that the kernels can read. Missing values become NaN."""
    if type(source) is np.ndarray and source.dtype in KERNEL_DTYPES:
        return source
    if (plain := plain_array(source)) is not None:
        return plain
    array = READERS[LIBRARY[type(source)]](source, name)
    if array.dtype in KERNEL_DTYPES:
        return array
    if array.dtype.kind == "f" or array.dtype.name.startswith("float8"):
        return _as_float64(array, name)
    if array.dtype.kind != "O":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}; convert it first")
    items = array.ravel().tolist()
    if array.ndim == 1 and items and isinstance(items[0], (list, np.ndarray)):
        return as_numbers(items, name)  # a column that holds one vector per row
    for position, item in enumerate(items):
        if is_missing(item):
            items[position] = math.nan
        elif not is_number(item):
            if array.ndim == 0:
                raise TypeError(f"{name} must be an array of numbers, not {type(item).__name__}")
            raise TypeError(
                f"{name} holds {item!r} at {row_text(position, array.shape)}; "
                "it must hold real numbers, so convert it first"
            )
    values = np.array(items)
    if values.dtype == FLOAT64 and (missing := np.isnan(values)).any() and any(map(_rounds, items)):
        raise ValueError(
            f"{name} is missing at {row_text(int(missing.argmax()), array.shape)}, among integers "
            "that float64 would round; fill or drop the missing ones"
        )

    return (values if values.dtype in KERNEL_DTYPES else _as_float64(values, name)).reshape(
        array.shape
    )


def _rounds(item: Any) -> bool:
    return isinstance(item, numbers.Integral) and int(item) != float(item)


def _as_float64(array: Array, name: str) -> Array:
    try:
        with np.errstate(over="raise"):
            return array.astype(FLOAT64)
    except OverflowError, FloatingPointError:
        raise ValueError(f"{name} holds a number too large for float64; rescale it") from None


def is_number(item: object) -> bool:
    return isinstance(item, (numbers.Number, np.bool_)) and not isinstance(
        item, (complex, np.complexfloating, np.timedelta64)
    )


def is_missing(item: Any) -> bool:
    """None, NaN, NaT or pandas' NA."""
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(item, (float, np.floating, np.datetime64, np.timedelta64)) and bool(
        item != item
    )


def row_text(row: int, shape: tuple[int, ...]) -> str:
    """How messages name a row, given its flat position."""
    return (
        f"row {tuple(map(int, np.unravel_index(row, shape)))}" if len(shape) > 1 else f"row {row}"
    )
