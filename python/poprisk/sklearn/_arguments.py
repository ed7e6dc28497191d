"""Predictions, weights and warnings under scikit-learn's rules."""

import math
import sys

import numpy as np

from poprisk._inputs.arrays import as_numbers, row_text
from poprisk._inputs.precision import widened
from poprisk._types import Array, ArrayLike
from poprisk._undefined import UndefinedMetricWarning, warn_user


def as_predictions(source: ArrayLike, name: str, rows: int) -> Array:
    """A vector or a matrix of two or more columns."""
    values = widened(as_numbers(source, name))
    if values.ndim not in (1, 2) or len(values) != rows or not values.size:
        raise ValueError(f"{name} has shape {values.shape}, but y_true has {rows} rows")
    return values[:, 0] if values.shape[1:] == (1,) else values


def as_scores(source: ArrayLike, rows: int) -> Array:
    scores = as_predictions(source, "y_score", rows)
    if scores.dtype.kind == "f":
        require(np.isfinite(scores), scores, "y_score", "scores must be finite")
    return scores


def as_sample_weight(source: ArrayLike, rows: int) -> Array | None:
    if source is None:
        return None
    weights = as_predictions(source, "sample_weight", rows)
    if weights.ndim != 1:
        raise ValueError(f"sample_weight has shape {weights.shape}; give one weight per row")
    largest = weights.max()
    if not (weights.min() >= 0 and largest < math.inf):
        valid = np.isfinite(weights) & (weights >= 0)
        require(valid, weights, "sample_weight", "weights must be finite and not negative")
    if not largest:
        raise ValueError("sample_weight is 0 in every row; give at least one row some weight")
    return weights


def require(valid: Array, values: Array, name: str, rule: str) -> None:
    """Raise for the first value that is not valid."""
    if not valid.all():
        first = int(valid.argmin())
        raise ValueError(
            f"{name} is {values.flat[first]} at {row_text(first, values.shape)}: {rule}"
        )


def warn_undefined(message: str) -> None:
    """Warn with scikit-learn's own category if it is loaded, so that filters on it still work."""
    exceptions = sys.modules.get("sklearn.exceptions")
    warn_user(message, exceptions.UndefinedMetricWarning if exceptions else UndefinedMetricWarning)
