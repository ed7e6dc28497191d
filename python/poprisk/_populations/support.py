"""The distinct values of a column or table, and where others are found among them."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs.containers import as_array
from poprisk._inputs.factorize import dictionary_of, factorize
from poprisk._inputs.precision import widened
from poprisk._populations.containers import as_rows, columns_of, count_of
from poprisk._types import Array, ArrayLike

_ORDERED_KINDS = "biufMm"


def number_rows(rows: Any) -> tuple[Array, Array]:
    """A code for each row, and the first row with each code.

    Rows are compared byte by byte, so equal ones (0.0 and -0.0) may still have codes apart.
    """
    columns = [_bytes_of(column) for column in columns_of(rows).values()]
    if not columns:
        raise ValueError("x has no columns")
    if any(column.shape != (count_of(rows),) for column in columns):
        raise ValueError("the columns of x must be one-dimensional and equally long")
    codes, first = _core.number_values(columns[0])
    for column in columns[1:]:
        own, distinct = _core.number_values(column)
        codes, first = _core.number_values(codes.astype(np.int64) * len(distinct) + own)
    return codes, first


def _bytes_of(column: ArrayLike) -> Array:
    if (encoded := dictionary_of(column)) is not None:
        return np.ascontiguousarray(encoded.codes)
    values = widened(as_array(column, "x"))
    return (
        factorize(values, "x").codes if values.dtype.kind in "OT" else np.ascontiguousarray(values)
    )


def _position(known: Array, values: Array) -> Array:
    """Among ascending values; -1 for one that is not there."""
    found = np.searchsorted(known, values).clip(max=len(known) - 1)
    return np.where(known[found] == values, found, -1)


class Vocabulary:
    """The distinct values of one column, ascending if they can be."""

    def __init__(self, column: ArrayLike) -> None:
        values = widened(as_array(column, "x"))
        if values.dtype.kind in _ORDERED_KINDS:
            self.known, self.codes = np.unique(values, return_inverse=True)
            self.codes[values != values] = -1
            return
        names = factorize(values, "x").names
        with suppress(TypeError):
            names = sorted(names)
        self.known = np.fromiter(names, object)
        self.codes = self.find(values)

    def find(self, column: ArrayLike) -> Array:
        values = widened(as_array(column, "x"))
        kinds = {values.dtype.kind, self.known.dtype.kind}
        if kinds <= set("biuf") or kinds in ({"M"}, {"m"}):
            return _position(self.known, values)
        codes, names = factorize(values, "x")
        index = {name: code for code, name in enumerate(self.known)}
        return np.asarray(np.array([*(index.get(name, -1) for name in names), -1])[codes])


class Support(NamedTuple):
    """Distinct rows in ascending order. Each column refines the ranks of those before it."""

    vocabularies: dict[Any, Vocabulary]
    pairs: list[Array]

    def find(self, x: ArrayLike) -> Array:
        """The rank of each row; -1 for one that is not there."""
        columns = self._matched(columns_of(as_rows(x)))
        first, *others = zip(self.vocabularies.values(), columns, strict=True)
        ranks = first[0].find(first[1])
        for (vocabulary, column), pairs in zip(others, self.pairs, strict=True):
            codes = vocabulary.find(column)
            ranks = _position(pairs, np.where(codes < 0, -1, ranks * len(vocabulary.known) + codes))
        return ranks

    def _matched(self, columns: dict[Any, Any]) -> list[Any]:
        """By name if both sides have names, else by position."""
        names = list(self.vocabularies)
        if all(name in columns for name in names) and not _is_unnamed(names):
            return [columns[name] for name in names]
        if len(columns) != len(names) or not (_is_unnamed(names) or _is_unnamed(list(columns))):
            raise ValueError(f"x has the columns {list(columns)}, and the population {names}")
        return list(columns.values())


def _is_unnamed(names: list[Any]) -> bool:
    return names in ([None], list(range(len(names))))


def support_of(rows: Any) -> tuple[Support, Array]:
    """The support of a few rows, and their ranks in it: -1 for a row with a missing value."""
    vocabularies = {name: Vocabulary(column) for name, column in columns_of(rows).items()}
    first, *others = vocabularies.values()
    ranks, missing, all_pairs = first.codes, first.codes < 0, []
    for vocabulary in others:
        missing |= vocabulary.codes < 0
        pairs, ranks = np.unique(
            ranks * len(vocabulary.known) + vocabulary.codes, return_inverse=True
        )
        all_pairs.append(pairs)
    return Support(vocabularies, all_pairs), np.where(missing, -1, ranks)
