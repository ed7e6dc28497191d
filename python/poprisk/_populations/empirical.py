"""The mean loss on a sample."""

from typing import Any

import numpy as np

from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.batch import per_row
from poprisk._inputs.containers import as_array
from poprisk._inputs.groups import flat_rows
from poprisk._inputs.labels import listing
from poprisk._inputs.options import check_choice, real_number
from poprisk._inputs.precision import widened
from poprisk._losses import accuracy, brier_score, cross_entropy, gaussian_nll, squared_error
from poprisk._populations.custom_loss import LossLike, losses_of, rows_of
from poprisk._populations.losses import LOSS_NAMES
from poprisk._populations.outcomes import Rows, class_codes, plain_binary, present_rows
from poprisk._populations.predictions import positions_among
from poprisk._thresholds.costs import Costs
from poprisk._types import Array, ArrayLike, Label

_SQUARED = {"squared_error": 1.0, "half_squared_error": 0.5}


def empirical_risk(
    y: ArrayLike,
    predictions: Any,
    loss: LossLike,
    *,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> float:
    """The mean of `loss(y, prediction)` over the rows, with losses as a population names them.

    `predictions` are what the loss takes: labels or actions, numbers, probabilities, or
    `(mean, std)`. Under `Costs` or a callable, `y` is one column.

    >>> pr.empirical_risk([0, 1, 1, 0], [0, 0, 1, 1], pr.Costs(fp=1, fn=5))
    1.5
    """
    if isinstance(loss, str) and loss in _SQUARED and classes is pos_label is None:
        if ignore_index is not None:
            check_indexes(y=y, predictions=predictions, weights=weights)
            weights = _without_ignored(y, weights, ignore_index)
        return _SQUARED[loss] * float(squared_error(y, mean=predictions, weights=weights))
    if callable(loss) or isinstance(loss, Costs):
        check_indexes(y=y, predictions=predictions, weights=weights)
        rows = present_rows(y, weights, ignore_index)
        count = len(as_array(y, "y"))
        kept = slice(None) if rows.kept is None else rows.kept
        given = rows_of(_as_predictions(predictions, count), kept)
        if isinstance(loss, Costs):
            return _mean(_costs(rows, given, loss, classes, pos_label), rows)
        return _mean(losses_of(loss, widened(as_array(y, "y")).reshape(count)[kept], given), rows)
    check_choice(loss, "loss", LOSS_NAMES)
    options: dict[str, Any] = {
        "weights": weights,
        "classes": classes,
        "pos_label": pos_label,
        "ignore_index": ignore_index,
        "axis": axis,
    }
    if loss == "zero_one":
        return float(1 - accuracy(y, predictions, **options))
    if loss in ("cross_entropy", "brier_score"):
        rule = cross_entropy if loss == "cross_entropy" else brier_score
        return float(rule(y, probs=predictions, **options))
    if loss == "gaussian_nll":
        if not isinstance(predictions, (tuple, list)) or len(predictions) != 2:
            raise TypeError('under "gaussian_nll", predictions must be the pair (mean, std)')
        if ignore_index is not None:
            raise TypeError("ignore_index= is for labels; give those rows weight 0")
        return float(gaussian_nll(y, mean=predictions[0], std=predictions[1], weights=weights))
    return float(_SQUARED[loss] * brier_score(y, probs=predictions, **options))


def _without_ignored(y: ArrayLike, weights: ArrayLike, ignore_index: Label) -> Array:
    """Weights that are 0 where a real-valued y is `ignore_index`."""
    present = widened(as_numbers(y, "y")) != real_number(ignore_index, "ignore_index")
    if weights is None:
        return np.asarray(present)
    given = per_row(widened(as_numbers(weights, "weights")), "weights", present.shape)
    return np.where(present, flat_rows(given, present.shape).reshape(present.shape), 0)


def _as_predictions(predictions: Any, count: int) -> Any:
    if isinstance(predictions, tuple) and np.ndim(predictions[0]):
        return tuple(_as_predictions(part, count) for part in predictions)
    values = widened(as_array(predictions, "predictions"))
    if not values.ndim:
        return np.broadcast_to(values, count)
    if len(values) != count:
        raise ValueError(f"predictions has {len(values):,} rows, and y has {count:,}")
    return values[:, 0] if values.shape[1:] == (1,) else values


def _mean(losses: Array, rows: Rows) -> float:
    if rows.weights is None:
        return float(losses.mean())
    shares = rows.weights / rows.weights.max()
    return float((shares * losses).sum() / shares.sum())


def _costs(
    rows: Rows, predictions: Array, costs: Costs, classes: ArrayLike, pos_label: Label | None
) -> Array:
    count, actions = costs.matrix.shape
    if classes is None and pos_label is None and not (count == 2 and plain_binary(rows)):
        classes = range(count) if rows.labels.names is None else None
    codes, named = class_codes(rows, classes, pos_label)
    if len(named.labels) != count:
        raise ValueError(
            f"the costs have {count} classes, and y {len(named.labels)}; give classes="
        )
    if np.ndim(predictions) != 1:
        raise ValueError("under Costs, predictions must be one label or action per row")
    options = named.labels if actions == count else list(range(actions))
    chosen = positions_among(predictions, options, "predictions")
    if chosen.min() < 0:
        row = int(chosen.argmin())
        raise ValueError(
            f"predictions is {predictions[row]} at row {rows.given_row(row)}; it must be one of "
            f"{listing(options)}, so turn probabilities into actions with costs.decide()"
        )
    return np.asarray(costs.matrix[codes.astype(np.intp), chosen])
