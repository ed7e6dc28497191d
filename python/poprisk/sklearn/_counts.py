"""The confusion matrix, precision, recall and F1."""

import math
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs.labels import listing
from poprisk._inputs.options import check_choice
from poprisk._thresholds.counts import MAX_MATRIX_CLASSES
from poprisk._thresholds.rates import RATES, ratio
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import warn_user
from poprisk.sklearn._arguments import as_sample_weight, batch_of, warn_undefined
from poprisk.sklearn._targets import (
    Target,
    as_label_list,
    as_target,
    check_pos_label,
    in_order,
    positions,
)

_NORMALIZED_AXES = {"true": 1, "pred": 0, "all": None}


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
    normalize: str | None = None,
) -> Array:
    """Counts with the truth in the rows, in the order of `labels` or else sorted.

    Rows with a label outside `labels` are left out. `normalize` is "true", "pred" or "all".

    >>> from poprisk.sklearn import confusion_matrix
    >>> confusion_matrix(["a", "b", "b"], ["a", "a", "b"]).tolist()
    [[1, 0], [1, 1]]
    """
    check_choice(normalize, "normalize", (*_NORMALIZED_AXES, None))
    truth, predicted, weights, classes = _read(y_true, y_pred, sample_weight, multilabel=False)
    if labels is not None:
        classes = as_label_list(labels)
        if set(classes).isdisjoint(truth.classes):
            raise ValueError("labels must hold at least one label that is in y_true")
    if (size := max(map(len, (classes, truth.names, predicted.names)))) > MAX_MATRIX_CLASSES:
        raise ValueError(f"a matrix takes at most {MAX_MATRIX_CLASSES:,} classes, not {size:,}")
    whole = weights is None or weights.dtype.kind != "f"
    # Labels that were not asked for land in a last row and column, which are cut off.
    padded = np.zeros((len(classes) + 1,) * 2, np.int64 if whole else np.float64)
    cells = positions(truth.names, classes)[:, None], positions(predicted.names, classes)
    padded[cells] = _pair_counts(truth, predicted, weights)
    matrix = padded[:-1, :-1].copy()
    if normalize is not None:
        matrix = np.nan_to_num(
            ratio(matrix, matrix.sum(_NORMALIZED_AXES[normalize], keepdims=True))
        )
    if len(classes) == 1:
        warn_user("A single label was found, so the matrix is 1 x 1; pass labels=", UserWarning)
    return matrix


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """`tp / (tp + fp)`, of `pos_label` or averaged over `labels`. 0/0 is `zero_division`.

    >>> from poprisk.sklearn import precision_score
    >>> precision_score([0, 1, 1], [1, 1, 0])
    0.5
    """
    options = labels, pos_label, average, sample_weight, zero_division
    return _rate("precision", y_true, y_pred, *options)


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """`tp / (tp + fn)`, with the options of `precision_score`.

    >>> from poprisk.sklearn import recall_score
    >>> recall_score([0, 1, 1], [0, 1, 0], average=None)
    array([1. , 0.5])
    """
    return _rate("recall", y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """`2 tp / (2 tp + fp + fn)`, with the options of `precision_score`.

    >>> from poprisk.sklearn import f1_score
    >>> f1_score([0, 1, 2, 2], [0, 1, 2, 1], average="micro")
    0.75
    """
    return _rate("f1", y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


def _rate(
    name: str,
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike,
    pos_label: Label | None,
    average: str | None,
    sample_weight: ArrayLike,
    zero_division: Any,
) -> Any:
    check_choice(average, "average", ("binary", "micro", "macro", "weighted", "samples", None))
    if zero_division not in ("warn", 0, 1) and zero_division == zero_division:
        raise ValueError(f"zero_division is {zero_division!r}; choose from 'warn', 0, 1, nan")
    truth, predicted, weights, classes = _read(y_true, y_pred, sample_weight, multilabel=True)
    wanted = _wanted_labels(truth, classes, labels, pos_label, average)
    if truth.is_multilabel:
        counts = _indicator_counts(truth, predicted, weights, wanted, average == "samples")
    else:
        counts = _class_counts(truth, predicted, weights, wanted)
    if average == "micro":
        counts = counts.sum(axis=1, keepdims=True)
    tp, support, selected = counts
    values = RATES[name](tp, selected - tp, support - tp, None)

    if (gaps := np.isnan(values)).any():
        values[gaps] = 0 if zero_division == "warn" else zero_division
        if zero_division == "warn":
            warn_undefined(
                f"{_TITLES[name]} is ill-defined and counts as 0 where "
                f"{RATES[name].undefined_when}; choose its value there with zero_division="
            )
    if average is None:
        return values
    return _mean(values, {"weighted": support, "samples": weights}.get(average))


_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F-score"}


def _read(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, multilabel: bool
) -> tuple[Target, Target, Array | None, list[Any]]:
    """Both targets, the weights, and the labels that occur in either."""
    truth = as_target(y_true, "y_true", multilabel=multilabel)
    predicted = as_target(y_pred, "y_pred", multilabel=multilabel)
    if truth.codes.shape != predicted.codes.shape:
        raise ValueError(
            f"y_true has shape {truth.codes.shape} and y_pred has shape {predicted.codes.shape}; "
            "give one prediction for each label"
        )
    classes = in_order(truth.classes + predicted.classes, "y_true and y_pred")
    return truth, predicted, as_sample_weight(sample_weight, len(truth.codes)), classes


def _wanted_labels(
    truth: Target, classes: list[Any], labels: ArrayLike, pos_label: Any, average: str | None
) -> list[Any]:
    if average == "binary":
        if truth.is_multilabel or len(classes) > 2:
            raise ValueError(
                f"Target is {'multilabel-indicator' if truth.is_multilabel else 'multiclass'} but "
                "average='binary'; choose from None, 'micro', 'macro', 'weighted'"
            )
        check_pos_label(pos_label, classes)
        return [pos_label]
    if pos_label not in (None, 1):
        warn_user(
            f"pos_label is ignored under average={average!r}; pass labels=[{pos_label!r}]",
            UserWarning,
        )
    if average == "samples" and not truth.is_multilabel:
        raise ValueError("average='samples' is for multilabel targets")
    return classes if labels is None else as_label_list(labels)


def _pair_counts(truth: Target, predicted: Target, weights: Array | None) -> Array:
    """The weight of each pair of codes."""
    shape = len(truth.names), len(predicted.names)
    if shape == (2, 2):
        batch = batch_of(truth.codes, predicted.codes, "predicted", weights)
        return np.reshape(_core.binary_confusion(batch, None, 0.0)[3:], shape)
    pairs = np.multiply(truth.codes, shape[1], dtype=np.int32, casting="unsafe")
    pairs += predicted.codes
    return _tally(pairs, math.prod(shape), weights).reshape(shape)


def _class_counts(
    truth: Target, predicted: Target, weights: Array | None, wanted: list[Any]
) -> Array:
    """For each label, the weight of the rows where it is both, true, and predicted."""
    if len(truth.names) * len(predicted.names) <= len(truth.codes):
        pairs = _pair_counts(truth, predicted, weights)
        same = positions(truth.names, predicted.names)
        hits = np.where(same < 0, 0, pairs[np.arange(len(same)), same])
        support, selected = pairs.sum(axis=1), pairs.sum(axis=0)
    else:
        right = truth.codes == predicted.positions_in(truth.names)
        support, hits = _tally(truth.codes, len(truth.names), weights, right)
        (selected,) = _tally(predicted.codes, len(predicted.names), weights)
    counts = np.zeros((3, len(wanted) + 1))
    distinct = positions(wanted, wanted)  # a label may be asked for twice
    counts[:2, positions(truth.names, wanted)] = hits, support
    counts[2, positions(predicted.names, wanted)] = selected
    return counts[:, distinct]


def _indicator_counts(
    truth: Target, predicted: Target, weights: Array | None, wanted: list[Any], by_row: bool
) -> Array:
    """The same for each column of indicator matrices, or for each row."""
    true, selected = truth.codes, predicted.codes
    if wanted != truth.names:
        columns = positions(wanted, truth.names)
        if not len(columns) or columns.min() < 0:
            raise ValueError(
                f"labels holds {listing(wanted)}; the columns run from 0 to {len(truth.names) - 1}"
            )
        true, selected = true[:, columns], selected[:, columns]
    groups = np.arange(len(true))[:, None] if by_row else np.arange(true.shape[1])
    codes = np.broadcast_to(groups, true.shape)
    return _tally(codes, len(groups), weights, true & selected, true, selected)[1:]


def _tally(codes: Array, groups: int, weights: Array | None, *columns: Array) -> Array:
    """A row of each code's weight, then one of its weighted sum for each column."""
    return _core.group_sums(codes, groups, columns, weights)[1].reshape(groups, -1).T


def _mean(values: Array, shares: Array | None) -> float:
    """Skips NaN, and ignores shares that are all 0."""
    if len(values) == 1:
        return float(values[0])
    defined = ~np.isnan(values)
    if not defined.any():
        return math.nan
    if shares is None or not shares[defined].any():
        return float(values[defined].mean())
    return float(np.average(values[defined], weights=shares[defined]))
