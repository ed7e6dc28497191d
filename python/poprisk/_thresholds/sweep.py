"""The counts at every threshold."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from poprisk import _core
from poprisk._inputs import one_of
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.decisions import score_dtype
from poprisk._inputs.options import real_number
from poprisk._inputs.precision import FLOAT64, at_precision, widened
from poprisk._ranking import CURVE, MASSES, PRECISION, Ranking, rank, threshold_above
from poprisk._results import frozen
from poprisk._thresholds import roc
from poprisk._thresholds.areas import binary_batch, checked_auc, checked_average_precision
from poprisk._thresholds.best import best_point
from poprisk._thresholds.costs import Costs, open_rate
from poprisk._thresholds.counts import Confusion
from poprisk._thresholds.rates import Rates, net_benefit_rate
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import undefined

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Sweep(Rates):
    """The counts and rates of `score >= threshold`, as one array each.

    Areas, `at` and the other summaries use every distinct score, whichever thresholds were given.
    """

    _fields = ("thresholds", "tp", "fp", "fn", "tn")
    thresholds: Array
    kind: str  # "scores", "probs" or "logits"
    _dtype: np.dtype[Any]  # of the scores
    _curve: dict[str, Array]  # at every distinct score; weighted ones also keep their masses
    _points: Array | None  # of that curve, where thresholds were given
    _auc: float
    _average_precision: float

    @staticmethod
    def from_ranking(
        ranking: Ranking,
        kind: str = "scores",
        dtype: np.dtype[Any] = FLOAT64,
        thresholds: ArrayLike = None,
    ) -> Sweep:
        """The sweep of distinct descending scores, with the weight of each class at each."""
        scores, positives, negatives = ranking[:3]
        counted = positives.dtype.kind in "iu" and negatives.dtype.kind in "iu"
        _, auc, average_precision, curve = _core.curve(positives, negatives, CURVE)
        if counted:
            curve = {name: sums.astype(np.int64) for name, sums in curve.items()}
        else:
            curve |= {"positives": positives, "negatives": negatives}
        curve["thresholds"] = np.concatenate([[threshold_above(scores)], scores])
        return _assemble(curve, auc, average_precision, kind, dtype, thresholds)

    @property
    def positives(self) -> Any:
        return self._curve["tp"].item(-1)

    @property
    def negatives(self) -> Any:
        return self._curve["fp"].item(-1)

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
        points = slice(None) if self._points is None else self._points
        totals = {"tp": self.positives, "fp": self.negatives}
        return [frozen(np.minimum(upward[n][::-1][points], total)) for n, total in totals.items()]

    @property
    def net_benefit(self) -> Any:
        """`(tp - fp * t / (1 - t)) / total` at each threshold probability `t`."""
        return net_benefit_rate(self.thresholds, self.kind).of(self)

    def auc(self, max_fpr: float | None = None, standardized: bool = False) -> float:
        """The exact area under the ROC curve, up to a false positive rate of `max_fpr`.

        `standardized` maps a partial area linearly so that chance is 0.5 and perfection 1.
        """
        if max_fpr is None:
            return checked_auc(self._auc)
        return checked_auc(roc.partial_auc(self._curve, max_fpr, standardized))

    def average_precision(self) -> float:
        """The exact average precision."""
        return checked_average_precision(self._average_precision)

    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic of the classes' scores: the largest `|tpr - fpr|`."""
        if not (self.positives and self.negatives):
            return undefined("the KS statistic", "it needs both positive and negative rows")
        gaps = self._whole().youden_j
        return float(max(gaps.max(), -gaps.min()))

    def equal_error_rate(self) -> float:
        """The error rate where the ROC curve, straight between its points, has `fpr == fnr`."""
        if not (self.positives and self.negatives):
            return undefined("the equal error rate", "it needs both positive and negative rows")
        return roc.equal_error_rate(self._curve)

    def convex_hull(self) -> Sweep:
        """The sweep of the corners of the ROC convex hull, with the scores between them pooled."""
        return Sweep.from_ranking(roc.hull(self._ranking()), self.kind, self._dtype)

    def at(self, threshold: float) -> Confusion:
        """The confusion of `score >= threshold`."""
        return self._with_thresholds([real_number(threshold, "threshold")])._confusion(0)

    def best(
        self,
        objective: str | Costs,
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        max_positive_rate: float | None = None,
        beta: float | None = None,
    ) -> Confusion:
        """The confusion at the threshold with the best rate, or the lowest risk under costs.

        Ties go to the highest threshold. Constraints that no threshold meets raise `ValueError`.

        >>> pr.sweep([0, 1, 0, 1, 1], [1, 2, 3, 4, 5]).best("recall", min_precision=0.9)
        Confusion(tp=2, fp=0, fn=1, tn=2, threshold=4)
        """
        bounds = {
            "min_precision": min_precision,
            "min_recall": min_recall,
            "max_fpr": max_fpr,
            "max_positive_rate": max_positive_rate,
        }
        return self._confusion(best_point(self, self.thresholds, objective, beta, bounds))

    def with_base_rate(self, base_rate: float) -> Sweep:
        """The sweep of these scores where this share of rows, in (0, 1), is positive.

        Each class is reweighted, so `tpr`, `fpr` and the total weight stay as they are.

        >>> pr.sweep([0, 1], [0.3, 0.3]).with_base_rate(0.01).precision
        array([ nan, 0.01])
        """
        rate = open_rate(base_rate, "base_rate")
        if not (self.positives and self.negatives):
            raise ValueError("another base rate needs both positive and negative rows")
        scores, positives, negatives, *_ = self._ranking()
        shifted = Ranking(
            scores,
            positives / self.positives * (rate * self.total),
            negatives / self.negatives * ((1 - rate) * self.total),
        )
        given = None if self._points is None else self.thresholds
        return Sweep.from_ranking(shifted, self.kind, self._dtype, given)

    def plot(
        self,
        ax: Axes | None = None,
        kind: str = "roc",
        *,
        costs: Costs | None = None,
        label: str | None = None,
    ) -> Axes:
        """Draw the "roc", "precision_recall", "cost" (under `costs`) or "decision" curve.

        Curves that are drawn on the same `ax` take the next colour, and `label` names them.
        """
        from poprisk._thresholds.pictures import draw_sweep

        return draw_sweep(self, ax, kind, costs, label)

    def _whole(self) -> Sweep:
        """This sweep at every distinct score."""
        return self if self._points is None else self._with_thresholds(None)

    def _with_thresholds(self, thresholds: ArrayLike) -> Sweep:
        return _assemble(
            self._curve, self._auc, self._average_precision, self.kind, self._dtype, thresholds
        )

    def _ranking(self) -> Ranking:
        curve = self._curve
        if "positives" in curve:
            return Ranking(curve["thresholds"][1:], curve["positives"], curve["negatives"])
        return Ranking(curve["thresholds"][1:], np.diff(curve["tp"]), np.diff(curve["fp"]))

    def _confusion(self, point: int) -> Confusion:
        tp, fp = self.tp.item(point), self.fp.item(point)
        if "positives" in self._curve:
            fn, tn = self.fn.item(point), self.tn.item(point)
        else:
            fn, tn = self.positives - tp, self.negatives - fp
        return Confusion(
            tp=tp, fp=fp, fn=fn, tn=tn, threshold=self.thresholds.item(point), kind=self.kind
        )


def _assemble(
    curve: dict[str, Array],
    auc: float,
    average_precision: float,
    kind: str,
    dtype: np.dtype[Any],
    thresholds: ArrayLike,
) -> Sweep:
    cuts, tp, fp, points = curve["thresholds"], curve["tp"], curve["fp"], None
    if thresholds is not None:
        given = np.array(widened(as_numbers(thresholds, "thresholds")), FLOAT64, ndmin=1)
        if given.ndim != 1 or not given.size or np.isnan(given).any():
            raise ValueError("thresholds must be a sequence of one or more numbers, without NaN")
        points = len(cuts) - 1 - np.searchsorted(cuts[:0:-1], at_precision(given, dtype))
        cuts, tp, fp = given, tp[points], fp[points]
    return Sweep(
        thresholds=frozen(cuts),
        tp=frozen(tp),
        fp=frozen(fp),
        kind=kind,
        _dtype=dtype,
        _curve=curve,
        _points=points,
        _auc=auc,
        _average_precision=average_precision,
    )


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
    return _assemble(curve, auc, average_precision, kind, score_dtype(batch), thresholds)
