"""A ranking read as probabilities: all that calibration needs to know of the rows."""

import math
from typing import Any, NamedTuple

import numpy as np

from poprisk._calibration.problems import top_label_batch
from poprisk._inputs import Batch
from poprisk._inputs.decisions import score_dtype
from poprisk._inputs.groups import flat_rows
from poprisk._inputs.precision import FLOAT64, result_dtype, widened
from poprisk._ranking import Ranking, ranking_of
from poprisk._transforms import sigmoid
from poprisk._types import Array

NO_ROWS = "every row is ignored or has weight 0"


class RankedRows(NamedTuple):
    """The rows that are present, in the order of the steps, which start at `starts`."""

    order: Array
    starts: Array
    outcomes: Array
    weights: Array | None


class Forecasts(NamedTuple):
    """One step per distinct prediction, from the highest down.

    Logits stay apart even where their probabilities round to the same number.
    """

    probs: Array
    positives: Array
    negatives: Array
    logits: Array | None
    dtype: np.dtype[Any]  # of the predictions as they were given
    unit: float  # sum(w^2) / sum(w), which sizes the noise where `rows` are not kept
    rows: RankedRows | None
    batch: Batch | None = None  # the binary one that was ranked, if it is at hand


def forecasts_of(batch: Batch, *, ordered: bool = False) -> Forecasts:
    """Rank a batch, by its top label if it is multiclass. Weighted noise needs `ordered`."""
    binary = top_label_batch(batch)
    return as_forecasts(
        ranking_of(binary, soft=True, ordered=ordered),
        binary.kind,
        score_dtype(binary),
        unit=1.0 if binary.weights is None else math.nan,
        batch=binary,
    )


def as_forecasts(
    ranking: Ranking,
    kind: str = "probs",
    dtype: np.dtype[Any] = FLOAT64,
    *,
    unit: float = 1.0,
    batch: Batch | None = None,
) -> Forecasts:
    """A ranking of probabilities or logits. The rows are kept if it has their order and batch."""
    probs, logits = ranking.scores, None
    if kind == "logits":
        logits = ranking.scores
        if len(logits):
            # At the precision of a fused pass, so that both put a row in the same bin.
            probs = sigmoid(logits.astype(result_dtype(np.empty(0, dtype)), copy=False))
            probs = np.minimum.accumulate(probs, dtype=FLOAT64)
    rows = None if batch is None or ranking.order is None else _ranked_rows(ranking, batch)
    return Forecasts(probs, ranking.positives, ranking.negatives, logits, dtype, unit, rows, batch)


def _ranked_rows(ranking: Ranking, batch: Batch) -> RankedRows:
    order, starts = ranking.order, ranking.starts
    assert order is not None
    assert starts is not None
    assert batch.truth is not None

    def in_order(column: Array) -> Array:
        return widened(flat_rows(column, batch.shape)[order]).astype(FLOAT64, copy=False)

    labels = in_order(batch.truth)
    positive = 1 if batch.positive is None else batch.positive
    outcomes = np.where((labels > 0) & (labels < 1) & (positive == 1), labels, labels == positive)
    weights = None if batch.weights is None else in_order(batch.weights)
    return RankedRows(order, starts, outcomes, weights)
