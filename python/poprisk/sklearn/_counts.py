"""The confusion matrix, precision, recall and F1."""

import math
from typing import Any

import numpy as np

from poprisk._inputs.arrays import is_number
from poprisk._inputs.options import check_choice, one_label
from poprisk._thresholds.rates import RATES, ratio
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import warn_user
from poprisk.sklearn._arguments import warn_undefined
from poprisk.sklearn._pairs import Pairs, read_pairs
from poprisk.sklearn._targets import as_label_list, check_pos_label

_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F-score"}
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
    pairs = read_pairs(y_true, y_pred, sample_weight, multilabel=False)
    classes = pairs.classes if labels is None else as_label_list(labels)
    if set(classes).isdisjoint(pairs.true_classes):
        raise ValueError("labels must hold at least one label that is in y_true")
    matrix = pairs.matrix(classes)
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
    if not (isinstance(zero_division, str) or is_number(zero_division)) or (
        zero_division not in ("warn", 0, 1) and zero_division == zero_division
    ):
        raise ValueError(f"zero_division is {zero_division!r}; choose from 'warn', 0, 1, nan")
    pairs = read_pairs(y_true, y_pred, sample_weight, multilabel=True)
    counts = pairs.margins(_wanted_labels(pairs, labels, pos_label, average), average == "samples")
    tp, fp, fn = counts.sum(axis=1, keepdims=True) if average == "micro" else counts
    values = RATES[name](tp, fp, fn, None)

    if (gaps := np.isnan(values)).any():
        values[gaps] = 0 if zero_division == "warn" else zero_division
        if zero_division == "warn":
            warn_undefined(
                f"{_TITLES[name]} is ill-defined and counts as 0 where "
                f"{RATES[name].undefined_when}; choose its value there with zero_division="
            )
    if average is None:
        return values
    return _mean(
        values,
        tp + fn if average == "weighted" else pairs.weights if average == "samples" else None,
    )


def _wanted_labels(
    pairs: Pairs, labels: ArrayLike, pos_label: Any, average: str | None
) -> list[Any]:
    classes, pos_label = pairs.classes, one_label(pos_label, "pos_label")
    if average == "binary":
        if pairs.is_multilabel or len(classes) > 2:
            raise ValueError(
                f"Target is {'multilabel-indicator' if pairs.is_multilabel else 'multiclass'} but "
                "average='binary'; choose from None, 'micro', 'macro', 'weighted'"
            )
        check_pos_label(pos_label, classes)
        return [pos_label]
    if pos_label not in (None, 1):
        warn_user(
            f"pos_label is ignored under average={average!r}; pass labels=[{pos_label!r}]",
            UserWarning,
        )
    if average == "samples" and not pairs.is_multilabel:
        raise ValueError("average='samples' is for multilabel targets")
    return classes if labels is None else as_label_list(labels)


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
