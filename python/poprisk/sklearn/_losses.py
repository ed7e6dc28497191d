"""Log loss and the Brier score."""

from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs.batch import batch_of
from poprisk._inputs.labels import listing
from poprisk._inputs.options import flag, one_label
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import warn_user
from poprisk.sklearn._arguments import as_predictions, as_sample_weight, require
from poprisk.sklearn._targets import (
    Target,
    as_label_list,
    as_target,
    column_labels,
    default_pos_label,
)


def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
    y_pred: ArrayLike = "deprecated",
) -> float:
    """The mean of `-log(p)` at the true class, or with `normalize=False` the sum.

    Columns follow the sorted labels; a single one is the greater label's. Probabilities are clipped
    to `[eps, 1 - eps]`, with the machine epsilon of their dtype. `y_pred` is `y_proba`'s old name.

    >>> from poprisk.sklearn import log_loss
    >>> round(log_loss(["ham", "spam"], [0.5, 0.5]), 4)
    0.6931
    """
    if not (isinstance(y_pred, str) and y_pred == "deprecated"):
        if y_proba is not None:
            raise ValueError("pass y_proba alone; y_pred is its old name")
        warn_user("`y_pred` was renamed to `y_proba` in scikit-learn 1.9", FutureWarning)
        y_proba = y_pred
    target, probs, weights = _read(y_true, y_proba, sample_weight)
    classes, normalize = _columns(target, probs, labels), flag(normalize, "normalize")
    clip = float(np.finfo(probs.dtype).eps)
    if target.is_multilabel and probs.ndim == 1:
        probs = np.stack([1 - probs, probs], axis=1)
    if not target.is_multilabel:
        axis = None if probs.ndim == 1 else 1
        batch = batch_of(target.positions_in(classes), probs, "probs", weights, axis)
        faults, weight, _, total, *_ = _core.cross_entropy(batch, None, None, 0.0, clip)
        if not faults:
            return total / weight if normalize else total

    # Rows that are no distribution are charged value by value, where the truth has a 1.
    _check_probabilities(probs)
    rows, columns = target.indicator(classes).nonzero()
    if not len(rows):
        return 0.0
    picked = probs[rows, columns]
    batch = batch_of(np.array(True), picked, "probs", None if weights is None else weights[rows])
    total = _core.cross_entropy(batch, None, None, 0.0, clip)[3]
    return total / _total_weight(probs, weights) if normalize else total


def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    pos_label: Label | None = None,
    labels: ArrayLike = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean over rows of `sum((p - y)^2)` over classes; by default, half that for two classes.

    A single column is that of `pos_label`; several follow the sorted labels.

    >>> from poprisk.sklearn import brier_score_loss
    >>> brier_score_loss([0, 1], [0.25, 0.5])
    0.15625
    """
    if not isinstance(scale_by_half, (str, int, np.bool_)) or scale_by_half not in (
        "auto",
        True,
        False,
    ):
        raise ValueError(f"scale_by_half is {scale_by_half!r}; choose from 'auto', True, False")
    target, probs, weights = _read(y_true, y_proba, sample_weight)
    if probs.ndim == 1:
        # The kernel counts one class.
        score = 2 * _binary_brier(target, probs, weights, one_label(pos_label, "pos_label"))
    else:
        score = _multiclass_brier(target, probs, weights, _columns(target, probs, labels))
    halved = probs.size <= 2 * len(probs) if scale_by_half == "auto" else scale_by_half
    return score / 2 if halved else score


def _binary_brier(
    target: Target, probs: Array, weights: Array | None, pos_label: Label | None
) -> float:
    if target.is_multilabel or len(target.classes) > 2:
        raise ValueError(
            f"y_proba has one column, but y_true has {len(target.classes)} classes; give one each"
        )
    positive = default_pos_label(target, or_largest=True) if pos_label is None else pos_label
    totals = _core.brier(batch_of(target.equals(positive), probs, "probs", weights), None)
    if totals[0]:
        _check_probabilities(probs)
    return totals[3] / totals[1]


def _multiclass_brier(
    target: Target, probs: Array, weights: Array | None, classes: list[Any]
) -> float:
    if not target.is_multilabel:
        totals = _core.brier(
            batch_of(target.positions_in(classes), probs, "probs", weights, 1), None
        )
        if not totals[0]:
            return totals[3] / totals[1]
    _check_probabilities(probs)
    totals = _core.brier(batch_of(target.indicator(classes), probs, "probs", weights), None)
    return totals[3] / _total_weight(probs, weights)


def _read(
    y_true: ArrayLike, y_proba: ArrayLike, sample_weight: ArrayLike
) -> tuple[Target, Array, Array | None]:
    target = as_target(y_true, "y_true")
    rows = len(target.codes)
    probs = as_predictions(y_proba, "y_proba", rows)
    if probs.dtype.kind != "f":
        probs = probs.astype(float)
    return target, probs, as_sample_weight(sample_weight, rows)


def _columns(target: Target, probs: Array, labels: ArrayLike) -> list[Any]:
    given = None if labels is None else as_label_list(labels)
    classes = column_labels(target, given, 2 if probs.ndim == 1 else probs.shape[1], "y_proba")
    if given is not None and given != classes:
        if len(given) != len(classes):
            raise ValueError("labels repeats a label; name each column once")
        warn_user(
            f"labels is not sorted, but the columns of y_proba are read as {listing(classes)}",
            UserWarning,
        )
    return classes


def _check_probabilities(probs: Array) -> None:
    """A value outside [0, 1] is an error; a row that does not sum to 1 gets a warning."""
    require((probs >= 0) & (probs <= 1), probs, "y_proba", "probabilities lie in [0, 1]")
    if not np.allclose(probs.sum(axis=1), 1, rtol=float(np.finfo(probs.dtype).eps) ** 0.5):
        warn_user("The y_prob values do not sum to one in every row", UserWarning)


def _total_weight(probs: Array, weights: Array | None) -> float:
    return len(probs) if weights is None else float(weights.sum(dtype=float))
