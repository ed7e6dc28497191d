"""The one definition of each rate, for a confusion and for every point of a sweep."""

from typing import Any

import numpy as np

from poprisk._results import Result
from poprisk._undefined import undefined


class Rates(Result):
    """Rates of the counts `tp`, `fp`, `fn` and `tn`, which are numbers or arrays."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any

    @property
    def positives(self) -> Any:
        """The weight of the positive rows."""
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        """The weight of the negative rows."""
        return self.fp + self.tn

    @property
    def tpr(self) -> Any:
        """The true positive rate: the share of positives that are selected."""
        return _ratio(self.tp, self.positives, "the true positive rate", "no row is positive")

    @property
    def fpr(self) -> Any:
        """The false positive rate: the share of negatives that are selected."""
        return _ratio(self.fp, self.negatives, "the false positive rate", "no row is negative")

    @property
    def precision(self) -> Any:
        """The share of selected rows that are positive."""
        return _ratio(self.tp, self.tp + self.fp, "precision", "no row is selected")

    @property
    def f1(self) -> Any:
        """The harmonic mean of precision and recall."""
        return _ratio(
            2 * self.tp, self.tp + self.fp + self.positives, "F1", "no row is positive or selected"
        )

    @property
    def mcc(self) -> Any:
        """The Matthews correlation of truth and decision."""
        total = (self.positives + self.negatives) or 1
        tp, fp, fn, tn = (count / total for count in (self.tp, self.fp, self.fn, self.tn))
        spread = ((tp + fp) * (fn + tn)) ** 0.5 * ((tp + fn) * (fp + tn)) ** 0.5
        return _ratio(
            tp * tn - fp * fn,
            spread,
            "the Matthews correlation",
            "the truth or the decision never varies",
        )


def _ratio(part: Any, whole: Any, what: str, reason: str) -> Any:
    """0/0 is NaN: silently in an array, and with a warning alone."""
    if isinstance(part, np.ndarray):
        with np.errstate(invalid="ignore"):
            return part / whole
    return part / whole if whole else undefined(what, reason)
