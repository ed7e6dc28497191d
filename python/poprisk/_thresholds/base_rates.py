"""Correcting predictions for a change of base rates."""

from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, explain, one_of, unlabelled_batch
from poprisk._inputs.alignment import check_per_class
from poprisk._inputs.arrays import as_numbers, row_text
from poprisk._inputs.decisions import checked_scores
from poprisk._inputs.precision import FLOAT64, result_dtype, widened
from poprisk._types import Array, ArrayLike

_SUM_TOLERANCE = 1e-2  # shares that were rounded for a table still pass; counts do not
_LEAST_SHARE = 1e-100  # ratios of ratios stay finite
_FLOAT32_RATIO = 1e15
_LIFT = 2.0**400  # raises every factor above 1, exactly, so that no product underflows


def shift_base_rates(
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    old: ArrayLike,
    new: ArrayLike,
    axis: int = -1,
) -> Any:
    """Predictions made at the base rates `old`, as they should be at `new`; of the same kind.

    Each class's probability is multiplied by `new / old`, and the row is normalised again. A base
    rate is the share of positives, or one share per class. This assumes that only the mix of the
    classes has changed, as it does under undersampling.

    >>> pr.shift_base_rates(probs=[0.5, 0.9], old=0.5, new=0.1)
    array([0.1, 0.5])
    """
    kind, predictions = one_of(probs=probs, logits=logits)
    given = as_numbers(predictions, kind)
    batch = unlabelled_batch(kind, given, None, axis)
    class_axis = batch.axis if batch.columns is None else batch.columns[0]
    classes = 2 if class_axis is None else given.shape[class_axis]
    before, after = _shares(old, "old", classes), _shares(new, "new", classes)
    if not all(before) or (classes == 2 and not all(after)):
        raise ValueError(
            "old must give every class a share above 0, and so must new if there are two classes"
        )
    if class_axis is None:
        shifted = _shift_binary(batch, (after[1] / before[1]) / (after[0] / before[0]))
        return shifted.reshape(given.shape) if given.ndim else float(shifted)
    if batch.axis is None:
        checked_scores(batch)
    elif faults := _core.top_label(batch, None, None)[0]:
        raise explain(batch, faults)
    factors = np.divide(after, before).reshape(-1, *[1] * (given.ndim - class_axis - 1))
    shifted = _shift_classes(widened(given), kind, factors, class_axis, batch.shape)
    return shifted.astype(result_dtype(given), copy=False)


def _shares(rates: ArrayLike, name: str, classes: int) -> list[float]:
    if classes == 2 and type(rates) is float and _LEAST_SHARE <= rates <= 1:
        return [1 - rates, rates]
    check_per_class(rates, name, None)
    shares = np.array(widened(as_numbers(rates, name)), FLOAT64)
    if shares.ndim == 0 and classes == 2:
        shares = np.array([1 - shares, shares])
    if shares.shape != (classes,) or not (
        ((shares >= 0) & (shares <= 1)).all() and abs(shares.sum() - 1) <= _SUM_TOLERANCE
    ):
        raise ValueError(
            f"{name} must be {'the share of positives, or ' if classes == 2 else ''}"
            f"{classes} shares that sum to 1, one per class; divide counts by their sum"
        )
    if ((shares > 0) & (shares < _LEAST_SHARE)).any():
        raise ValueError(f"{name} holds a share above 0 but below {_LEAST_SHARE:g}, the limit")
    return shares.tolist()  # type: ignore[no-any-return]


def _shift_binary(batch: Batch, odds_ratio: float) -> Array:
    shifted = np.empty(batch.shape, result_dtype(batch.values))
    if not 1 / _FLOAT32_RATIO < odds_ratio < _FLOAT32_RATIO:
        batch = batch._replace(wide=True)
    if faults := _core.shift_odds(batch, shifted, odds_ratio)[0]:
        raise explain(batch, faults)
    return shifted


def _shift_classes(
    values: Array, kind: str, factors: Array, axis: int, rows: tuple[int, ...]
) -> Array:
    with np.errstate(divide="ignore"):
        shifted: Array = (
            values + np.log(factors) if kind == "logits" else values * (factors * _LIFT)
        )
    if not factors.all():
        lost = shifted.max(axis) == (-np.inf if kind == "logits" else 0)
        if lost.any():
            raise ValueError(
                f"{kind} allows only classes whose new share is 0 at "
                f"{row_text(int(lost.argmax()), rows)}: drop such rows"
            )
    if kind == "probs":
        shifted /= shifted.sum(axis, keepdims=True)
    return shifted
