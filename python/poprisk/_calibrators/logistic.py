"""Logistic regression on one or two features, by Newton's method."""

from functools import partial

import numpy as np

from poprisk import _core
from poprisk._calibrators.rows import Masses
from poprisk._types import Array

_STRIDE = 31  # of the subsample that starts a large fit; a prime seldom meets a period in the rows
_LARGE = 2**15
_FEWEST = 20


class NoOptimumError(ValueError):
    """No finite parameters minimise the loss. The message is the reason."""


def fit_line(masses: Masses) -> tuple[Array, Array]:
    """The intercept and slope on the finite logits, and the Hessian there."""
    require_overlap(masses)
    fit = minimise((masses.logits,), masses.positives, masses.negatives)
    if fit is None:
        raise NoOptimumError("the predictions differ too little, or too much, for float64")
    return fit[0], fit[2].reshape(2, 2)


def require_overlap(masses: Masses, *, reversed_too: bool = True) -> None:
    """Raise unless the classes overlap, which is when a slope has a finite optimum."""
    # An overlap among a few rows is one among all.
    for stride in (len(masses.logits) // 256 + 1, 1):
        logits, positives, negatives = (column[::stride] for column in masses)
        finite = np.isfinite(logits)
        on, off = logits[finite & (positives > 0)], logits[finite & (negatives > 0)]
        if not on.size or not off.size:
            reason = "the predictions strictly between 0 and 1 do not cover both classes"
            continue
        low_on, high_on, low_off, high_off = on.min(), on.max(), off.min(), off.max()
        if low_on == high_on == low_off == high_off:
            reason = "every row has the same prediction"
        elif low_on >= high_off or (reversed_too and low_off >= high_on):
            reason = "the predictions separate the classes, so a steeper curve always fits better"
        else:
            return
    raise NoOptimumError(reason)


def minimise(
    features: tuple[Array, ...], positives: Array, negatives: Array
) -> tuple[Array, float, Array] | None:
    """The coefficients, intercept first, the loss and the flat Hessian; None if Newton fails."""
    evaluate = partial(_core.logistic_loss, features, positives, negatives)
    descend = partial(_core.logistic_newton, features, positives, negatives)
    if len(positives) >= _LARGE:
        few = [column[::_STRIDE].copy() for column in (positives, negatives, *features)]
        # With few of a class the subsample may be separable, and its fit runs away.
        enough = min(np.count_nonzero(few[0]), np.count_nonzero(few[1])) >= _FEWEST
        rough = minimise(tuple(few[2:]), few[0], few[1]) if enough else None
        if rough is not None and (fit := descend(rough[0])) is not None:
            return fit
    flat = np.zeros(len(features) + 1)
    unchanged = np.array([0.0] + [1.0] * len(features))
    for start in sorted((unchanged, flat), key=lambda point: evaluate(point)[0]):
        if (fit := descend(start)) is not None:
            return fit
    return None
