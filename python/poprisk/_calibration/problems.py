"""Multiclass predictions as binary ones: the top label, or each class against the rest."""

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, explain
from poprisk._inputs.batch import batch_of
from poprisk._inputs.groups import flat_rows
from poprisk._inputs.labels import IGNORED, Labels
from poprisk._inputs.precision import BFLOAT16, result_dtype, widened
from poprisk._transforms import softmax
from poprisk._types import Array

KINDS = ("top_label", "classwise")


def binary_problems(batch: Batch, kind: str) -> list[Batch]:
    """One binary batch, or for classwise calibration one per class."""
    if batch.axis is None or kind == "top_label":
        return [top_label_batch(batch)]
    stacked = classwise_batch(batch)
    assert stacked.truth is not None
    return [
        _binary(stacked.truth[..., k], stacked.values[..., k], "probs", stacked.weights)
        for k in range(stacked.shape[-1])
    ]


def top_label_batch(batch: Batch, *, as_logits: bool = False) -> Batch:
    """The probability of each row's top label, against whether that label is right.

    With `as_logits`, logits give its log odds instead, which keep a confidence near 1 exact.
    """
    if batch.axis is None:
        return batch
    as_logits = as_logits and batch.kind == "logits"
    dtype = np.float64 if as_logits else result_dtype(batch.values)
    confidence, outcomes = np.empty(batch.shape, dtype), np.empty(batch.shape, dtype)
    source = batch._replace(wide=True) if as_logits else batch
    if faults := _core.top_outcomes(source, as_logits, confidence, outcomes)[0]:
        raise explain(batch, faults)
    if batch.kind == "probs":  # bin edges follow the precision that was given
        confidence = _narrowed(confidence, batch.values.dtype)
    top = _binary(outcomes, confidence, "logits" if as_logits else "probs", batch.weights)
    return top if batch.ignore is None else top._replace(ignore=IGNORED)


def classwise_batch(batch: Batch) -> Batch:
    """A binary batch with the classes as its last axis: each probability against its indicator."""
    assert batch.axis is not None
    assert batch.truth is not None
    present = top_label_batch(batch).truth != IGNORED
    probs = np.moveaxis(batch.values, batch.axis, -1)
    if batch.kind == "logits":
        probs = softmax(probs)
    if batch.truth.ndim > len(batch.shape):
        truth = np.moveaxis(batch.truth, batch.axis, -1)
    else:
        truth = widened(batch.truth)[..., None] == np.arange(probs.shape[-1])
    weights = batch.weights
    if batch.ignore is not None:
        given = 1 if weights is None else flat_rows(weights, batch.shape).reshape(batch.shape)
        weights = np.where(present, widened(np.asarray(given)), 0)
    return _binary(truth, probs, "probs", weights)


def _binary(truth: Array, values: Array, kind: str, weights: Array | None) -> Batch:
    labels = Labels(truth, None, "y")
    return batch_of(truth, values, kind, weights, labels=labels)


def _narrowed(values: Array, dtype: np.dtype[np.generic]) -> Array:
    """float32 values that came from `dtype`, in it again if it is a half type."""
    if dtype == BFLOAT16:
        return np.asarray(values.view(np.uint32) >> 16).astype(np.uint16).view(BFLOAT16)
    return values.astype(np.float16) if dtype.char == "e" else values
