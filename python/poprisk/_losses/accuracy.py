"""Accuracy."""

import sys

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, class_batch, explain, label_batch, one_of
from poprisk._inputs.decisions import hard_labels, threshold_for
from poprisk._inputs.labels import IGNORED, encode
from poprisk._inputs.options import whole_number
from poprisk._losses.reduction import scored
from poprisk._types import Array, ArrayLike, Label, Reduced, Reduction


def accuracy(
    y: ArrayLike,
    predicted: ArrayLike = None,
    *,
    logits: ArrayLike = None,
    probs: ArrayLike = None,
    top_k: int = 1,
    threshold: float | None = None,
    weights: ArrayLike = None,
    reduction: Reduction = "mean",
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Reduced:
    """The share of rows whose label is predicted, or is among the `top_k` likeliest classes.

    A binary prediction is positive from `threshold` up, which is probability 0.5 by default.
    Among three or more classes a tie goes to the lowest index. `y` may be one-hot.

    >>> pr.accuracy([0, 1], logits=[[3.0, 1.0, 0.0], [3.0, 2.0, 0.0]])
    0.5
    """
    kind, predictions = one_of(predicted=predicted, logits=logits, probs=probs)
    if kind == "predicted":
        if whole_number(top_k, "top_k", 1, sys.maxsize) != 1 or threshold is not None:
            raise TypeError("top_k= and threshold= need logits= or probs=, not hard labels")
        batch = label_batch(y, predictions, weights, classes, pos_label, ignore_index, binary=False)
        return scored(_matches, batch, reduction, (ignore_index,))

    batch = hard_labels(
        class_batch(
            y, kind, predictions, weights, classes, pos_label, ignore_index, axis, tables=True
        )
    )
    if type(top_k) is not int or top_k != 1:
        top_k = whole_number(
            top_k, "top_k", 1, 2 if batch.axis is None else batch.values.shape[batch.axis]
        )
    if batch.axis is None:
        return scored(_binary_totals, batch, reduction, (top_k, threshold))
    if threshold is not None:
        raise TypeError(
            "threshold= is for binary predictions; among several classes the likeliest is chosen"
        )
    return scored(_core.accuracy, batch, reduction, (top_k,))


def _matches(batch: Batch, hits: Array | None, ignore_index: Label | None) -> _core.Totals:
    truth = batch.truth
    assert truth is not None
    if (truth.dtype.char == "?") != (batch.values.dtype.char == "?"):
        # Against booleans, -1 is False.
        totals = _binary_totals(batch, hits, 1, 0.0)
        if not totals[0]:
            return totals
    totals = _core.accuracy(batch._replace(wide=truth.itemsize > 2), hits, 1)
    if totals[0] and batch.classes is None:
        assert batch.labels is not None
        assert batch.predicted is not None
        given = batch.labels, batch.predicted
        if all(labels.names is None and labels.array.dtype.kind in "iu" for labels in given):
            # Integers beyond 2^53, such as hashes, are compared as names.
            truth, values = encode(given, None, ignore_index)[0]
            coded = batch._replace(truth=truth, values=values, ignore=IGNORED)
            totals = _core.accuracy(coded, hits, 1)
    if totals[0]:
        raise explain(batch, totals[0], binary=False)
    return totals


def _binary_totals(
    batch: Batch, hits: Array | None, top_k: int, threshold: float | None
) -> _core.Totals:
    faults, weight, _, tn, _, _, tp = _core.binary_confusion(
        batch, hits, threshold_for(batch, threshold)
    )
    if top_k == 1:
        return faults, weight, False, min(tn + tp, weight), 0.0, 0.0, 0.0
    if hits is not None:
        # Both classes are among the top two, so a row is right under one decision or the other.
        other = np.empty_like(hits)
        constant = batch._replace(
            values=np.broadcast_to(np.float32(0), batch.shape), complement=None
        )
        _core.binary_confusion(constant, hits, 0.0)
        _core.binary_confusion(constant, other, 1.0)
        hits += other
    return faults, weight, False, weight, 0.0, 0.0, 0.0
