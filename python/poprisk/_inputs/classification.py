"""Pairing labels with predictions: binary or multiclass, decided by shape alone."""

from typing import Any

from poprisk._core import plain_batch
from poprisk._inputs.alignment import check_columns, check_indexes, check_rows
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.batch import Batch, as_weights, batch_of, no_rows
from poprisk._inputs.labels import (
    Labels,
    as_classes,
    as_labels,
    code_binary,
    code_multiclass,
    holds_numbers,
    listing,
    positive_column,
)
from poprisk._inputs.options import axis_index, one_label
from poprisk._inputs.tables import Table, as_matrix, table_of
from poprisk._types import Array, ArrayLike, Label


def class_batch(
    y: ArrayLike,
    kind: str,
    predictions: ArrayLike,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
    elementwise: bool = False,
    argument: str = "y",
    tables: bool = False,
) -> Batch:
    """Labels against logits, probabilities or scores.

    A `y` in the predictions' own shape, with two or more axes, holds a distribution per row, or
    with `elementwise` a binary label per value. With `tables`, a matrix may stay a `Table`.
    """
    plain = classes is pos_label is ignore_index is None and type(axis) is int and axis == -1
    if plain and (batch := plain_batch(y, kind, predictions, weights, argument)):
        return batch
    values = as_matrix(predictions, kind, axis, tables)
    shares: Any = table_of(y, axis) if tables and values.ndim == 2 else None
    soft = shares is not None and shares.shape == values.shape
    labels = Labels(shares, None, argument) if soft else as_labels(y, argument)
    check_rows(y, argument, predictions, kind, weights)
    if weights is not None:
        weights = as_numbers(weights, "weights")
    plain = plain and labels.names is None
    if plain and (batch := plain_batch(labels.array, kind, values, weights, argument)):
        return batch
    if not values.size:
        raise no_rows(values, kind)
    labels, class_axis, rows, width = _arrange(labels, kind, values.shape, axis, elementwise)
    truth, weights = labels.array, as_weights(weights, rows)
    distribution = truth.ndim > len(rows)
    if distribution:
        _check_distribution(labels, pos_label, ignore_index)
    names = None if classes is None else _column_names(classes, max(width, 2), kind)
    multiclass = distribution or width > 2
    ignore = positive = complement = columns = None
    if not (distribution or (labels.names is names is None and pos_label is ignore_index is None)):
        pos_label, ignore_index = label_options(pos_label, ignore_index)
        if names is not None:
            check_columns(predictions, kind, names)
        if multiclass:
            _check_multiclass(labels, names, pos_label, ignore_index, width)
            (truth,), ignore, _ = code_multiclass([labels], names, ignore_index)
        else:
            (truth,), ignore, positive = code_binary([labels], names, pos_label, ignore_index)
    if width == 2 and not multiclass:
        columns = class_axis, positive_column(labels, weights, names, pos_label, ignore_index)
        values, complement = split_columns(values, *columns)
        if kind == "scores":  # whatever they are, the positive column is the score
            complement = None
    elif width == 1:
        values = values.squeeze(class_axis)
    kept_axis = class_axis if multiclass else None
    problem = truth, values, kind, kept_axis, weights, ignore, positive, complement
    # Quicker than calling the class.
    return tuple.__new__(Batch, (*problem, False, rows, labels, names, None, columns))


def unlabelled_batch(
    kind: str,
    predictions: ArrayLike,
    weights: ArrayLike = None,
    axis: int = -1,
    tables: bool = False,
) -> Batch:
    """Predictions alone: binary if 1-D or of one or two columns, else multiclass."""
    values = as_matrix(predictions, kind, axis, tables)
    if weights is not None:
        check_indexes(**{kind: predictions, "weights": weights})
    if not values.size:
        raise no_rows(values, kind)
    shape, class_axis = values.shape, axis_index(axis, values.ndim or 1)
    if len(shape) < 2:
        return batch_of(None, values, kind, as_weights(weights, shape))
    rows, width = shape[:class_axis] + shape[class_axis + 1 :], shape[class_axis]
    weights = as_weights(weights, rows)
    if width > 2:
        return batch_of(None, values, kind, weights, class_axis)
    if width == 1:
        return batch_of(None, values.squeeze(class_axis), kind, weights)
    values, complement = split_columns(values, class_axis, 1)
    return Batch(
        None,
        values,
        kind,
        weights=weights,
        complement=complement,
        shape=rows,
        columns=(class_axis, 1),
    )


def split_columns(array: Array, axis: int, positive: int) -> tuple[Array, Array]:
    """Views of the positive and of the negative one of two columns."""
    if isinstance(array, Table):
        return array[positive], array[1 - positive]
    before: Any = (slice(None),) * axis
    return array[(*before, positive, ...)], array[(*before, 1 - positive, ...)]


def _arrange(
    labels: Labels, kind: str, shape: tuple[int, ...], axis: int, elementwise: bool
) -> tuple[Labels, int, tuple[int, ...], int]:
    """The labels, the class axis, the rows' shape and the number of columns (0 without an axis)."""
    given = labels.array.shape
    class_axis = axis_index(axis, len(shape) or 1)
    if given == shape and (elementwise or len(shape) < 2):
        return labels, class_axis, shape, 0
    if not shape or (len(shape) == 1 and (given or elementwise)):
        return fit_rows(labels, shape, len(shape), kind, shape), class_axis, shape, 0
    rows, width = shape[:class_axis] + shape[class_axis + 1 :], shape[class_axis]
    if given != shape or width == 1:
        labels = fit_rows(labels, rows, class_axis, kind, shape)
    return labels, class_axis, rows, width


def fit_rows(
    labels: Labels, rows: tuple[int, ...], axis: int, kind: str, shape: tuple[int, ...]
) -> Labels:
    """Labels in the rows' shape, dropping a class axis of length 1."""
    given = labels.array.shape
    if given == rows:
        return labels
    if given == (*rows[:axis], 1, *rows[axis:]):
        return labels._replace(array=labels.array.squeeze(axis))
    raise ValueError(
        f"{labels.argument} has shape {given} and {kind} has shape {shape}; "
        f"give one label per row, which is shape {rows}"
        + (", or name the class axis with axis=" if len(shape) > len(rows) > 0 else "")
    )


def label_options(pos_label: Any, ignore_index: Any) -> tuple[Any, Any]:
    return one_label(pos_label, "pos_label"), one_label(ignore_index, "ignore_index")


def _column_names(classes: ArrayLike, width: int, kind: str) -> list[Label] | None:
    if classes is None:
        return None
    names = as_classes(classes)
    if len(names) != width:
        raise ValueError(f"classes names {len(names)} labels, but {kind} has {width} classes")
    return names


def _check_distribution(
    labels: Labels, pos_label: Label | None, ignore_index: Label | None
) -> None:
    if labels.names is not None or pos_label is not None or ignore_index is not None:
        raise ValueError(
            f"{labels.argument} has the predictions' shape, so each row is a distribution, "
            "which takes numbers and neither pos_label= nor ignore_index=. Leave rows out with "
            "weights=, or flatten both arrays if each value is a binary prediction"
        )


def _check_multiclass(
    labels: Labels, names: list[Label] | None, pos_label: Any, ignore: Any, width: int
) -> None:
    if pos_label is not None:
        raise ValueError(f"pos_label= is for binary predictions, but these have {width} classes")
    if names is None and not holds_numbers(labels) and labels.names != [ignore]:
        raise ValueError(
            f"{labels.argument} holds the labels {listing(labels.names or [])}; "
            "give the order of the columns with classes="
        )
