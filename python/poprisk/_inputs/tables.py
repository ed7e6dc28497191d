"""Data frames whose columns lie apart, as matrices that the losses read without a copy."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.libraries import LIBRARY
from poprisk._inputs.precision import KERNEL_DTYPES
from poprisk._inputs.wrappers import polars_view
from poprisk._types import Array, ArrayLike

# Many short columns are quicker to copy than to take one by one.
_FEW_COLUMNS, _LONG_COLUMN, _SMALL_COPY = 32, 4096, 2**21


class Table(tuple[Array, ...]):
    """The columns of a matrix. It has an array's description, but none of its operations."""

    __slots__ = ()
    ndim = 2

    @property
    def shape(self) -> tuple[int, int]:
        return len(self[0]), len(self)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self[0].dtype

    @property
    def itemsize(self) -> int:
        return self[0].itemsize


def as_matrix(source: ArrayLike, name: str, axis: int, tables: bool) -> Array:
    """`as_numbers`, but with `tables` a frame with its classes in the columns may be a `Table`."""
    table = table_of(source, axis) if tables and type(source) is not np.ndarray else None
    return as_numbers(source, name) if table is None else table


def table_of(source: ArrayLike, axis: int) -> Any:
    """The `Table` of a frame that is not one array, if its columns are plain and alike."""
    if type(source) is Table:
        return source
    library = LIBRARY[type(source)]
    if library is None or type(source).__name__ not in ("DataFrame", "Table"):
        return None
    rows, width = source.shape
    if (
        type(axis) is not int
        or axis not in (-1, 1)
        or (width > _FEW_COLUMNS and rows < _LONG_COLUMN and rows * width < _SMALL_COPY)
    ):
        return None
    table = Table(_columns(source, library))
    return table if _core.is_table(table) and table.dtype in KERNEL_DTYPES else None


def _columns(frame: Any, library: str) -> Iterable[Any]:
    """Nothing, or None for a column, where that would take a copy."""
    if library == "pandas":
        apart = hasattr(frame, "_iter_column_arrays") and not frame._can_fast_transpose
        return frame._iter_column_arrays() if apart else ()
    if library == "pyarrow":
        return [
            c.to_numpy() if c.num_chunks == 1 and not c.null_count else None for c in frame.columns
        ]
    # The public columns cost a microsecond each.
    columns: list[Any] = getattr(getattr(frame, "_df", None), "get_columns", list)()
    return map(polars_view, columns) if columns and hasattr(columns[0], "to_numpy_view") else ()
