"""Which rows count, and weights whose sums or squares would leave float64."""

import math

import numpy as np

from poprisk._inputs.batch import Batch
from poprisk._inputs.precision import widened
from poprisk._types import Array

# Between these, squares of weights and their products with losses keep every digit.
LEAST_TOTAL, GREATEST_TOTAL = 1e-60, 1e60
_GREATEST_COUNT = 1e307  # rates add a few counts


def spread_weights(weights: Array, shape: tuple[int, ...]) -> Array:
    """A view of weights, given for a prefix of `shape`, in the whole shape."""
    if weights.shape == shape:
        return weights
    return np.broadcast_to(weights[(..., *[None] * (len(shape) - weights.ndim))], shape)


def not_ignored(batch: Batch) -> Array:
    """Whether each row's label is other than the batch's `ignore`, which must be set."""
    assert batch.truth is not None
    with np.errstate(over="ignore"):
        return np.asarray(widened(batch.truth) != batch.ignore)


def is_extreme(total: float) -> bool:
    """Whether a sum of weights is so far from 1 that a scale-free result needs `moderated`."""
    return not LEAST_TOTAL < total < GREATEST_TOTAL and total != 0


def moderated(batch: Batch) -> tuple[Batch, float]:
    """The batch with extreme weights brought near 1, and the power of two that divided them.

    Bad weights are left for a kernel to report.
    """
    weights = batch.weights
    if weights is None or weights.dtype.char != "d":
        return batch, 1.0
    if batch.ignore is not None:
        weights = np.where(not_ignored(batch), spread_weights(weights, batch.shape), 0)
    top = float(weights.max())
    if not (is_extreme(top) and top < math.inf and weights.min() >= 0):
        return batch, 1.0
    unit = math.ldexp(0.5, math.frexp(top)[1])
    # A row that is present stays so, however light it is.
    scaled = np.where(weights > 0, np.maximum(weights / unit, math.ulp(0)), 0)
    return batch._replace(weights=scaled), unit


def check_total(total: float) -> None:
    """Raise if weighted counts, which keep the scale of the weights, cannot be held."""
    if not total < _GREATEST_COUNT:
        raise ValueError(
            f"weights sum to more than {_GREATEST_COUNT:g}, too much to count in float64; "
            "divide them by their maximum, which changes no rate"
        )
