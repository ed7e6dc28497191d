"""Groups and clusters as integer codes."""

import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs.arrays import row_text
from poprisk._inputs.batch import per_row
from poprisk._inputs.factorize import Factors, factorize
from poprisk._types import Array, ArrayLike


class Groups(NamedTuple):
    """`keys[codes[i]]` is the group of row `i`. Every key occurs, sorted where possible.

    A missing value has the key None. With several columns, a key is a tuple.
    """

    codes: Array  # one per row, flat
    keys: list[Any]
    columns: tuple[Any, ...] | None  # their names, if the groups came as a table


def named_columns(table: Any) -> dict[Any, ArrayLike] | None:
    """The columns of a mapping, or of a pandas, polars or Arrow table; None for anything else."""
    if isinstance(table, Mapping):
        return dict(table)
    if hasattr(table, "column_names"):
        return {name: table[name] for name in table.column_names}
    for library in ("pandas", "polars"):
        if (module := sys.modules.get(library)) and isinstance(table, module.DataFrame):
            return {name: table[name] for name in table.columns}
    return None


def _factorized(source: ArrayLike, shape: tuple[int, ...], name: str) -> Factors:
    if isinstance(source, (str, bytes)) and math.prod(shape) > 1:
        raise TypeError(f"{name} is {source!r}; give a value per row, as in table[{source!r}]")
    codes, names = factorize(source, name)
    return Factors(per_row(codes, name, shape), names)


def as_groups(groups: ArrayLike, shape: tuple[int, ...], name: str = "groups") -> Groups:
    """Code one column of groups, or the intersections of several named ones."""
    table = named_columns(groups)
    if table is not None and not table:
        raise ValueError(f"{name} has no columns")
    columns = [
        _sorted_column(column, shape, name)
        for column in ([groups] if table is None else table.values())
    ]
    codes, keys = columns[0]
    if len(columns) > 1:
        keys = [(key,) for key in keys]
    for column in columns[1:]:
        width = len(column.names)
        codes, pairs = _in_order(factorize(codes.astype(np.int64) * width + column.codes, name))
        keys = [(*keys[pair // width], column.names[pair % width]) for pair in pairs]
    return Groups(codes, keys, None if table is None else tuple(table))


def as_clusters(
    clusters: ArrayLike, shape: tuple[int, ...], weights: Array | None = None
) -> tuple[Array, int]:
    """One code per row, flat, and a bound on the codes. Only rows of weight 0 may lack one."""
    if named_columns(clusters) is not None:
        groups = as_groups(clusters, shape, "clusters")
        return groups.codes, len(groups.keys)
    codes, names = _factorized(clusters, shape, "clusters")
    codes = flat_rows(codes, shape)
    if codes.min() < 0:
        missing = codes < 0 if weights is None else (codes < 0) & (flat_rows(weights, shape) != 0)
        if missing.any():
            raise ValueError(
                f"clusters is missing at {row_text(int(missing.argmax()), shape)}: "
                "give such a row a cluster of its own, or drop it"
            )
        codes = np.maximum(codes, 0)
    return codes, max(len(names), 1)


def flat_rows(array: Array, shape: tuple[int, ...]) -> Array:
    """One value per row from an array in the rows' shape or a prefix of it; a view if it can be."""
    if array.shape != shape:
        array = np.broadcast_to(
            array.reshape(array.shape + (1,) * (len(shape) - array.ndim)), shape
        )
    return array.reshape(-1)


def group_sums(codes: Array, count: int, *columns: Array, weights: Array | None = None) -> Array:
    """For each code, the weight of its rows and then the weighted sum of up to three columns.

    The codes and weights must be valid. Rows of weight 0 may hold anything.
    """
    totals, table = _core.group_sums(codes, count, columns, weights)
    assert totals[0] is None
    return table.reshape(count, -1)


def _sorted_column(source: ArrayLike, shape: tuple[int, ...], name: str) -> Factors:
    codes, names = _in_order(_factorized(source, shape, name))
    return Factors(flat_rows(codes, shape), names)


def _in_order(factors: Factors) -> Factors:
    """Recode so that only the names that occur remain, in order, with None for missing last."""
    codes, names = factors
    occurs = np.zeros(len(names) + 1, bool)
    occurs[codes] = True
    order = np.flatnonzero(occurs[:-1]).tolist()
    with suppress(TypeError):
        order = sorted(order, key=names.__getitem__)
    if occurs[-1]:
        order.append(len(names))
    recode = np.zeros(len(names) + 1, np.int32)
    recode[order] = np.arange(len(order))
    named = [*names, None]
    return Factors(np.asarray(recode.take(codes)), [named[code] for code in order])
