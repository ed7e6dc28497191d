"""The counts at every threshold."""

from functools import cached_property
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import one_of
from poprisk._inputs.arrays import FLOAT64, as_numbers, at_precision, widened
from poprisk._inputs.decisions import score_dtype
from poprisk._ranking import CURVE, MASSES, PRECISION, rank
from poprisk._results import frozen
from poprisk._thresholds.areas import binary_batch, checked_auc, checked_average_precision
from poprisk._thresholds.rates import Rates
from poprisk._types import Array, ArrayLike, Label


class Sweep(Rates):
    """The counts and rates of `score >= threshold`, as one array each."""

    _fields = ("thresholds", "tp", "fp", "fn", "tn")
    thresholds: Array
    _curve: dict[str, Array]  # at every distinct score
    _points: Array | slice  # of that curve, at `thresholds`
    _auc: float
    _average_precision: float

    @property
    def positives(self) -> Any:
        return self._curve["tp"][-1].item()

    @property
    def negatives(self) -> Any:
        return self._curve["fp"][-1].item()

    @cached_property
    def fn(self) -> Array:
        return self._below[0]

    @cached_property
    def tn(self) -> Array:
        return self._below[1]

    @cached_property
    def _below(self) -> list[Array]:
        curve = self._curve
        if "positives" not in curve:
            return [frozen(self.positives - self.tp), frozen(self.negatives - self.fp)]
        # Weights are summed from the bottom up, since a difference would lose a small remainder.
        upward = _core.curve(curve["positives"][::-1], curve["negatives"][::-1], CURVE)[3]
        return [frozen(upward[name][::-1][self._points]) for name in ("tp", "fp")]

    def auc(self) -> float:
        """The exact area under the ROC curve, whichever thresholds were given."""
        return checked_auc(self._auc)

    def average_precision(self) -> float:
        """The exact average precision, whichever thresholds were given."""
        return checked_average_precision(self._average_precision)


def sweep(
    y: ArrayLike,
    scores: ArrayLike = None,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    thresholds: ArrayLike = None,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Sweep:
    """Sort once, and count the rows with `score >= threshold` at each threshold.

    Given `thresholds` keep their order. Otherwise they descend through the distinct scores from
    `inf`, where nothing is selected; that first one is NaN if a score is itself `inf`.

    >>> pr.sweep([0, 1, 1], [0.2, 0.2, 0.9]).tp
    array([0, 1, 2])
    """
    kind, predictions = one_of(scores=scores, probs=probs, logits=logits)
    batch = binary_batch(y, kind, predictions, weights, classes, pos_label, ignore_index, axis)
    _, auc, average_precision, curve = rank(
        batch, CURVE | PRECISION | (0 if weights is None else MASSES)
    )
    points: Array | slice = slice(None)
    cuts = curve["thresholds"]
    if thresholds is not None:
        given = np.array(widened(as_numbers(thresholds, "thresholds")), FLOAT64, ndmin=1)
        if given.ndim != 1 or np.isnan(given).any():
            raise ValueError("thresholds must be a sequence of numbers, without NaN")
        points = (
            len(cuts) - 1 - np.searchsorted(cuts[:0:-1], at_precision(given, score_dtype(batch)))
        )
        cuts = given
    return Sweep(
        thresholds=frozen(cuts),
        tp=frozen(curve["tp"][points]),
        fp=frozen(curve["fp"][points]),
        _curve=curve,
        _points=points,
        _auc=auc,
        _average_precision=average_precision,
    )
