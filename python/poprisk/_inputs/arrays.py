"""Any array-like as a NumPy array, without a copy where its owner allows."""

import math
import numbers
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs.libraries import LIBRARY
from poprisk._types import Array, ArrayLike

# NumPy has no bfloat16. A one-field record keeps the tag through slicing and broadcasting.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
_SMALL_TABLE = 1000
EXACT_IN_FLOAT64 = 2**53
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
_PLAIN = [np.dtype(code) for code in "?bBhHiIlLqQefd"]
KERNEL_DTYPES = frozenset([*_PLAIN, *(dtype.newbyteorder() for dtype in _PLAIN), BFLOAT16])


def as_array(source: ArrayLike, name: str) -> Array:
    """An array of any dtype. Masked entries become missing ones."""
    return _READERS[LIBRARY[type(source)]](source, name)


def _from_anything(source: Any, name: str) -> Array:
    if type(source) is list and (plain := _core.plain_list(source)) is not None:
        return plain
    try:
        array = np.asarray(source)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    except RuntimeError as error:  # from tensors inside a list
        raise TypeError(f"{name} cannot be read, so stack it into one array: {error}") from None
    if array.dtype.kind in "US" and isinstance(source, (list, tuple)):
        # NumPy would spell a NaN or a number among strings as a string.
        return np.array(source, dtype=object)
    return (
        array.view(BFLOAT16)
        if array.dtype.kind == "V" and array.dtype.name == "bfloat16"
        else array
    )


def _from_torch(source: Any, name: str) -> Any:
    torch = sys.modules["torch"]
    if not isinstance(source, torch.Tensor):
        return _from_anything(source, name)
    if source.dtype is torch.bfloat16:
        return source.view(torch.int16).numpy(force=True).view(BFLOAT16)
    return (
        source.numpy() if source.is_cpu and not source.requires_grad else source.numpy(force=True)
    )


def _from_masked(source: Any, name: str) -> Any:
    if not np.ma.is_masked(source):
        return _from_anything(source, name)
    missing: Any = math.nan if source.dtype.kind in "biuf" else None
    array = np.where(source.mask, missing, source.data)
    return _keeping_integers(array, source.tolist) if source.dtype.kind in "iu" else array


def _from_pandas(source: Any, name: str) -> Any:
    # The one array behind a column or a table, in a tenth of the time of to_numpy.
    if getattr(source, "ndim", 0) == 1 or getattr(source, "_can_fast_transpose", False):
        block = getattr(source, "_values", None)
        if type(block) is np.ndarray:
            return block
    if not isinstance(source, sys.modules["pandas"].DataFrame):
        array = _from_table(source, name)
        integers = hasattr(source, "dtype") and source.dtype.kind in "iu"
        return _keeping_integers(array, source.tolist) if integers else array
    # Nullable columns would come as objects, which are slow and forget their precision.
    if source.size < _SMALL_TABLE:
        array = source.to_numpy()
        if array.dtype.kind != "O" and not _may_be_rounded(array):
            return array
    dtypes = set(source.dtypes)
    nullable = not all(isinstance(dtype, np.dtype) for dtype in dtypes)
    if not (nullable and all(dtype.kind in "biuf" for dtype in dtypes)):
        return source.to_numpy()
    common = np.result_type(*(getattr(dtype, "numpy_dtype", dtype.type) for dtype in dtypes))
    if common.kind == "f":
        return source.to_numpy(common, na_value=math.nan)
    if not source.isna().any(axis=None):
        return source.to_numpy(common)
    array = source.to_numpy(FLOAT64, na_value=math.nan)
    return _keeping_integers(array, lambda: source.to_numpy(object))


def _from_polars(source: Any, name: str) -> Array:
    array = _from_table(source, name)
    if array.dtype is not FLOAT64 or not array.size:
        return array
    if array.ndim == 1:
        return _keeping_integers(array, source.to_list) if source.dtype.is_integer() else array
    integers = hasattr(source, "rows") and source.to_series().dtype.is_integer()
    return _keeping_integers(array, source.rows) if integers else array


def _from_arrow(source: Any, name: str) -> Array:
    array = _from_anything(source, name)
    types = sys.modules["pyarrow"].types
    integers = hasattr(source, "null_count") and types.is_integer(source.type)
    return _keeping_integers(array, source.to_pylist) if integers else array


def _keeping_integers(array: Array, items: Callable[[], Any]) -> Array:
    """A null turns integers into floats, which would merge long identifiers."""
    return np.array(items(), object) if _may_be_rounded(array) else array


def _may_be_rounded(array: Array) -> bool:
    return array.dtype == FLOAT64 and bool((abs(array) >= EXACT_IN_FLOAT64).any())


def _from_table(source: Any, name: str) -> Array:
    array = source.to_numpy() if hasattr(source, "to_numpy") else source
    return array if type(array) is np.ndarray else _from_anything(array, name)


_READERS: dict[str | None, Callable[[Any, str], Array]] = {
    "torch": _from_torch,
    "pandas": _from_pandas,
    "polars": _from_polars,
    "pyarrow": _from_arrow,
    "numpy.ma": _from_masked,
    None: _from_anything,
}


def as_numbers(source: ArrayLike, name: str) -> Array:
    """An array that the kernels can read. Missing values become NaN."""
    if type(source) is np.ndarray and source.dtype in KERNEL_DTYPES:
        return source
    array = _READERS[LIBRARY[type(source)]](source, name)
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
    except (OverflowError, FloatingPointError):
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


def result_dtype(array: Array) -> np.dtype[Any]:
    """float32 for float32 and half input, else float64."""
    dtype = array.dtype
    return FLOAT32 if dtype is FLOAT32 or (dtype.kind in "fV" and dtype.itemsize <= 4) else FLOAT64


def widened(array: Array) -> Array:
    """The array, with bfloat16 as the float32 that NumPy can compute on."""
    if array.dtype != BFLOAT16:
        return array
    return np.asarray(array["bfloat16"].astype(np.uint32) << 16).view(FLOAT32)


def at_precision(values: ArrayLike, dtype: np.dtype[Any]) -> Array:
    """Thresholds or edges as float64, rounded to the precision of floating-point predictions."""
    exact = np.asarray(values, FLOAT64)
    if dtype == BFLOAT16:
        unit = np.ldexp(1.0, np.maximum(np.frexp(exact)[1], -125) - 8)
        with np.errstate(over="ignore"):
            return np.asarray(np.rint(exact / unit) * unit)
    if dtype.kind != "f" or dtype.itemsize == 8:
        return exact
    with np.errstate(over="ignore"):
        return exact.astype(dtype).astype(FLOAT64)
