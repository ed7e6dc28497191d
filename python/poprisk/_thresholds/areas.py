"""Areas under the ROC and precision-recall curves."""

from typing import Any

import numpy as np

from poprisk._inputs import Batch, class_batch, one_of
from poprisk._inputs.options import axis_index, check_choice
from poprisk._inputs.weights import moderated, spread_weights
from poprisk._ranking import CURVE, PRECISION, rank
from poprisk._thresholds import columns
from poprisk._thresholds.averages import class_average, warn_of_gaps
from poprisk._thresholds.roc import partial_auc
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import undefined

_AVERAGES = ("macro", "weighted", "micro", "none", None)
_AUC = "ROC AUC", "it needs both positive and negative rows"
_AVERAGE_PRECISION = "average precision", "no row is positive"


def roc_auc(
    y: ArrayLike,
    scores: ArrayLike = None,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    average: str | None = "macro",
    multi_class: str = "ovr",
    max_fpr: float | None = None,
    standardized: bool = False,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Any:
    """The exact chance that a positive outranks a negative, with ties counting half.

    A matrix of scores is multiclass against one label per row, and multilabel against a `y` of its
    own shape. `average` is "macro", "weighted", "micro", or None for an array of each column's
    value. `multi_class` sets each class against the rest ("ovr") or against each other one ("ovo").
    `max_fpr` and `standardized` give a partial area, as in `Sweep.auc`.

    >>> pr.roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    kind, predictions = one_of(scores=scores, probs=probs, logits=logits)
    batch = class_batch(y, kind, predictions, weights, classes, pos_label, ignore_index, axis, True)
    if not (
        type(average) is type(multi_class) is str and average == "macro" and multi_class == "ovr"
    ):
        check_choice(average, "average", _AVERAGES)
        check_choice(multi_class, "multi_class", ("ovr", "ovo"))
    if batch.axis is None and (
        batch.values.ndim < 2 or not is_multilabel(batch, predictions, axis)
    ):
        return checked_auc(_binary_auc(batch, max_fpr, standardized))
    if multi_class == "ovo":
        if batch.axis is None or average == "micro" or max_fpr is not None:
            raise ValueError(
                'multi_class="ovo" needs one label per row, and takes neither average="micro" '
                "nor max_fpr="
            )
        values, shares = columns.one_vs_one(columns.class_rows(batch), average == "weighted")
        return _averaged(batch, values, shares, average, *_AUC)
    if average == "micro":
        return checked_auc(_binary_auc(_pooled(batch), max_fpr, standardized))
    areas = _column_areas(batch, axis, False)
    values = areas.auc
    if max_fpr is not None:
        values = _partial_aucs(batch, axis, max_fpr, standardized)
    return _averaged(
        batch, values, areas.positives if average == "weighted" else None, average, *_AUC
    )


def average_precision(
    y: ArrayLike,
    scores: ArrayLike = None,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    average: str | None = "macro",
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Any:
    """The mean, over positives, of the precision at their score; nothing is interpolated.

    A matrix of scores and `average` mean what they do in `roc_auc`.

    >>> pr.average_precision([1, 0, 0, 0, 0], [7, 7, 7, 7, 7])
    0.2
    """
    kind, predictions = one_of(scores=scores, probs=probs, logits=logits)
    batch = class_batch(y, kind, predictions, weights, classes, pos_label, ignore_index, axis, True)
    if type(average) is not str or average != "macro":
        check_choice(average, "average", _AVERAGES)
    if average == "micro" or (batch.axis is None and not is_multilabel(batch, predictions, axis)):
        return checked_average_precision(rank(_pooled(batch), PRECISION)[2])
    areas = _column_areas(batch, axis, True)
    shares = areas.positives if average == "weighted" else None
    return _averaged(batch, areas.average_precision, shares, average, *_AVERAGE_PRECISION)


def checked_auc(auc: float) -> float:
    return auc if auc == auc else undefined(*_AUC)


def checked_average_precision(value: float) -> float:
    return value if value == value else undefined(*_AVERAGE_PRECISION)


def binary_batch(
    y: ArrayLike,
    kind: str,
    predictions: ArrayLike,
    weights: ArrayLike,
    classes: ArrayLike,
    pos_label: Label | None,
    ignore_index: Label | None,
    axis: int,
) -> Batch:
    batch = class_batch(
        y, kind, predictions, weights, classes, pos_label, ignore_index, axis, elementwise=True
    )
    if batch.axis is not None:
        raise ValueError(
            f"{kind} has {batch.values.shape[batch.axis]} classes; pass one column, and y == label"
        )
    return batch


def is_multilabel(batch: Batch, predictions: ArrayLike, axis: int) -> bool:
    """Whether a binary batch came with several scores along `axis`, each with its own label."""
    dims = len(batch.shape)
    if dims < 2 or batch.columns is not None or np.ndim(predictions) != dims:
        return False
    return batch.shape[axis_index(axis, dims)] > 1


def _binary_auc(batch: Batch, max_fpr: float | None, standardized: bool) -> float:
    if max_fpr is None:
        return rank(batch, 0)[1]
    return partial_auc(rank(moderated(batch)[0], CURVE)[3], max_fpr, standardized)


def _pooled(batch: Batch) -> Batch:
    return batch if batch.axis is None else columns.flattened(columns.class_rows(batch))


def _column_areas(batch: Batch, axis: int, precision: bool) -> columns.ColumnAreas:
    if batch.axis is None:
        return columns.multilabel(batch, axis_index(axis, len(batch.shape)), precision)
    return columns.one_vs_rest(columns.class_rows(batch), precision)


def _partial_aucs(batch: Batch, axis: int, max_fpr: float, standardized: bool) -> Array:
    whole, axis = _pooled(batch), axis if batch.axis is None else 1
    assert whole.truth is not None
    truth, scores = np.moveaxis(whole.truth, axis, 0), np.moveaxis(whole.values, axis, 0)
    weights: Any = [None] * len(scores)
    if whole.weights is not None:
        weights = np.moveaxis(spread_weights(whole.weights, whole.shape), axis, 0)
    singles = (
        whole._replace(truth=labels, values=values, weights=weight, shape=values.shape)
        for labels, values, weight in zip(truth, scores, weights, strict=True)
    )
    return np.array([_binary_auc(single, max_fpr, standardized) for single in singles])


def _averaged(
    batch: Batch, values: Array, shares: Array | None, average: str | None, title: str, reason: str
) -> Any:
    def name(column: int) -> str:
        if batch.axis is None:
            return f"column {column}"
        return f"class {column}" if batch.classes is None else f"class {batch.classes[column]!r}"

    if average in ("macro", "weighted"):
        return class_average(values, shares, title, reason, name)
    if (gaps := np.flatnonzero(np.isnan(values))).size:
        warn_of_gaps(gaps, title, reason, name)
    return values
