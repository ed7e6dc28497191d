"""The areas of each column of a matrix of scores. Nothing here warns."""

from typing import NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, explain
from poprisk._inputs.batch import batch_of
from poprisk._inputs.precision import FLOAT64, result_dtype, widened
from poprisk._inputs.weights import moderated, spread_weights
from poprisk._ranking import exact_scores
from poprisk._thresholds.tally import present_rows, sums_by_code
from poprisk._transforms import log_softmax, logsumexp
from poprisk._types import Array

_SATURATED = -1e-30  # a log-probability above this is close to rounding to 0 in float32


class ColumnAreas(NamedTuple):
    """One value per column; NaN where it is undefined. The weights may have been rescaled."""

    auc: Array
    average_precision: Array
    positives: Array
    negatives: Array


class ClassRows(NamedTuple):
    """The checked, present rows of a multiclass batch, with scores that compare across rows."""

    labels: Array
    scores: Array
    weights: Array | None


def class_rows(batch: Batch) -> ClassRows:
    """Check a multiclass batch of hard labels, and prepare it for ranking."""
    assert batch.axis is not None
    assert batch.truth is not None
    if faults := _core.accuracy(batch, None, 1)[0]:
        raise explain(batch, faults)
    kept, weights = present_rows(moderated(batch)[0])
    values = batch.values if batch.kind == "logits" else exact_scores(batch, False).values
    if batch.axis != values.ndim - 1:
        values = np.moveaxis(values, batch.axis, -1)
    scores = values.reshape(-1, values.shape[-1])[kept]
    labels = widened(batch.truth).reshape(-1)[kept].astype(np.int32)
    if batch.kind == "logits" and len(scores):
        scores = _comparable(scores)
    return ClassRows(labels, scores, weights)


def one_vs_rest(rows: ClassRows, precision: bool = False) -> ColumnAreas:
    """Each class against all others."""
    labels, scores, weights = rows
    if not len(labels):
        return ColumnAreas(*np.repeat([[np.nan], [np.nan], [0], [0]], scores.shape[1], 1))
    spread = None if weights is None else spread_weights(weights, scores.shape)
    return _unpacked(_core.rank_columns(scores, 1, labels, spread, None, None, precision))


def one_vs_one(rows: ClassRows, weighted: bool) -> tuple[Array, Array]:
    """Each class's mean AUC against each other class, and its weight in the mean over all pairs.

    With `weighted`, a pair counts as much as its two classes weigh. No pair is ranked by itself: a
    mean over the other classes is one AUC against the rest, with those classes reweighted.
    """
    labels, scores, weights = rows
    support = sums_by_code(labels, scores.shape[1], weights)
    balance = (1 if weights is None else weights) / support[labels]
    balanced = one_vs_rest(ClassRows(labels, scores, balance)).auc
    others = np.count_nonzero(support) - 1
    if not weighted or others < 1:
        return balanced, np.ones(len(support))
    plain = one_vs_rest(rows)
    own, rest = others * (support / support.sum()), plain.negatives / support.sum()
    return (own * balanced + rest * plain.auc) / (own + rest), (own + rest) * (support > 0)


def multilabel(batch: Batch, axis: int, precision: bool = False) -> ColumnAreas:
    """Each position along `axis` of a binary batch, as a problem of its own."""
    assert batch.truth is not None
    if faults := _core.binary_confusion(batch, None, 0.0)[0]:
        raise explain(batch, faults)
    scores = exact_scores(batch, False).values
    weights = moderated(batch)[0].weights
    weights = None if weights is None else spread_weights(weights, batch.shape)
    return _unpacked(
        _core.rank_columns(
            scores, axis, batch.truth, weights, batch.ignore, batch.positive, precision
        )
    )


def flattened(rows: ClassRows) -> Batch:
    """The binary batch that asks, of every row and class, whether it is the row's class."""
    labels, scores, weights = rows
    if not len(labels):  # a batch has rows, if only absent ones
        labels, scores, weights = np.zeros(1, np.int32), np.zeros((1, scores.shape[1])), np.zeros(1)
    truth = np.zeros(scores.shape, bool)
    truth[np.arange(len(labels)), labels] = True
    return batch_of(truth, scores, "scores", weights)


def _unpacked(areas: Array) -> ColumnAreas:
    return ColumnAreas(*areas.reshape(-1, len(ColumnAreas._fields)).T.copy())


def _comparable(logits: Array) -> Array:
    """The log-softmax. Where that would round to 0, the log-odds carry its order on."""
    scores = log_softmax(logits, out=np.empty(logits.shape, result_dtype(logits)))
    if scores.max() > _SATURATED:
        rows, columns = np.nonzero(scores > _SATURATED)
        scores[rows, columns] = -np.inf
        scores[rows, columns] = -logsumexp(scores[rows].astype(FLOAT64))
    return scores
