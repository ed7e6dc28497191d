"""Least squares, from the normal equations."""

import math
from collections.abc import Iterator

import numpy as np

from poprisk._populations.objectives import rows_per_product
from poprisk._populations.solver import NotFiniteError, Whitening
from poprisk._types import Array

_MAX_CORRECTIONS = 5
_SETTLED = 1e-20  # the share of the residual variance that a last correction removes


def least_squares(
    x: Array, y: Array, weights: Array | None, centre: Array, l2: Array
) -> tuple[Array, float]:
    """The parameters as one column, the intercept last, and the mean squared residual."""
    total = len(y) if weights is None else weights.sum()
    penalty = np.append(l2, 0)
    moments = np.asarray(sum(block @ block.T for block in _blocks(x, y, weights, centre)) / total)
    if not math.isfinite(moments[-1, -1]):
        raise NotFiniteError
    root = Whitening.of((moments[:-1, :-1] + np.diag(penalty))[None]).roots[0]
    parameters = root @ (moments[-1, :-1] @ root)
    # The moments lose digits where columns are nearly collinear, and the residuals restore them.
    for _ in range(_MAX_CORRECTIONS):
        var, downhill, contrast = 0.0, -penalty * parameters, np.append(-parameters, 1)
        for block in _blocks(x, y, weights, centre):
            residuals = contrast @ block
            var += float(np.square(residuals).sum() / total)
            downhill += block[:-1] @ residuals / total
        step = downhill @ root
        parameters += root @ step
        if step @ step <= _SETTLED * var:
            break
    return parameters[:, None], var


def _blocks(x: Array, y: Array, weights: Array | None, centre: Array) -> Iterator[Array]:
    """Some rows at a time, transposed: centred x, then 1 and y, times the root of the weight."""
    size = x.shape[1] + 2
    rows, shifted = rows_per_product(size), centre.any()
    for start in range(0, len(y), rows):
        part = slice(start, start + rows)
        block = np.empty((size, len(y[part])))
        block[:-2], block[-2], block[-1] = x[part].T, 1, y[part]
        if shifted:
            block[:-2] -= centre[:, None]
        if weights is not None:
            block *= np.sqrt(weights[part])
        yield block
