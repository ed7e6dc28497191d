"""ROC AUC and average precision, with scikit-learn's averages."""

from typing import Any

import numpy as np

from poprisk._inputs.batch import batch_of
from poprisk._inputs.options import check_choice, one_label, real_number
from poprisk._ranking import CURVE, PRECISION, rank
from poprisk._thresholds.columns import ClassRows, multilabel, one_vs_one
from poprisk._thresholds.roc import partial_auc
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import warn_user
from poprisk.sklearn._arguments import (
    as_sample_weight,
    as_scores,
    require,
    warn_undefined,
)
from poprisk.sklearn._curves import check_one_column
from poprisk.sklearn._targets import (
    Target,
    as_label_list,
    as_target,
    check_pos_label,
    column_labels,
)

_AVERAGES = ("micro", "macro", "samples", "weighted", None)


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    sample_weight: ArrayLike = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: ArrayLike = None,
) -> Any:
    """The chance that a positive outranks a negative, with ties counting half.

    Of two labels the greater is positive. `max_fpr` gives the standardised partial area. More
    classes need probabilities and `multi_class="ovr"` or `"ovo"`; `y_true` may also be multilabel.

    >>> from poprisk.sklearn import roc_auc_score
    >>> roc_auc_score(["no", "no", "yes", "yes"], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    check_choice(multi_class, "multi_class", ("raise", "ovr", "ovo"))
    target, scores, weights = _read(y_true, y_score, average, sample_weight)
    if max_fpr is not None and real_number(max_fpr, "max_fpr", 0, 1) == 1:
        max_fpr = None
    if target.is_multilabel:
        return _averaged(target.codes, scores, weights, average, max_fpr=max_fpr)
    if len(target.classes) <= 2 and scores.size <= 2 * len(scores):
        check_one_column(scores)
        return _pooled(target.equals(target.classes[-1]), scores, weights, max_fpr=max_fpr)

    if max_fpr is not None:
        raise ValueError("max_fpr is for binary and multilabel targets, but y_true is multiclass")
    if multi_class == "raise":
        raise ValueError("multi_class must be in ('ovo', 'ovr') for three or more classes")
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'")
    classes = _multiclass_columns(target, scores, labels)
    if multi_class == "ovr":
        check_choice(average, "average", ("micro", "macro", "weighted", None))
        return _averaged(target.indicator(classes), scores, weights, average)
    check_choice(average, "average", ("macro", "weighted"))
    if weights is not None:
        raise ValueError("sample_weight is not supported with multi_class='ovo'; use 'ovr'")
    if len(target.classes) < 2:
        return _undefined_area(precision=False)
    rows = ClassRows(target.positions_in(classes), scores, None)
    areas, shares = one_vs_one(rows, average == "weighted")
    present = ~np.isnan(areas)
    return float(np.average(areas[present], weights=shares[present]))


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    pos_label: Label = 1,
    sample_weight: ArrayLike = None,
) -> Any:
    """The mean, over positives, of the precision at their score; 0 if there are none.

    A multiclass or multilabel `y_true` takes a column of scores for each class.

    >>> from poprisk.sklearn import average_precision_score
    >>> average_precision_score([1, 0, 0, 0], [0.5, 0.9, 0.1, 0.2])
    0.5
    """
    target, scores, weights = _read(y_true, y_score, average, sample_weight)
    pos_label = one_label(pos_label, "pos_label")
    if not target.is_multilabel and len(target.classes) <= 2:
        check_pos_label(pos_label, target.classes)
        check_one_column(scores)
        return _pooled(target.equals(pos_label), scores, weights, precision=True)
    if pos_label != 1:
        raise ValueError("pos_label is fixed to 1 for multiclass and multilabel y_true; omit it")
    return _averaged(target.indicator(target.classes), scores, weights, average, precision=True)


def _read(
    y_true: ArrayLike, y_score: ArrayLike, average: str | None, sample_weight: ArrayLike
) -> tuple[Target, Array, Array | None]:
    check_choice(average, "average", _AVERAGES)
    target = as_target(y_true, "y_true")
    rows = len(target.codes)
    return target, as_scores(y_score, rows), as_sample_weight(sample_weight, rows)


def _area(
    truth: Array, scores: Array, weights: Array | None, precision: bool, max_fpr: float | None
) -> float:
    """AUC, partial AUC or average precision; a silent NaN where it is undefined."""
    batch = batch_of(truth, scores, "scores", weights)
    if max_fpr is not None:
        return partial_auc(rank(batch, CURVE)[3], max_fpr, standardized=True)
    return rank(batch, PRECISION)[2] if precision else rank(batch, 0)[1]


def _pooled(
    truth: Array,
    scores: Array,
    weights: Array | None,
    precision: bool = False,
    max_fpr: float | None = None,
) -> float:
    area = _area(truth, scores, weights, precision, max_fpr)
    return area if area == area else _undefined_area(precision)


def _undefined_area(precision: bool) -> float:
    if precision:
        warn_user("No positive class found in y_true, so average precision is 0", UserWarning)
        return 0.0
    warn_undefined("Only one class is present in y_true, so ROC AUC is NaN")
    return np.nan


def _multiclass_columns(target: Target, scores: Array, labels: ArrayLike) -> list[Any]:
    if scores.ndim != 2:
        raise ValueError("y_true is multiclass, so y_score needs a column for each class")
    sums = scores.sum(axis=1)
    require(np.isclose(1, sums), sums, "the sum of y_score", "pass probabilities, which sum to 1")
    given = None if labels is None else as_label_list(labels)
    classes = column_labels(target, given, scores.shape[1], "y_score")
    if given is not None and given != classes:
        raise ValueError("labels must be unique and ordered, as the columns of y_score are")
    return classes


def _averaged(
    truth: Array,
    scores: Array,
    weights: Array | None,
    average: str | None,
    precision: bool = False,
    max_fpr: float | None = None,
) -> Any:
    if truth.shape != scores.shape:
        raise ValueError(
            f"y_score has shape {scores.shape}; it needs a column per class, which is {truth.shape}"
        )
    if average == "micro":
        return _pooled(truth, scores, weights, precision, max_fpr)
    shares = None
    if average == "samples":
        truth, scores, shares, weights = truth.T, scores.T, weights, None
    columns = multilabel(batch_of(truth, scores, "scores", weights), 1, precision)
    if average == "weighted":
        shares = columns.positives
        if not shares.any():
            return 0.0
    areas = columns.average_precision if precision else columns.auc
    if max_fpr is not None:
        pairs = zip(truth.T, scores.T, strict=True)
        areas = np.array([_area(*pair, weights, False, max_fpr) for pair in pairs])
    if (gaps := np.isnan(areas)).any():
        areas[gaps] = _undefined_area(precision)
    if average is None:
        return areas
    if shares is not None:
        areas[shares == 0] = 0
    return float(np.average(areas, weights=shares))
