"""A ranking with what its standard errors need, and what is read from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._calibration.decomposition import Decomposition, decomposition_of
from poprisk._calibration.forecasts import Forecasts, as_forecasts
from poprisk._calibrators.line import CalibrationLine, line_influence, line_of
from poprisk._calibrators.rows import to_logits
from poprisk._inputs.batch import batch_of
from poprisk._inputs.precision import BFLOAT16, FLOAT64
from poprisk._ranking import CURVE, Ranking, ranking_of
from poprisk._thresholds.sweep import Sweep
from poprisk._types import Array


class Steps(NamedTuple):
    """Distinct scores from the highest down, with each class's weight and squared weight there."""

    scores: Array
    positives: Array
    negatives: Array
    positive_squares: Array | None = None  # None where every weight is 1
    negative_squares: Array | None = None

    def squares(self) -> tuple[Array, Array]:
        if self.positive_squares is None or self.negative_squares is None:
            return self.positives, self.negatives
        return self.positive_squares, self.negative_squares


class Areas(NamedTuple):
    auc: float
    average_precision: float
    positives: float
    negatives: float


def ranking_of_rows(
    scores: Array, outcomes: Array, weights: Array | None, ordered: bool
) -> Ranking:
    """Rank rows that are checked and present."""
    if not scores.size:
        none = np.zeros(0, np.int64)
        return Ranking(np.zeros(0), none, none, none, np.zeros(1, np.int64))
    batch = batch_of(outcomes, scores, "scores", weights)
    return ranking_of(batch, soft=outcomes.dtype != bool, ordered=ordered)


def steps_of(scores: Array, outcomes: Array, weights: Array | None) -> Steps:
    """Sort rows that are checked and present."""
    ranking = ranking_of_rows(scores, outcomes, weights, ordered=weights is not None)
    return steps_from(ranking, outcomes, weights)


def steps_from(ranking: Ranking, outcomes: Array, weights: Array | None) -> Steps:
    """The steps of a ranking, which has its row order if there are weights."""
    scores, positives, negatives, order, starts = ranking
    if weights is None or not scores.size:
        return Steps(scores, positives, negatives)
    if len(scores) == len(weights):
        each = positives + negatives
        return Steps(scores, positives, negatives, positives * each, negatives * each)
    assert starts is not None
    squares = weights[order] ** 2
    of_positives = squares * outcomes[order]
    sums = (np.add.reduceat(terms, starts[:-1]) for terms in (of_positives, squares - of_positives))
    return Steps(scores, positives, negatives, *sums)


@dataclass(frozen=True, eq=False)
class Ranked:
    """What several metrics read from one ranking, each computed once."""

    steps: Steps
    kind: str
    dtype: str = "float64"
    split: float = 0.0  # the mean of y (1 - y), which steps cannot tell from two hard rows

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(*self.steps[:3])

    @cached_property
    def areas(self) -> Areas:
        totals, auc, precision, _ = _core.curve(self.steps.positives, self.steps.negatives, 0)
        return Areas(auc, precision, totals[3], totals[4])

    def curve(self) -> tuple[Array, Array]:
        """The true and the false positives, from a point before the first step."""
        arrays = _core.curve(self.steps.positives, self.steps.negatives, CURVE)[3]
        return arrays["tp"], arrays["fp"]

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep.from_ranking(self.ranking, self.kind, self._precision)

    @cached_property
    def forecasts(self) -> Forecasts:
        unit = 1.0
        if self.steps.positive_squares is not None:
            weight = self.steps.positives.sum() + self.steps.negatives.sum()
            unit = float(sum(squares.sum() for squares in self.steps.squares()) / weight)
        return as_forecasts(self.ranking, self.kind, self._precision, unit=unit)

    @cached_property
    def line(self) -> CalibrationLine:
        return line_of(self.ranking, self.kind)

    @cached_property
    def line_slopes(self) -> Array:
        """The derivatives of slope and intercept in the positive and negative weight of a step."""
        scores, positives, negatives = self.steps[:3]
        masses = np.concatenate([positives, negatives])
        held = np.flatnonzero(masses)
        logits = to_logits(scores, self.kind).take(held, mode="wrap")
        influence = line_influence(self.line, held < len(scores), logits, masses[held])
        slopes = np.zeros((2, len(masses)))
        slopes[:, held] = influence[:2] / masses.sum()
        return slopes.reshape(2, 2, -1)

    @cached_property
    def brier_parts(self) -> Decomposition:
        return decomposition_of(self.forecasts, "brier_score", self.split)

    @property
    def _precision(self) -> np.dtype[Any]:
        if self.dtype == "float64":
            return FLOAT64
        return BFLOAT16 if self.dtype == "bfloat16" else np.dtype(self.dtype)
