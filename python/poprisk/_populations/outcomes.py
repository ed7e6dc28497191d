"""The y and weights of a table, checked once and reduced to the rows that count."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.batch import no_rows, per_row
from poprisk._inputs.labels import Labels, as_classes, as_labels, holds_numbers, listing
from poprisk._inputs.options import one_label
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._populations.laws import Classes
from poprisk._populations.rates import with_positive_last
from poprisk._types import Array, ArrayLike, Label


class Rows(NamedTuple):
    """`kept` lists the positions of these rows among those given, unless it is all of them."""

    labels: Labels
    weights: Array | None
    kept: Array | None

    def given_row(self, row: Any) -> int:
        return int(row if self.kept is None else self.kept[row])


def present_rows(
    y: ArrayLike, weights: ArrayLike, ignore_index: Label | None, count: int | None = None
) -> Rows:
    """`count` is the number of rows that x has."""
    array, names, _ = as_labels(y, "y")
    ignore_index = one_label(ignore_index, "ignore_index")
    array = widened(array[:, 0] if array.shape[1:] == (1,) else array)
    if array.ndim != 1 or count not in (None, len(array)):
        rows = "" if count is None else f"; x has {count:,} rows"
        raise ValueError(f"y has shape {array.shape}, but must hold one value per row{rows}")
    if not len(array):
        raise no_rows(array, "y")
    present, sizes = None, None
    if ignore_index is not None and (names is None or ignore_index in names):
        present = array != (ignore_index if names is None else names.index(ignore_index))
    if weights is not None:
        sizes = per_row(widened(as_numbers(weights, "weights")), "weights", array.shape)
        sizes = np.broadcast_to(sizes.astype(FLOAT64), array.shape)
        if present is not None:
            sizes = np.where(present, sizes, 0)
        if not (sizes.min() >= 0 and sizes.max() < np.inf):
            row = ((sizes >= 0) & (sizes < np.inf)).argmin()
            raise ValueError(f"weights is {sizes[row]} at row {row}; it must be finite and >= 0")
        present = sizes > 0
    if present is None or present.all():
        return Rows(Labels(array, names, "y"), sizes, None)
    kept = np.flatnonzero(present)
    if not len(kept):
        raise ValueError("every row is ignored or has weight 0")
    labels = Labels(array[kept], names, "y")
    if names is not None and holds_numbers(labels) and labels.array.min() >= 0:
        # The labels that are not numbers may all have been in absent rows.
        labels = as_labels(np.fromiter(names, object)[labels.array], "y")
    return Rows(labels, None if sizes is None else sizes[kept], kept)


def real_values(rows: Rows) -> Array:
    """A copy of y."""
    if rows.labels.names is not None:
        raise TypeError(f"a real-valued y must hold numbers, not {listing(rows.labels.names)}")
    values = rows.labels.array.astype(FLOAT64)
    if not (finite := np.isfinite(values)).all():
        row = finite.argmin()
        raise ValueError(f"y is {values[row]} at row {rows.given_row(row)}; drop or fill that row")
    return values


def plain_binary(rows: Rows) -> tuple[Array, Classes] | None:
    """Which rows are positive, if y is bool, {0, 1} or {-1, 1}."""
    y, names, _ = rows.labels
    if names is not None:
        return None
    if y.dtype == bool:
        return y, Classes([False, True])
    if not np.isin(y[:64], (-1, 0, 1)).all():
        return None
    positive = y == 1
    others = len(y) - np.count_nonzero(positive)
    for negative in (0, -1):
        if np.count_nonzero(y == negative) == others:
            return positive, Classes([negative, 1])
    return None


def class_codes(
    rows: Rows, classes: ArrayLike, pos_label: Label | None, needs_positive: bool = True
) -> tuple[Array, Classes]:
    """The column of each row's class. Without `classes` they are those that occur, in order."""
    pos_label = one_label(pos_label, "pos_label")
    if classes is None and pos_label is None and (binary := plain_binary(rows)):
        return binary
    codes, names = rows.labels.factors()
    if codes.min() < 0:
        row = rows.given_row(codes.argmin())
        raise ValueError(f"y is missing at row {row}; drop that row, or give it weight 0")
    if classes is not None:
        labels = as_classes(classes)
    else:
        labels = [names[code] for code in np.flatnonzero(np.bincount(codes))]
        if pos_label is not None and len(labels) == 1 and pos_label not in labels:
            labels.append(pos_label)
        with suppress(TypeError):
            labels = sorted(labels)
        if len(labels) == 2 and pos_label is None and needs_positive:
            raise ValueError(
                f"y holds the labels {listing(labels)}; say which is positive with pos_label=, "
                "or give classes="
            )
    if not labels:
        raise ValueError("classes is empty; name every class")
    if len(labels) < 2:
        raise ValueError(f"y has the one class {labels[0]!r}; name the others too with classes=")
    ordered = with_positive_last(labels, pos_label)
    column: dict[Any, int] = {label: index for index, label in enumerate(ordered.labels)}
    columns = np.array([column.get(name, -1) for name in names], np.int32)[codes]
    if columns.min() < 0:
        row = int(columns.argmin())
        raise ValueError(
            f"y is {rows.labels.at(row)!r} at row {rows.given_row(row)}, and not among classes"
        )
    return columns, ordered
