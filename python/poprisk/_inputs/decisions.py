"""The conventions of counting: hard labels, and the threshold that applies."""

import math
from functools import lru_cache

import numpy as np

from poprisk import _core
from poprisk._inputs.arrays import row_text
from poprisk._inputs.batch import Batch
from poprisk._inputs.classification import split_columns
from poprisk._inputs.faults import explain
from poprisk._inputs.labels import Labels
from poprisk._inputs.options import real_number
from poprisk._inputs.precision import FLOAT32, FLOAT64, at_precision, result_dtype
from poprisk._types import Array


def hard_labels(batch: Batch) -> Batch:
    """The batch with one-hot truth as labels, and so binary if it has two columns."""
    truth = batch.truth
    if batch.axis is None or truth is None or truth.ndim < batch.values.ndim:
        return batch
    indices, peaks = np.empty(batch.shape, np.int64), np.empty(batch.shape, FLOAT64)
    faults = _core.top_label(
        batch._replace(truth=None, values=truth, kind="probs"), indices, peaks
    )[0]
    if faults:
        raise explain(
            batch, {"truth" if name == "predictions" else name: row for name, row in faults.items()}
        )
    soft = peaks != 1
    if batch.weights is not None:
        soft = (soft.T & (batch.weights != 0).T).T
    if soft.any():
        raise ValueError(
            f"y is not one-hot at {row_text(int(soft.argmax()), batch.shape)}: counting needs "
            "hard labels, so pass y.argmax(axis) if that is what you mean"
        )
    hard = batch._replace(truth=indices, labels=Labels(indices, None, "y"))
    if truth.shape[batch.axis] > 2:
        return hard
    values, complement = split_columns(batch.values, batch.axis, 1)
    return hard._replace(values=values, complement=complement, axis=None, columns=(batch.axis, 1))


def score_dtype(batch: Batch) -> np.dtype[np.generic]:
    """The precision of a binary batch's scores. Two columns of logits count as their difference."""
    if batch.complement is None or batch.kind == "probs":
        return batch.values.dtype
    return result_dtype(batch.values)


def checked_scores(batch: Batch) -> Array:
    """The one score per row of a binary batch, after checking the rows that are present."""
    in_place = batch.kind == "probs" or batch.complement is None
    values = None if in_place else np.empty(batch.shape, score_dtype(batch))
    if faults := _core.positive_column(batch, values)[0]:
        raise explain(batch, faults)
    return batch.values if values is None else values


def threshold_for(batch: Batch, threshold: float | None) -> float:
    """`threshold` at the precision of the predictions; by default, probability 0.5."""
    if threshold is None:
        if batch.kind == "scores":
            raise TypeError(
                "scores have no default threshold; pass threshold=, or name them probs= or logits="
            )
        return 0.5 if batch.kind == "probs" else 0.0
    value = real_number(threshold, "threshold")
    dtype = score_dtype(batch)
    if dtype.kind in "biu":
        # The same rows, from a value that the kernel's float32 cannot round across an integer.
        return float(math.ceil(value)) if math.isfinite(value) else value
    if dtype is FLOAT64 or (dtype is FLOAT32 and abs(value) < 1e38):
        return value
    return _rounded(value, dtype)


@lru_cache(maxsize=16)  # NumPy takes longer over one number than a kernel over a small batch
def _rounded(threshold: float, dtype: np.dtype[np.generic]) -> float:
    return float(at_precision(threshold, dtype)) + 0.0  # the cache cannot tell -0.0 from 0.0
