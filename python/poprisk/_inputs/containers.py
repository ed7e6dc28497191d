"""Any array-like as a NumPy array, without a copy where its owner allows."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs.libraries import LIBRARY
from poprisk._inputs.precision import BFLOAT16, EXACT_IN_FLOAT64, FLOAT64
from poprisk._inputs.wrappers import WRAPPERS, tensor_array
from poprisk._types import Array, ArrayLike

_SMALL_TABLE = 1000


def as_array(source: ArrayLike, name: str) -> Array:
    """An array of any dtype. Masked entries become missing ones."""
    return READERS[LIBRARY[type(source)]](source, name)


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
    is_tensor = isinstance(source, sys.modules["torch"].Tensor)
    return tensor_array(source) if is_tensor else _from_anything(source, name)


def _from_masked(source: Any, name: str) -> Any:
    if not np.ma.is_masked(source):
        return _from_anything(source, name)
    missing: Any = math.nan if source.dtype.kind in "biuf" else None
    array = np.where(source.mask, missing, source.data)
    return _keeping_integers(array, source.tolist) if source.dtype.kind in "iu" else array


def _from_pandas(source: Any, name: str) -> Any:
    if type(plain := WRAPPERS[type(source)].array_of(source)) is np.ndarray:
        return plain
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
    # The first column's type is far quicker to get than all.
    if (
        hasattr(source, "rows")
        and source.to_series().dtype.is_integer()
        and all(dtype.is_integer() for dtype in source.dtypes)
    ):
        return _keeping_integers(array, source.rows)
    return array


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


READERS: dict[str | None, Callable[[Any, str], Array]] = {
    "torch": _from_torch,
    "pandas": _from_pandas,
    "polars": _from_polars,
    "pyarrow": _from_arrow,
    "numpy.ma": _from_masked,
    None: _from_anything,
}
