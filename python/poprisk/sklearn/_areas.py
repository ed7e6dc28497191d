"""ROC AUC and average precision, with scikit-learn's averages."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from poprisk._inputs.options import check_choice, real_number
from poprisk._ranking import CURVE, PRECISION, rank
from poprisk._thresholds.roc import partial_auc
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import warn_user
from poprisk.sklearn._arguments import (
    as_sample_weight,
    as_scores,
    batch_of,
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

Area = Callable[[Array, Array, Array | None], float]  # of truth, scores and weights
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
    area: Area = _auc
    if max_fpr is not None and real_number(max_fpr, "max_fpr", 0, 1) != 1:
        area = partial(_auc, max_fpr=max_fpr)
    if target.is_multilabel:
        return _averaged(area, target.codes, scores, weights, average)
    if len(target.classes) <= 2 and scores.size <= 2 * len(scores):
        check_one_column(scores)
        return area(target.equals(target.classes[-1]), scores, weights)

    if area is not _auc:
        raise ValueError("max_fpr is for binary and multilabel targets, but y_true is multiclass")
    if multi_class == "raise":
        raise ValueError("multi_class must be in ('ovo', 'ovr') for three or more classes")
    classes = _multiclass_columns(target, scores, labels)
    if multi_class == "ovr":
        check_choice(average, "average", ("micro", "macro", "weighted", None))
        return _averaged(area, target.indicator(classes), scores, weights, average)
    if average is None:
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'")
    check_choice(average, "average", ("macro", "weighted"))
    if weights is not None:
        raise ValueError("sample_weight is not supported with multi_class='ovo'; use 'ovr'")
    return _one_vs_one(target, classes, scores, average == "weighted")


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
    if not target.is_multilabel and len(target.classes) <= 2:
        check_pos_label(pos_label, target.classes)
        check_one_column(scores)
        return _average_precision(target.equals(pos_label), scores, weights)
    if pos_label != 1:
        raise ValueError("pos_label is fixed to 1 for multiclass and multilabel y_true; omit it")
    return _averaged(_average_precision, target.indicator(target.classes), scores, weights, average)


def _read(
    y_true: ArrayLike, y_score: ArrayLike, average: str | None, sample_weight: ArrayLike
) -> tuple[Target, Array, Array | None]:
    check_choice(average, "average", _AVERAGES)
    target = as_target(y_true, "y_true")
    rows = len(target.codes)
    return target, as_scores(y_score, rows), as_sample_weight(sample_weight, rows)


def _auc(truth: Array, scores: Array, weights: Array | None, max_fpr: float | None = None) -> float:
    batch = batch_of(truth, scores, "scores", weights)
    if max_fpr is None:
        area = rank(batch, 0)[1]
    else:
        area = partial_auc(rank(batch, CURVE)[3], max_fpr, standardized=True)
    if area != area:
        warn_undefined("Only one class is present in y_true, so ROC AUC is NaN")
    return area


def _average_precision(truth: Array, scores: Array, weights: Array | None) -> float:
    area = rank(batch_of(truth, scores, "scores", weights), PRECISION)[2]
    if area == area:
        return area
    warn_user("No positive class found in y_true, so average precision is 0", UserWarning)
    return 0.0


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
    area: Area, truth: Array, scores: Array, weights: Array | None, average: str | None
) -> Any:
    if truth.shape != scores.shape:
        raise ValueError(
            f"y_score has shape {scores.shape}; it needs a column per class, which is {truth.shape}"
        )
    if average == "micro":
        return area(truth, scores, weights)
    shares = None
    if average == "samples":
        truth, scores, shares, weights = truth.T, scores.T, weights, None
    elif average == "weighted":
        shares = truth.sum(axis=0) if weights is None else weights.astype(float) @ truth
        if not shares.any():
            return 0.0
    areas = np.array(
        [area(y, column, weights) for y, column in zip(truth.T, scores.T, strict=True)]
    )
    if average is None:
        return areas
    if shares is not None:
        areas[shares == 0] = 0
    return float(np.average(areas, weights=shares))


def _one_vs_one(target: Target, classes: list[Any], scores: Array, weighted: bool) -> float:
    """Both directions of each pair of the classes that occur."""
    blocks = {classes.index(label): scores[target.equals(label)] for label in target.classes}
    if len(blocks) < 2:
        warn_undefined("Only one class is present in y_true, so ROC AUC is NaN")
        return np.nan
    areas, sizes = [], []
    for pair in combinations(blocks, 2):
        for positive, negative in (pair, pair[::-1]):
            column = np.concatenate([blocks[positive][:, positive], blocks[negative][:, positive]])
            truth = np.zeros(len(column), bool)
            truth[: len(blocks[positive])] = True
            areas.append(_auc(truth, column, None))
            sizes.append(len(column))
    return float(np.average(areas, weights=sizes if weighted else None))
