"""Pairing labels with hard predicted labels."""

import itertools
from typing import Any

import numpy as np

from poprisk._core import plain_batch
from poprisk._inputs.alignment import check_rows
from poprisk._inputs.arrays import is_number
from poprisk._inputs.batch import Batch, as_weights, no_rows
from poprisk._inputs.classification import fit_rows, label_options
from poprisk._inputs.labels import Labels, as_classes, as_labels, code_binary, code_multiclass
from poprisk._inputs.precision import widened
from poprisk._types import ArrayLike, Label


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
    plain = classes is pos_label is ignore_index is None
    if plain and (batch := plain_batch(y, "predicted", predicted, weights, "y")):
        return batch
    labels, decisions = as_labels(y, "y"), as_labels(predicted, "predicted")
    check_rows(y, "y", predicted, "predicted", weights)
    if (
        plain
        and labels.names is decisions.names is None
        and (batch := plain_batch(labels.array, "predicted", decisions.array, weights, "y"))
    ):
        return batch
    if not decisions.array.size:
        raise no_rows(decisions.array, "predicted")
    given = decisions.array.shape
    if given != labels.array.shape:
        if given == (*labels.array.shape, 1):
            decisions = decisions._replace(array=decisions.array[..., 0])
        labels = fit_rows(labels, decisions.array.shape, decisions.array.ndim, "predicted", given)
    names = None if classes is None else as_classes(classes)
    if not pos_label is ignore_index is None:
        pos_label, ignore_index = label_options(pos_label, ignore_index)
    if names is None and (labels.names is None) != (decisions.names is None):
        _check_same_kind(labels, decisions, ignore_index)
    elif names is None and labels.names and decisions.names:
        _check_same_type([name for name in labels.names if name != ignore_index], decisions.names)
    pair = labels, decisions
    coded = (
        code_binary(pair, names, pos_label, ignore_index)
        if binary
        else code_multiclass(pair, names, ignore_index)
    )
    truth, values = coded.columns
    weights = as_weights(weights, values.shape)
    return Batch(
        truth,
        values,
        "predicted",
        None,
        weights,
        coded.ignore,
        coded.positive,
        shape=values.shape,
        labels=labels,
        classes=names,
        predicted=decisions,
    )


def _check_same_kind(labels: Labels, decisions: Labels, ignore_index: Label | None) -> None:
    """Names never equal numbers, so such a pair would silently score as all wrong."""
    named = labels if labels.names is not None else decisions
    numbered = decisions if named is labels else labels
    others = [name for name in named.names or () if name != ignore_index]
    numbers = any(isinstance(name, (int, float, np.number)) for name in others)
    # Labels that are all missing are left for a kernel to report.
    if others and not numbers and not np.isnan(widened(numbered.array)).all():
        raise TypeError(
            f"{named.argument} holds labels such as {others[0]!r}, but "
            f"{numbered.argument} holds numbers; use the same labels in both"
        )


def _check_same_type(true: list[Any], predicted: list[Any]) -> None:
    """Nor does text equal bytes, or a date NumPy's datetime."""
    if not true or not set(true).isdisjoint(predicted):
        return
    pairs = itertools.product(set(map(type, true)), set(map(type, predicted)))
    if not any(issubclass(a, b) or issubclass(b, a) for a, b in pairs) and not all(
        map(is_number, (true[0], predicted[0]))
    ):
        raise TypeError(
            f"y holds labels such as {true[0]!r}, but predicted holds {predicted[0]!r}; "
            "use the same type in both"
        )
