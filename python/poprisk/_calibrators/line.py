"""The calibration line: a logistic regression of the outcomes on the logits."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from poprisk._calibrators.logistic import NoOptimumError, fit_line
from poprisk._calibrators.rows import Masses, to_logits
from poprisk._ranking import Ranking
from poprisk._results import Result
from poprisk._transforms import sigmoid
from poprisk._types import Array
from poprisk._undefined import undefined

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class CalibrationLine(Result):
    """The fit `P(y = 1) = sigmoid(intercept + slope * logit)`, with standard errors.

    `left_out` is the share of the weight on predictions of exactly 0 or 1, which count only in
    `observed_over_expected`. For `kind="classwise"` each field is an array over the classes.
    """

    slope: float
    intercept: float
    observed_over_expected: float
    slope_stderr: float
    intercept_stderr: float
    observed_over_expected_stderr: float
    left_out: float
    _fields = (
        "slope",
        "intercept",
        "observed_over_expected",
        "slope_stderr",
        "intercept_stderr",
        "observed_over_expected_stderr",
        "left_out",
    )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the fitted outcome rate against the predicted probability."""
        from poprisk._plots.recalibration import draw_maps

        logits = np.linspace(-8, 8, 401)
        slopes, intercepts = np.atleast_1d(self.slope, self.intercept)

        def curve(index: int) -> Array:
            return np.asarray(sigmoid(slopes[index] * logits + intercepts[index]))

        names = [f"class {k}" for k in range(len(slopes))] if len(slopes) > 1 else [""]
        return draw_maps(ax, sigmoid(logits), curve, names, "Fitted outcome rate")


def line_of(ranking: Ranking, kind: str, effective_rows: float | None = None) -> CalibrationLine:
    """The line of a ranking of "probs" or "logits". Masses count rows, unless those are given."""
    positives, negatives = (np.asarray(column, np.float64) for column in ranking[1:3])
    masses = Masses(to_logits(ranking.scores, kind), positives, negatives)
    return line_of_masses(masses, effective_rows)


def line_of_masses(masses: Masses, effective_rows: float | None = None) -> CalibrationLine:
    logits, positives, negatives = masses
    probs, weights = sigmoid(logits), positives + negatives
    total, observed, expected = float(weights.sum()), float(positives.sum()), _dot(weights, probs)
    unit = total / effective_rows if effective_rows else 1.0
    values = dict.fromkeys(CalibrationLine._fields, math.nan)
    if not total:
        undefined("the calibration line", "every row is ignored or has weight 0")
        return CalibrationLine(**values)

    values["left_out"] = float(weights[np.isinf(logits)].sum()) / total
    if expected:
        ratio = values["observed_over_expected"] = observed / expected
        scatter = observed - ratio * (
            2 * _dot(positives, probs) - ratio * _dot(weights, probs, probs)
        )
        values["observed_over_expected_stderr"] = math.sqrt(max(scatter, 0) / expected) * math.sqrt(
            unit / expected
        )
    elif observed:
        values["observed_over_expected"] = math.inf
    try:
        coefficients, hessian = fit_line(masses)
    except NoOptimumError as reason:
        undefined("the calibration slope", str(reason))
    else:
        values["intercept"], values["slope"] = coefficients.tolist()
        errors = np.sqrt(np.abs(np.linalg.inv(hessian).diagonal()) * unit)
        values["intercept_stderr"], values["slope_stderr"] = errors.tolist()
    return CalibrationLine(**values)


def line_influence(
    line: CalibrationLine, y: Array, logits: Array, weights: Array | None = None
) -> Array:
    """Each row's influence on the slope, the intercept and observed over expected: (3, rows).

    To first order, an estimate's error is the weighted mean of its influences.
    """
    weights = np.ones(len(logits)) if weights is None else np.asarray(weights, np.float64)
    shares = weights / weights.sum()
    influence = np.full((3, len(logits)), math.nan)
    if math.isfinite(line.observed_over_expected):
        probs = sigmoid(logits)
        influence[2] = (y - line.observed_over_expected * probs) / _dot(shares, probs)
    if math.isfinite(line.slope):
        finite = np.isfinite(logits)
        x = np.where(finite, logits, 0)
        fitted = sigmoid(line.intercept + line.slope * x)
        curvature = fitted * (1 - fitted) * shares * finite
        information = float(curvature.sum())
        centre = _dot(curvature, x) / information
        x -= centre
        residuals = (y - fitted) * finite
        influence[0] = residuals * x / _dot(curvature, x, x)
        influence[1] = residuals / information - centre * influence[0]
    return influence


def _dot(*columns: Array) -> float:
    """The sum of the columns' product. BLAS would round it by its thread count."""
    return float(np.einsum(",".join("i" * len(columns)) + "->", *columns))
