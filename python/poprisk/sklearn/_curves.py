"""The ROC and precision-recall curves."""

import numpy as np

from poprisk import _core
from poprisk._inputs.batch import batch_of
from poprisk._inputs.options import flag, one_label
from poprisk._ranking import CURVE, FLOATS, rank
from poprisk._thresholds.rates import RATES
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import warn_user
from poprisk.sklearn._arguments import as_sample_weight, as_scores, warn_undefined
from poprisk.sklearn._targets import as_target, default_pos_label


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """The false and true positive rates of `y_score >= threshold`, and those thresholds, from inf.

    `drop_intermediate` leaves out each point that lies midway between its neighbours.

    >>> from poprisk.sklearn import roc_curve
    >>> roc_curve([0, 1], [0.2, 0.7])
    (array([0., 0., 1.]), array([0., 1., 1.]), array([inf, 0.7, 0.2]))
    """
    curve, _ = _curve(y_true, y_score, pos_label, sample_weight)
    if flag(drop_intermediate, "drop_intermediate"):
        _thin(curve, recall_only=False)
    tp, fp = curve["tp"], curve["fp"]
    if not fp[-1]:
        warn_undefined("No negative samples in y_true, so the false positive rate is NaN")
    if not tp[-1]:
        warn_undefined("No positive samples in y_true, so the true positive rate is NaN")
    return _shares(fp), _shares(tp), curve["thresholds"]


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """The precision and recall of `y_score >= threshold`, and those thresholds, ascending.

    A last point of precision 1 and recall 0 has no threshold. `drop_intermediate` leaves out each
    point that has the recall of both its neighbours.

    >>> from poprisk.sklearn import precision_recall_curve
    >>> precision_recall_curve([0, 1], [0.2, 0.7])
    (array([0.5, 1. , 1. ]), array([1., 1., 0.]), array([0.2, 0.7]))
    """
    curve, scores = _curve(y_true, y_score, pos_label, sample_weight)
    if flag(drop_intermediate, "drop_intermediate"):
        _thin(curve, recall_only=True)
    tp, found = curve["tp"], curve["tp"][-1]
    precision, recall = RATES["precision"](tp, curve["fp"], None, None), _shares(tp)
    if not found:
        warn_user("No positive class found in y_true, so recall is set to 1", UserWarning)
        recall[:] = 1
    precision[0], recall[0] = 1, 0
    thresholds = curve["thresholds"][1:].astype(scores.dtype, copy=False)
    return precision[::-1], recall[::-1], thresholds[::-1]


def _shares(sums: Array) -> Array:
    """Running sums over their total, in place, since a new array costs more than the division."""
    with np.errstate(invalid="ignore"):
        sums /= sums[-1]
    return sums


def _curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label | None,
    sample_weight: ArrayLike,
) -> tuple[dict[str, Array], Array]:
    """The arrays of the ranking kernel, and the scores."""
    target = as_target(y_true, "y_true", multilabel=False)
    rows = len(target.codes)
    scores = as_scores(y_score, rows)
    check_one_column(scores)
    pos_label = one_label(pos_label, "pos_label")
    truth = target.equals(default_pos_label(target) if pos_label is None else pos_label)
    batch = batch_of(truth, scores, "scores", as_sample_weight(sample_weight, rows))
    return rank(batch, CURVE | FLOATS)[3], scores


def check_one_column(scores: Array) -> None:
    if scores.ndim != 1:
        raise ValueError(
            f"y_score has shape {scores.shape}; pass the positive class's column, as y_score[:, 1]"
        )


def _thin(curve: dict[str, Array], *, recall_only: bool) -> None:
    points = _core.thin_curve(curve["tp"], curve["fp"], curve["thresholds"], recall_only)
    for array in curve.values():
        array.resize(points, refcheck=False)  # nothing else has seen these arrays
