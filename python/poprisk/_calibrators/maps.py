"""The maps from one binary prediction to a probability: how each is fitted and applied."""

from typing import Any

import numpy as np

from poprisk import _core
from poprisk._calibration.forecasts import NO_ROWS, forecasts_of
from poprisk._calibration.isotonic import isotonic_fit
from poprisk._calibrators.logistic import NoOptimumError, fit_line, minimise, require_overlap
from poprisk._calibrators.rows import Masses, masses_of, to_logits
from poprisk._calibrators.temperature import fit_temperature
from poprisk._inputs import Batch
from poprisk._inputs.precision import FLOAT64
from poprisk._transforms import sigmoid
from poprisk._types import Array

# A map's parameters, as they are stored.
Parameters = dict[str, Any]

METHODS = ("temperature", "platt", "beta", "isotonic")
FARTHEST_KNOT = 1e300  # stands in for an infinite logit, which JSON cannot hold


def fit_map(method: str, batch: Batch) -> tuple[Parameters, bool]:
    """The parameters, and whether the map leaves some truth at probability 0."""
    if method == "temperature":
        temperature, misses = fit_temperature(batch)
        return {"temperature": temperature}, misses
    if method == "isotonic":
        return _fit_isotonic(batch), False
    masses = masses_of(batch)
    if method == "beta":
        return _fit_beta(masses), has_sure_misses(masses)
    intercept, slope = fit_line(masses)[0].tolist()
    return {"slope": slope, "intercept": intercept}, has_sure_misses(masses)


def apply_map(
    method: str, parameters: Parameters, values: Array, kind: str, dtype: np.dtype[Any] = FLOAT64
) -> Array:
    """Calibrated float64 logits; for the isotonic method, probabilities of type `dtype`."""
    if method == "isotonic":
        if kind != parameters["scale"]:
            values = to_logits(values, kind) if kind == "probs" else sigmoid(values.astype(FLOAT64))
        probs = np.empty(values.shape, dtype)
        _core.interpolate(
            values, np.array(parameters["knots"]), np.array(parameters["rates"]), probs
        )
        return probs
    logits = to_logits(values, kind)
    with np.errstate(invalid="ignore", over="ignore"):
        if method == "temperature":
            return np.asarray(logits / parameters["temperature"])
        if method == "platt":
            moved = parameters["slope"] * logits
        else:
            low, high = _beta_features(logits)
            moved = parameters["a"] * low + parameters["b"] * high
    return np.where(np.isinf(logits), logits, moved + parameters["intercept"])


def has_sure_misses(masses: Masses) -> bool:
    sure = np.flatnonzero(np.isinf(masses.logits))
    logits, positives, negatives = (column[sure] for column in masses)
    return bool(np.where(logits < 0, positives, negatives).any())


def _beta_features(logits: Array) -> tuple[Array, Array]:
    """log(p) and -log(1 - p)."""
    excess = np.log1p(np.exp(-np.abs(logits)))
    return np.minimum(logits, 0) - excess, np.maximum(logits, 0) + excess


def _fit_beta(masses: Masses) -> Parameters:
    """The loss is convex, so under a, b >= 0 the optimum is free or holds some of them at 0."""
    require_overlap(masses, reversed_too=False)
    logits, positives, negatives = masses
    features = _beta_features(logits)
    fit = minimise(features, positives, negatives)
    if fit is not None and fit[0][1:].min() >= 0:
        point = fit[0]
    else:
        # Either feature alone is finite at one of 0 and 1, and those rows must stay out.
        positives, negatives = (mass * np.isfinite(logits) for mass in (positives, negatives))
        point, least = np.zeros(3), np.inf
        for free in ([1], [2], []):
            fit = minimise(tuple(features[j - 1] for j in free), positives, negatives)
            if fit is not None and fit[1] < least and (fit[0][1:] >= 0).all():
                point, least = np.zeros(3), fit[1]
                point[[0, *free]] = fit[0]
        if not _is_held_at_bounds(features, masses, point):
            raise NoOptimumError("one end of the curve separates the classes")
    return dict(zip(("intercept", "a", "b"), point.tolist(), strict=True))


def _is_held_at_bounds(features: tuple[Array, Array], masses: Masses, point: Array) -> bool:
    """Whether raising a coefficient from 0 would lower the loss by no more than rounding."""
    loss, gradient, hessian = _core.logistic_loss(features, masses[1], masses[2], point)
    slack = 1e-6 * np.sqrt(hessian[::4]) * np.sqrt(loss)
    return bool((gradient >= -slack)[point == 0].all())


def _fit_isotonic(batch: Batch) -> Parameters:
    forecasts = forecasts_of(batch)
    if not len(forecasts.probs):
        raise NoOptimumError(NO_ROWS)
    blocks = isotonic_fit(forecasts.positives, forecasts.negatives)
    # A block of one class gets half a row of the other, and is pooled again where it must be.
    positives, negatives = blocks.positives.astype(float), blocks.negatives.astype(float)
    half_row = _mean_weight(batch) / 2
    negatives[0] = negatives[0] or half_row
    positives[-1] = positives[-1] or half_row
    pooled = isotonic_fit(positives, negatives)
    starts = blocks.starts[pooled.starts]

    scores = forecasts.probs if forecasts.logits is None else forecasts.logits
    ends = scores[np.column_stack([starts[:-1], starts[1:] - 1]).ravel()[::-1]].astype(float)
    knots, first = np.unique(ends.clip(-FARTHEST_KNOT, FARTHEST_KNOT), return_index=True)
    rates = inside_unit_interval(pooled.rates.repeat(2)[::-1][first])
    return {"scale": batch.kind, "knots": knots.tolist(), "rates": rates.tolist()}


def _mean_weight(batch: Batch) -> float:
    if batch.weights is None:
        return 1.0
    masses = masses_of(batch)
    weights = masses.positives + masses.negatives
    return float(weights.sum() / np.count_nonzero(weights))


def inside_unit_interval(probs: Array) -> Array:
    """Undo, in place, any rounding to 0 or 1."""
    limits = np.finfo(probs.dtype)
    return np.asarray(probs.clip(limits.tiny, 1 - limits.epsneg, out=probs))
