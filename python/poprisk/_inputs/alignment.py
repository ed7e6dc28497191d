"""Everything pairs by position, so pandas labels that say otherwise are refused."""

import sys
from typing import Any

from poprisk._inputs.libraries import LIBRARY
from poprisk._types import ArrayLike


def check_indexes(**sources: ArrayLike) -> None:
    """Raise if pandas arguments have different indexes, or the same columns in another order."""
    first = table = None
    given = [*sources.items()]
    for name, source in given:
        if LIBRARY[type(source)] != "pandas":
            if isinstance(source, dict):  # of named columns, which join the queue
                given += [(f"{name}[{key!r}]", column) for key, column in source.items()]
            continue
        if (index := getattr(source, "index", None)) is None:
            continue
        is_table = source.ndim == 2
        if is_table and table is None:
            table = name, source.columns
        elif is_table and table and not source.columns.equals(table[1]):
            _check_order(
                source.columns.tolist(), f"the columns of {name}", table[0], table[1].tolist()
            )
        if first is None:
            first = name, index
        elif not index.equals(first[1]) and len(index) == len(first[1]):
            raise ValueError(
                f"{first[0]} and {name} have different pandas indexes, and rows pair by position; "
                "align them with .reindex(), or pass .to_numpy() if the order is right"
            )


def check_rows(
    y: ArrayLike, argument: str, other: ArrayLike, kind: str, weights: ArrayLike
) -> None:
    """`check_indexes` for the usual three, of which two must be pandas' for anything to differ."""
    libraries = LIBRARY[type(y)], LIBRARY[type(other)], LIBRARY[type(weights)]
    if libraries.count("pandas") > 1:
        check_indexes(**{argument: y, kind: other, "weights": weights})


def check_columns(source: ArrayLike, name: str, classes: list[Any]) -> None:
    """Raise if a table's columns are named after the classes, but in another order."""
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        _check_order(source.columns.tolist(), f"the columns of {name}", "classes", classes)


def check_per_class(source: ArrayLike, name: str, classes: list[Any] | None) -> None:
    """Raise for one value per class whose index is out of order, as `value_counts()` leaves it."""
    if not (pandas := sys.modules.get("pandas")) or not isinstance(source, pandas.Series):
        return
    index = source.index.tolist()
    if classes is not None and set(index) == set(classes):
        _check_order(index, f"the entries of {name}", "classes", classes)
    elif not source.index.is_monotonic_increasing:
        raise ValueError(
            f"{name} has a pandas index that is not sorted, and classes pair by position; "
            "use .sort_index(), or pass .to_numpy() if the order is right"
        )


def _check_order(labels: list[Any], what: str, other: str, expected: list[Any]) -> None:
    if labels != expected and set(labels) == set(expected):
        raise ValueError(
            f"{what} are those of {other} in another order, and they pair by position; "
            "align them with .reindex(), or pass .to_numpy() if the order is right"
        )
