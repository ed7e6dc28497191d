"""Pairing labels with predictions: binary or multiclass, decided by shape alone."""

from typing import Any

import numpy as np
from numpy import ndarray

from poprisk._inputs.alignment import check_columns, check_indexes
from poprisk._inputs.arrays import KERNEL_DTYPES, as_numbers
from poprisk._inputs.batch import Batch, as_weights, no_rows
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
from poprisk._types import Array, ArrayLike, Label

_new = tuple.__new__  # a third of the cost of calling the class, which small calls notice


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
) -> Batch:
    """Labels against logits, probabilities or scores.

    A `y` in the predictions' own shape, with two or more axes, holds a distribution per row, or
    with `elementwise` a binary label per value.
    """
    if (
        type(y) is type(predictions) is ndarray
        and y.dtype in KERNEL_DTYPES
        and predictions.dtype in KERNEL_DTYPES
    ):
        truth, values, labels = y, predictions, _new(Labels, (y, None, argument))
        # The commonest call has nothing to arrange or code, and only microseconds to spend.
        if weights is classes is None and pos_label is ignore_index is None and axis == -1:
            shape, rows = values.shape, truth.shape
            binary = shape == rows
            if len(rows) == 1 and rows[0] and (binary or (shape[:-1] == rows and shape[1] > 2)):
                last = None if binary else 1
                return _new(Batch, (y, values, kind, last, None, None, None, None, False, rows,
                                    labels, None, None, None))  # fmt: skip
    else:
        values, labels = as_numbers(predictions, kind), as_labels(y, argument)
        truth = labels.array
        check_indexes(**{argument: y, kind: predictions, "weights": weights})
    shape, given = values.shape, truth.shape
    if 0 in shape:
        raise no_rows(values, kind)
    if axis == -1 and shape and given == shape[:-1] and (given or not elementwise):
        class_axis, rows, width = len(given), given, shape[-1]
    else:
        labels, class_axis, rows, width = _arrange(labels, kind, shape, axis, elementwise)
        truth = labels.array
        if truth.ndim > len(rows):
            _check_distribution(labels, pos_label, ignore_index)
            weights, names = as_weights(weights, rows), _column_names(classes, width, kind)
            return Batch(
                truth,
                values,
                kind,
                class_axis,
                weights,
                None,
                None,
                None,
                False,
                rows,
                labels,
                names,
            )

    ignore = positive = None
    names = None if classes is None else _column_names(classes, max(width, 2), kind)
    if weights is not None:
        weights = as_weights(weights, rows)
    needs_coding = not (labels.names is names is None and pos_label is ignore_index is None)
    if needs_coding:
        pos_label, ignore_index = _label_options(pos_label, ignore_index)
        if names is not None:
            check_columns(predictions, kind, names)
    if width > 2:
        if needs_coding:
            _check_multiclass(labels, names, pos_label, ignore_index, width)
            (truth,), ignore, _ = code_multiclass([labels], names, ignore_index)
        return _new(
            Batch,
            (
                truth,
                values,
                kind,
                class_axis,
                weights,
                ignore,
                None,
                None,
                False,
                rows,
                labels,
                names,
                None,
                None,
            ),
        )

    if needs_coding:
        (truth,), ignore, positive = code_binary([labels], names, pos_label, ignore_index)
    complement = columns = None
    if width == 2:
        columns = class_axis, positive_column(labels, weights, names, pos_label, ignore_index)
        values, complement = split_columns(values, *columns)
        if kind == "scores":  # whatever they are, the positive column is the score
            complement = None
    elif width == 1:
        values = values.squeeze(class_axis)
    return _new(
        Batch,
        (
            truth,
            values,
            kind,
            None,
            weights,
            ignore,
            positive,
            complement,
            False,
            rows,
            labels,
            names,
            None,
            columns,
        ),
    )


def unlabelled_batch(
    kind: str, predictions: ArrayLike, weights: ArrayLike = None, axis: int = -1
) -> Batch:
    """Predictions alone: binary if 1-D or of one or two columns, else multiclass."""
    values = as_numbers(predictions, kind)
    if weights is not None:
        check_indexes(**{kind: predictions, "weights": weights})
    if not values.size:
        raise no_rows(values, kind)
    shape = values.shape
    class_axis: int | None = None
    complement = columns = None
    index = axis_index(axis, len(shape) or 1)
    if len(shape) > 1:
        if shape[index] > 2:
            class_axis = index
        elif shape[index] == 2:
            columns = index, 1
            values, complement = split_columns(values, *columns)
        else:
            values = values.squeeze(index)
        shape = shape[:index] + shape[index + 1 :]
    return Batch(
        None,
        values,
        kind,
        class_axis,
        as_weights(weights, shape),
        None,
        None,
        complement,
        False,
        shape,
        None,
        columns=columns,
    )


def label_batch(
    y: ArrayLike,
    predicted: ArrayLike,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    *,
    binary: bool,
) -> Batch:
    """Labels against hard predicted labels, coded alike."""
    labels, decisions = as_labels(y, "y"), as_labels(predicted, "predicted")
    if labels.array is not y or decisions.array is not predicted:
        check_indexes(y=y, predicted=predicted, weights=weights)
    if not decisions.array.size:
        raise no_rows(decisions.array, "predicted")
    given = decisions.array.shape
    if given != labels.array.shape:
        if given == (*labels.array.shape, 1):
            decisions = decisions._replace(array=decisions.array[..., 0])
        labels = _fit_rows(labels, decisions.array.shape, decisions.array.ndim, "predicted", given)
    names = None if classes is None else as_classes(classes)
    if not pos_label is ignore_index is None:
        pos_label, ignore_index = _label_options(pos_label, ignore_index)
    if names is None and (labels.names is None) != (decisions.names is None):
        _check_same_kind(labels, decisions, ignore_index)
    pair = labels, decisions
    coded = (
        code_binary(pair, names, pos_label, ignore_index)
        if binary
        else code_multiclass(pair, names, ignore_index)
    )
    truth, values = coded.columns
    return Batch(
        truth,
        values,
        "predicted",
        None,
        as_weights(weights, values.shape),
        coded.ignore,
        coded.positive,
        None,
        False,
        values.shape,
        labels,
        names,
        decisions,
    )


def split_columns(array: Array, axis: int, positive: int) -> tuple[Array, Array]:
    """Views of the positive and of the negative one of two columns."""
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
        return _fit_rows(labels, shape, len(shape), kind, shape), class_axis, shape, 0
    rows, width = shape[:class_axis] + shape[class_axis + 1 :], shape[class_axis]
    if given != shape or width == 1:
        labels = _fit_rows(labels, rows, class_axis, kind, shape)
    return labels, class_axis, rows, width


def _fit_rows(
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


def _label_options(pos_label: Any, ignore_index: Any) -> tuple[Any, Any]:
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


def _check_same_kind(labels: Labels, decisions: Labels, ignore_index: Label | None) -> None:
    """Names never equal numbers, so such a pair would silently score as all wrong."""
    named = labels if labels.names is not None else decisions
    others = [name for name in named.names or () if name != ignore_index]
    if others and not any(isinstance(name, (int, float, np.number)) for name in others):
        raise TypeError(
            f"{named.argument} holds labels such as {others[0]!r}, but "
            f"{(decisions if named is labels else labels).argument} holds numbers; "
            "use the same labels in both"
        )
