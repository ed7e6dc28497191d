"""The temperature that minimises the cross entropy.

A class's shortfall is how far its logit lies below the row's highest. At the optimum, the
shortfall that the softmax expects equals that of the true classes.
"""

import math
from contextlib import suppress

import numpy as np

from poprisk import _core
from poprisk._calibrators.logistic import NoOptimumError
from poprisk._calibrators.rows import take_rows
from poprisk._inputs import Batch, explain
from poprisk._inputs.precision import FLOAT32, result_dtype

LIMIT = 1e30  # of the temperature and its inverse, as in softmax
_STRIDE = 31
_LARGE_ROWS, _LARGE_VALUES = 2**13, 2**18
_MAX_PASSES = 200


def fit_temperature(batch: Batch) -> tuple[float, bool]:
    """The temperature, and whether some truth had probability 0, which no temperature changes."""
    start, rows = 1.0, math.prod(batch.shape)
    if rows >= _LARGE_ROWS and batch.values.size >= _LARGE_VALUES:
        # Whatever is wrong with the subsample, the full pass has the last word.
        with suppress(ValueError):
            start /= fit_temperature(take_rows(batch, np.arange(0, rows, _STRIDE)))[0]
    return _solve(batch, start)


def _solve(batch: Batch, sharpness: float) -> tuple[float, bool]:
    """Newton's method on the log of the expected shortfall, which is nearly straight in 1 / T."""
    # A last step of this relative size leaves an error of about its square.
    tolerance, rounding = (5e-4, 1e-6) if result_dtype(batch.values) is FLOAT32 else (1e-7, 1e-13)
    low, high, may_be_uniform = 1 / LIMIT, math.inf, True
    for _ in range(_MAX_PASSES):
        faults, weight, _, expected, variance, observed, masked = _core.shortfalls(batch, sharpness)
        if faults:
            raise explain(batch, faults)
        if not weight:
            raise NoOptimumError("every row is ignored or has weight 0")
        if not observed:
            raise NoOptimumError(
                "no row ranks another class above the true one, so no temperature is too low"
            )
        low, high = (sharpness, high) if expected > observed else (low, sharpness)
        proposal = math.nan
        if expected > 0 and 0 < variance < math.inf:
            proposal = sharpness + (math.log(expected) - math.log(observed)) * expected / variance
        if may_be_uniform and not (
            proposal > sharpness / 2 and sharpness * variance > expected / 1000
        ):
            may_be_uniform = False
            if _core.shortfalls(batch, 1 / LIMIT)[3] <= observed * (1 + rounding):
                raise NoOptimumError(
                    "the predictions do no better than a uniform guess, "
                    "so no temperature is too high"
                )
        if abs(proposal - sharpness) <= tolerance * sharpness:
            return 1 / proposal, masked > 0
        if high - low <= rounding * low:
            return 1 / sharpness, masked > 0
        if not low < proposal < min(high, LIMIT):
            proposal = max(math.sqrt(low * high), high / 1000) if high < math.inf else low * 1000
        if proposal > LIMIT:
            break
        sharpness = proposal
    raise NoOptimumError(f"the temperature lies outside [{1 / LIMIT:g}, {LIMIT:g}]")
