"""The one definition of each rate, for a confusion and for every point of a sweep.

Counts are numbers or arrays. No formula multiplies two of them, so their scale does not matter.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from poprisk._inputs.options import real_number
from poprisk._results import Result
from poprisk._thresholds.costs import Costs, require_shape
from poprisk._types import Array
from poprisk._undefined import undefined


def ratio(part: Any, whole: Any) -> Any:
    """`part / whole`, where 0/0 is a silent NaN and any other division by 0 is `inf`."""
    if isinstance(whole, np.ndarray) or (not whole and isinstance(part, np.ndarray)):
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            return part / whole
    if whole:
        return part / whole
    return math.inf if part > 0 else math.nan


class Rate(NamedTuple):
    """A named function of the four counts. Where it is undefined, calling it gives a silent NaN."""

    formula: Callable[[Rates], Any]
    title: str
    undefined_when: str
    lower_is_better: bool = False

    def __call__(self, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
        return self.formula(Rates(tp=tp, fp=fp, fn=fn, tn=tn))

    def of(self, counts: Rates) -> Any:
        """The rate as users get it: a lone NaN comes with a warning."""
        value = self.formula(counts)
        if isinstance(value, np.ndarray) or value == value:
            return value
        return undefined(self.title, self.undefined_when)


def _tpr(c: Rates) -> Any:
    return ratio(c.tp, c.positives)


def _fnr(c: Rates) -> Any:
    return ratio(c.fn, c.positives)


def _fpr(c: Rates) -> Any:
    return ratio(c.fp, c.negatives)


def _tnr(c: Rates) -> Any:
    return ratio(c.tn, c.negatives)


def _mcc(c: Rates) -> Any:
    selected, rejected = c.tp + c.fp, c.fn + c.tn
    right = _tpr(c) * _tnr(c) * ratio(c.tp, selected) * ratio(c.tn, rejected)
    wrong = _fnr(c) * _fpr(c) * ratio(c.fp, selected) * ratio(c.fn, rejected)
    return right**0.5 - wrong**0.5


_NO_ROWS = "no row is present"
_NO_POSITIVE = "no row is positive"
_NO_NEGATIVE = "no row is negative"
_ONE_CLASS = "it needs both positive and negative rows"


def fbeta_rate(beta: float) -> Rate:
    """The F-score in which recall counts `beta` times as much as precision."""
    square = real_number(beta, "beta", 0, 1e100) ** 2
    of_recall, of_precision = square / (1 + square), 1 / (1 + square)
    return Rate(
        lambda c: ratio(c.tp, c.tp + of_recall * c.fn + of_precision * c.fp),
        "the F-score",
        "no row is positive or selected",
    )


def risk_rate(costs: Costs) -> Rate:
    """The mean cost of a row."""
    prices = zip(
        ("tn", "fp", "fn", "tp"), require_shape(costs, (2, 2)).ravel().tolist(), strict=True
    )
    charged = {cell: cost for cell, cost in prices if cost} or {"tp": 0.0}

    def formula(c: Rates) -> Any:
        total = c.total
        return sum(cost * ratio(getattr(c, cell), total) for cell, cost in charged.items())

    return Rate(formula, "the risk", _NO_ROWS, lower_is_better=True)


def net_benefit_rate(threshold: Any, kind: str | None) -> Rate:
    """`(tp - fp * odds) / total`, at the odds of a threshold on "probs" or "logits"."""
    if kind not in ("probs", "logits") or threshold is None:
        raise TypeError(
            "net benefit reads the threshold as a probability; pass probs= or logits=, "
            "not bare scores or hard labels"
        )
    cut = np.asarray(threshold, float)
    with np.errstate(all="ignore"):
        odds = np.exp(cut) if kind == "logits" else np.maximum(cut, 0) / np.maximum(1 - cut, 0)

    def formula(c: Rates) -> Any:
        total = c.total
        with np.errstate(invalid="ignore"):
            harm = np.where(c.fp == 0, 0.0, ratio(c.fp, total) * odds)
        return ratio(c.tp, total) - (harm if harm.ndim else float(harm))

    return Rate(formula, "net benefit", _NO_ROWS)


RATES: dict[str, Rate] = {
    "tpr": Rate(_tpr, "the true positive rate", _NO_POSITIVE),
    "fnr": Rate(_fnr, "the false negative rate", _NO_POSITIVE, lower_is_better=True),
    "fpr": Rate(_fpr, "the false positive rate", _NO_NEGATIVE, lower_is_better=True),
    "tnr": Rate(_tnr, "the true negative rate", _NO_NEGATIVE),
    "precision": Rate(lambda c: ratio(c.tp, c.tp + c.fp), "precision", "no row is selected"),
    "npv": Rate(
        lambda c: ratio(c.tn, c.tn + c.fn), "the negative predictive value", "no row is rejected"
    ),
    "f1": Rate(
        lambda c: ratio(2 * c.tp, c.tp + c.fp + c.positives), "F1", "no row is positive or selected"
    ),
    "accuracy": Rate(
        lambda c: ratio(c.tp + c.tn, (c.tp + c.tn) + (c.fp + c.fn)), "accuracy", _NO_ROWS
    ),
    "balanced_accuracy": Rate(lambda c: (_tpr(c) + _tnr(c)) / 2, "balanced accuracy", _ONE_CLASS),
    "mcc": Rate(_mcc, "the Matthews correlation", "the truth or the decision never varies"),
    "youden_j": Rate(lambda c: _tpr(c) - _fpr(c), "Youden's J", _ONE_CLASS),
    "positive_likelihood_ratio": Rate(
        lambda c: ratio(_tpr(c), _fpr(c)),
        "the positive likelihood ratio",
        "a class is absent or no row is selected",
    ),
    "negative_likelihood_ratio": Rate(
        lambda c: ratio(_fnr(c), _tnr(c)),
        "the negative likelihood ratio",
        "a class is absent or no row is rejected",
        lower_is_better=True,
    ),
    "positive_rate": Rate(lambda c: ratio(c.tp + c.fp, c.total), "the positive rate", _NO_ROWS),
    "base_rate": Rate(lambda c: ratio(c.positives, c.total), "the base rate", _NO_ROWS),
}
RATES |= {"recall": RATES["tpr"], "sensitivity": RATES["tpr"], "specificity": RATES["tnr"]}


def rate_named(name: str, beta: float | None = None) -> Rate:
    """An entry of `RATES`, or "fbeta" with its `beta`."""
    if not isinstance(name, str) or (name not in RATES and name != "fbeta"):
        raise ValueError(f"{name!r} is not a rate; choose from {', '.join([*RATES, 'fbeta'])}")
    if (name == "fbeta") != (beta is not None):
        raise TypeError('"fbeta" and beta= go together')
    if beta is not None:
        return fbeta_rate(beta)
    return RATES[name]


def _attribute(name: str, doc: str) -> Any:
    rate = RATES[name]
    return property(lambda counts: rate.of(counts), doc=doc)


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
    def total(self) -> Any:
        """The weight of all rows."""
        return self.positives + self.negatives

    tpr = recall = sensitivity = _attribute("tpr", "The share of positives that are selected.")
    fnr = _attribute("fnr", "The share of positives that are rejected.")
    fpr = _attribute("fpr", "The share of negatives that are selected.")
    tnr = specificity = _attribute("tnr", "The share of negatives that are rejected.")
    precision = _attribute("precision", "The share of selected rows that are positive.")
    npv = _attribute("npv", "The share of rejected rows that are negative.")
    f1 = _attribute("f1", "The harmonic mean of precision and recall.")
    accuracy = _attribute("accuracy", "The share of rows that are decided rightly.")
    balanced_accuracy = _attribute("balanced_accuracy", "The mean recall of the classes.")
    mcc = _attribute("mcc", "The Matthews correlation of truth and decision.")
    youden_j = _attribute("youden_j", "`tpr - fpr`.")
    positive_likelihood_ratio = _attribute("positive_likelihood_ratio", "`tpr / fpr`.")
    negative_likelihood_ratio = _attribute("negative_likelihood_ratio", "`fnr / tnr`.")
    positive_rate = _attribute("positive_rate", "The share of rows that are selected.")
    base_rate = _attribute("base_rate", "The share of rows that are positive.")

    def fbeta(self, beta: float) -> Any:
        """`(1 + beta²) tp / ((1 + beta²) tp + beta² fn + fp)`, for `beta` from 0 up."""
        return fbeta_rate(beta).of(self)

    def risk(self, costs: Costs) -> Any:
        """The mean cost of a row."""
        return risk_rate(costs).of(self)


def matrix_risk(matrix: Array, costs: Costs) -> float:
    """The mean cost of a row, from counts by truth and action."""
    prices, total = require_shape(costs, matrix.shape), matrix.sum()
    return float(np.vdot(matrix / total, prices)) if total else undefined("the risk", _NO_ROWS)
