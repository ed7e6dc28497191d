"""Values of x, kept in the kind of container that the user gave."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from poprisk._inputs.containers import as_array
from poprisk._inputs.groups import named_columns
from poprisk._inputs.libraries import LIBRARY
from poprisk._inputs.precision import widened
from poprisk._types import Array, ArrayLike

_KEPT = ("pandas", "polars", "pyarrow", "torch")


def as_rows(x: ArrayLike) -> Any:
    """A column or table whose rows `take` can pick. Lists and the like become NumPy arrays."""
    if isinstance(x, Mapping):
        return {name: as_rows(column) for name, column in x.items()}
    rows = x if LIBRARY[type(x)] in _KEPT and hasattr(x, "__len__") else widened(as_array(x, "x"))
    if getattr(rows, "ndim", 1) not in (1, 2):
        raise ValueError(f"x has shape {tuple(rows.shape)}; give one column or a table")
    return rows


def columns_of(rows: Any) -> dict[Any, Any]:
    """The columns by name, or by position if they have no names. A lone column has the key None."""
    if (named := named_columns(rows)) is not None:
        return named
    if getattr(rows, "ndim", 1) == 2:
        return dict(enumerate(widened(as_array(rows, "x")).T))
    return {None: rows}


def count_of(rows: Any) -> int:
    return len(next(iter(rows.values())) if isinstance(rows, dict) else rows)


def take(rows: Any, positions: Array) -> Any:
    """A copy of some rows."""
    if isinstance(rows, dict):
        return {name: take(column, positions) for name, column in rows.items()}
    library = LIBRARY[type(rows)]
    if library not in ("pandas", "pyarrow"):
        return rows[positions]
    taken = rows.take(positions)
    return taken.reset_index(drop=True) if hasattr(taken, "reset_index") else taken


def row_text(rows: Any, position: int) -> str:
    """How messages name one value of x."""
    row = {
        name: widened(as_array(column, "x")).tolist()[0]
        for name, column in columns_of(take(rows, np.array([position]))).items()
    }
    if None in row:
        return f"x = {row[None]!r}"
    return f"x = {list(row.values()) if named_columns(rows) is None else row!r}"
