"""Confusions and ROC curves of a predictor on a population."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._populations.approximate import Approximate, standard_error
from poprisk._populations.laws import class_law
from poprisk._populations.line import Line
from poprisk._populations.points import REPLICATES, OfX, Points
from poprisk._ranking import Ranking
from poprisk._results import Result
from poprisk._thresholds.costs import Costs
from poprisk._thresholds.counts import Confusion, counts_of
from poprisk._thresholds.sweep import Sweep
from poprisk._types import Array, ArrayLike


def amended[R: Result](result: R, **values: Any) -> R:
    """Add to a result that no user has seen yet. An `error` becomes one of its fields."""
    if "error" in values:
        values["_fields"] = (*result._fields, "error")
    result.__dict__.update(values)
    return result


def joint_masses(points: Points, codes: Array, count: int) -> Array:
    """The mass of each class (in rows) at each code."""
    probs = class_law(points.law, "counting").probs
    return np.stack([np.bincount(codes, points.mass * column, count) for column in probs.T])


def confusion_of(measure: Points | Line, choose: OfX, options: int) -> Any:
    points = measure.points(steps=choose)
    codes, labels = choose(points.x), class_law(points.law, "a confusion").classes.labels
    counts = counts_of(joint_masses(points, codes, options), list(labels))
    if points.replicate is None:
        return counts
    runs = joint_masses(points, points.replicate * options + codes, REPLICATES * options)
    runs = runs.reshape(-1, REPLICATES, options).swapaxes(0, 1)
    return amended(counts, error=float(points.errors(runs).max()))


def banded(points: Points, scores: Array) -> Array:
    """Each score, lowered to the level that its cell was cut at."""
    if points.levels is None:
        return scores
    return np.asarray(points.levels[(np.searchsorted(points.levels, scores, "right") - 1).clip(0)])


class ContinuousSweep(Sweep):
    """Some of the thresholds of a continuous population. `at` can count at any other."""

    _confusion_at: Callable[[float], Confusion]

    def at(self, threshold: float) -> Confusion:
        return self._confusion_at(threshold)

    def best(self, objective: str | Costs, **bounds: Any) -> Confusion:
        return self.at(super().best(objective, **bounds).threshold)  # type: ignore[arg-type]


def sweep_of(
    measure: Points | Line,
    score: OfX,
    kind: str,
    thresholds: ArrayLike,
    confusion_at: Callable[[float], Confusion],
) -> Sweep:
    cuts = None
    if thresholds is not None:
        cuts = np.ravel(widened(as_numbers(thresholds, "thresholds"))).astype(FLOAT64)
    points = measure.points(score=score, cuts=cuts)
    levels, codes = np.unique(banded(points, score(points.x)), return_inverse=True)
    masses = joint_masses(points, codes, len(levels))
    sweep = _sweep(levels, masses, kind, thresholds)
    if points.replicate is None and points.levels is None:
        return sweep
    result = ContinuousSweep(**sweep.__dict__, _confusion_at=confusion_at)
    if not (sweep.positives and sweep.negatives):
        return result
    if points.levels is not None:
        return amended(result, _average_precision=_smooth_precision(points.levels, levels, masses))
    assert points.replicate is not None
    runs = joint_masses(points, points.replicate * len(levels) + codes, REPLICATES * len(levels))
    runs = runs.reshape(2, REPLICATES, -1).swapaxes(0, 1)
    # The jackknife, since one run alone may lack a class.
    others = [_sweep(levels, (masses - run).clip(0), kind, None) for run in runs]
    errors = (REPLICATES - 1) * standard_error(
        np.array([[other._auc, other._average_precision] for other in others])
    )
    return amended(
        result,
        error=float(points.errors(runs[..., ::-1].cumsum(2)).max()),
        _auc=Approximate(sweep._auc, errors[0]),
        _average_precision=Approximate(sweep._average_precision, errors[1]),
    )


def _sweep(levels: Array, masses: Array, kind: str, thresholds: ArrayLike) -> Sweep:
    negatives, positives = masses[:, ::-1].copy()
    return Sweep.from_ranking(
        Ranking(levels[::-1], positives, negatives), kind, FLOAT64, thresholds
    )


def _smooth_precision(cuts: Array, levels: Array, masses: Array) -> float:
    """Average precision where only a band of one float is a tie; the others are integrated over."""
    following = np.append(cuts, math.inf)[np.searchsorted(cuts, levels, "right")]
    tied = (following <= np.nextafter(levels, math.inf))[::-1]
    masses = masses[:, ::-1]
    ends, precision = masses.cumsum(1), 0.0
    for weight, back in ((1 / 4, 0), (3 / 4, 2 / 3)):  # Radau's rule, which avoids 0/0 at the start
        fp, tp = ends - np.where(tied, 0, masses * back)
        precision += weight * tp / (tp + fp)
    return float((masses[1] * precision).sum() / masses[1].sum())
