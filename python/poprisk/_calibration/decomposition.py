"""A score as miscalibration - discrimination + uncertainty."""

import math
from typing import Any, Literal

import numpy as np

from poprisk._calibration.bins import batch_bin_sums
from poprisk._calibration.forecasts import NO_ROWS, Forecasts, forecasts_of
from poprisk._calibration.isotonic import isotonic_fit
from poprisk._calibration.problems import KINDS, binary_problems, top_label_batch
from poprisk._inputs import class_batch, one_of
from poprisk._inputs.options import check_choice
from poprisk._inputs.precision import at_precision
from poprisk._inputs.weights import moderated
from poprisk._losses import binary_cross_entropy, brier_score
from poprisk._results import Result, brief
from poprisk._thresholds import Costs
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import undefined

_LOSSES = {"brier_score": brier_score, "cross_entropy": binary_cross_entropy}
_INFINITE = (
    "the score is infinite because an outcome that was given probability 0 happened; "
    "pass logits= if the probabilities were rounded from them"
)


class Decomposition(Result):
    """`score = miscalibration - discrimination + uncertainty`, all in the units of the loss.

    `note` says why a score is infinite, and is otherwise None.
    """

    _fields = ("score", "miscalibration", "discrimination", "uncertainty")
    score: float
    miscalibration: float
    discrimination: float
    uncertainty: float

    @property
    def note(self) -> str | None:
        return _INFINITE if self.score == math.inf else None

    def __repr__(self) -> str:
        text = super().__repr__()
        return text if self.note is None else f"{text[:-1]}, note={brief(self.note)})"


def decompose(
    y: ArrayLike,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    loss: Literal["brier_score", "cross_entropy"] | Costs = "brier_score",
    kind: Literal["top_label", "classwise"] = "top_label",
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Decomposition:
    """Split a mean loss into `miscalibration - discrimination + uncertainty`.

    Uncertainty is the loss of always predicting the base rate. Miscalibration is what isotonic
    recalibration on these rows would save, and discrimination is what the recalibrated forecast
    gains over the base rate. Under a binary `Costs` the loss is that of acting at its threshold,
    and a forecast exactly there is charged the mean of both actions.

    Multiclass predictions are judged by their top label, or "classwise": the sum over the
    classes, each against the rest, which for the Brier score is the multiclass score.

    >>> pr.decompose([0, 0, 1, 1], probs=[0.25, 0.25, 0.75, 0.75])
    Decomposition(score=0.0625, miscalibration=0.0625, discrimination=0.25, uncertainty=0.25)
    """
    _check_loss(loss)
    check_choice(kind, "kind", KINDS)
    name, predictions = one_of(probs=probs, logits=logits)
    batch = class_batch(y, name, predictions, weights, classes, pos_label, ignore_index, axis)
    batch = moderated(batch)[0]
    if kind == "top_label" and loss == "cross_entropy":
        batch = top_label_batch(batch, as_logits=True)
    parts = [_terms(forecasts_of(problem), loss) for problem in binary_problems(batch, kind)]
    return _result(*map(sum, zip(*parts, strict=True)))


def decomposition_of(
    forecasts: Forecasts, loss: str | Costs = "brier_score", split: float = 0.0
) -> Decomposition:
    """`decompose` from a ranking. Without its batch, the Brier score needs `split`: mean y(1-y)."""
    _check_loss(loss)
    terms = _terms(forecasts, loss)
    return _result(*(max(term - split, 0.0) for term in terms) if split else terms)


def _check_loss(loss: Any) -> None:
    if isinstance(loss, Costs):
        if not loss.is_binary:
            raise ValueError(
                f"loss has a cost matrix of shape {loss.matrix.shape}; "
                "a decomposition needs two classes and two actions"
            )
    elif not isinstance(loss, str) or loss not in _LOSSES:
        raise ValueError(f"loss is {loss!r}; choose 'brier_score', 'cross_entropy' or a Costs")


def _result(score: float, recalibrated: float, uncertainty: float) -> Decomposition:
    if math.isnan(score):
        undefined("the decomposition", NO_ROWS)
    # Neither difference can be negative, but for rounding.
    return Decomposition(
        score=score,
        miscalibration=max(score - recalibrated, 0.0),
        discrimination=max(uncertainty - recalibrated, 0.0),
        uncertainty=uncertainty,
    )


def _terms(forecasts: Forecasts, loss: str | Costs) -> tuple[float, float, float]:
    """The mean loss of the forecasts, of their isotonic fit and of the base rate."""
    if not len(forecasts.probs):
        return math.nan, math.nan, math.nan
    _, positives, negatives = isotonic_fit(forecasts.positives, forecasts.negatives)
    overall = positives.sum(keepdims=True), negatives.sum(keepdims=True)
    weight = (overall[0] + overall[1]).item()
    if isinstance(loss, Costs):
        total = _total_cost(forecasts, loss)
    else:
        logits = forecasts.logits
        given = {"probs": forecasts.probs} if logits is None else {"logits": logits}
        total = _total_loss(forecasts.positives, forecasts.negatives, loss, **given)
    totals = total, _least_loss(positives, negatives, loss), _least_loss(*overall, loss)
    excess = _split_excess(forecasts) if loss == "brier_score" else 0.0
    score, recalibrated, uncertainty = (
        max(each - excess, 0.0) if excess else each for each in totals
    )
    return score / weight, recalibrated / weight, uncertainty / weight


def _split_excess(forecasts: Forecasts) -> float:
    """A ranking splits a fractional outcome between the classes, which adds `y (1 - y)`."""
    batch = forecasts.batch
    if batch is None or batch.truth is None or batch.truth.dtype.kind in "biu":
        return 0.0
    return float(batch_bin_sums(batch._replace(wide=True), 1).fractions.item())


def _total_loss(positives: Array, negatives: Array, loss: str, **given: Any) -> float:
    return float(
        sum(
            _LOSSES[loss](np.full(len(masses), outcome), weights=masses, reduction="sum", **given)
            for outcome, masses in ((True, positives), (False, negatives))
        )
    )


def _least_loss(positives: Array, negatives: Array, loss: str | Costs) -> float:
    """The total loss when each block is given its own rate."""
    if isinstance(loss, Costs):
        return float((np.column_stack([negatives, positives]) @ loss.matrix).min(1).sum())
    # Both losses treat the classes alike, and the rarer one's rate cannot round to 1.
    rare, common = np.minimum(positives, negatives), np.maximum(positives, negatives)
    return _total_loss(rare, common, loss, probs=rare / (rare + common))


def _total_cost(forecasts: Forecasts, costs: Costs) -> float:
    scores, threshold = forecasts.probs, costs.threshold
    if forecasts.logits is not None:
        scores, threshold = forecasts.logits, costs.logit_threshold
    edge = at_precision(threshold, forecasts.dtype)
    above, reached = np.count_nonzero(scores > edge), np.count_nonzero(scores >= edge)
    total = 0.0
    for masses, (passing, acting) in zip(
        (forecasts.negatives, forecasts.positives), costs.matrix, strict=True
    ):
        tied = masses[above:reached].sum() / 2
        total += acting * (masses[:above].sum() + tied) + passing * (masses[reached:].sum() + tied)
    return float(total)
