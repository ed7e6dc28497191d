"""The calibration error: binned, debiased or smooth."""

import math
from typing import Literal

import numpy as np

from poprisk._calibration.bins import (
    MAX_CELLS,
    STRATEGIES,
    BinSums,
    bin_sums,
    check_bins,
    tally_bins,
)
from poprisk._calibration.forecasts import NO_ROWS, Forecasts, forecasts_of
from poprisk._calibration.problems import KINDS, binary_problems, classwise_batch
from poprisk._calibration.smoothing import GRID, smooth_error
from poprisk._inputs import Batch, class_batch, one_of
from poprisk._inputs.options import check_choice
from poprisk._inputs.precision import FLOAT64
from poprisk._inputs.weights import is_extreme, moderated
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import undefined

_NORMS = {"binned": ("l1", "l2", "max"), "debiased": ("l1", "l2"), "smooth": ("l1",)}
_ONE_ROW = 1 + 1e-9


def calibration_error(
    y: ArrayLike,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    method: Literal["binned", "debiased", "smooth"] = "binned",
    bins: int = 15,
    strategy: Literal["uniform", "quantile"] = "uniform",
    norm: Literal["l1", "l2", "max"] = "l1",
    kind: Literal["top_label", "classwise"] = "top_label",
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> float:
    """How far predicted probabilities lie from observed rates, from 0 to 1.

    "binned" is a norm of `mean(p) - mean(y)` over bins `(lo, hi]`, each counting by its weight.
    "debiased" takes away what sampling noise adds to that. "smooth" has no bins: it smooths
    `p - y` with a Gaussian kernel whose width equals the resulting error.

    Multiclass predictions are judged by the confidence in their top label, or "classwise": each
    class against the rest, with the same norm taken over the classes.

    >>> pr.calibration_error([1, 0, 1, 0], probs=[0, 0.25, 0.75, 1], bins=2)
    0.375
    """
    bins = _check_options(method, bins, strategy, norm)
    check_choice(kind, "kind", KINDS)
    name, predictions = one_of(probs=probs, logits=logits)
    batch = class_batch(y, name, predictions, weights, classes, pos_label, ignore_index, axis)
    if strategy == "uniform" or method == "smooth":
        errors = _fused_errors(batch, kind, method, bins, norm)
    else:
        ranked = (
            forecasts_of(problem, ordered=method == "debiased")
            for problem in binary_problems(moderated(batch)[0], kind)
        )
        errors = np.array([_error(each, method, bins, strategy, norm) for each in ranked])
    return _defined(errors[0] if len(errors) == 1 else _norm(np.ones(len(errors)), errors, norm))


def error_of(
    forecasts: Forecasts,
    *,
    method: str = "binned",
    bins: int = 15,
    strategy: str = "uniform",
    norm: str = "l1",
) -> float:
    """`calibration_error` from a ranking."""
    bins = _check_options(method, bins, strategy, norm)
    return _defined(_error(forecasts, method, bins, strategy, norm))


def noise_of(
    forecasts: Forecasts, *, bins: int = 15, strategy: str = "uniform", norm: str = "l1"
) -> float:
    """The binned error that a calibrated predictor would show on these rows."""
    bins = _check_options("debiased", bins, strategy, norm)
    return float(noise_error(bin_sums(forecasts, bins, strategy), norm))


def binned_error(sums: BinSums, norm: str = "l1") -> Array:
    """The error of each table of bins; NaN where one is empty."""
    return _norm(sums.weight, sums.mean(np.abs(sums.predicted - sums.observed)), norm)


def debiased_error(sums: BinSums, norm: str = "l1") -> Array:
    """The estimates of Kumar, Liang and Ma, never below 0. A bin of one row counts as no error."""
    gaps, sizes = sums.mean(np.abs(sums.predicted - sums.observed)), sums.sizes
    rates = sums.mean(sums.observed)
    variances = np.maximum(rates * (1 - rates) - sums.mean(sums.fractions), 0)
    alone = sizes < _ONE_ROW
    if norm == "l2":
        terms = gaps**2 - variances / np.where(alone, 1, sizes - 1)
    else:
        terms = 2 * gaps - _folded_normal_mean(gaps, np.sqrt(variances / sizes))
    mean = np.maximum(_norm(sums.weight, np.where(alone, 0, terms), "l1"), 0)
    return np.asarray(np.sqrt(mean) if norm == "l2" else mean)


def noise_error(sums: BinSums, norm: str = "l1") -> Array:
    """The binned error if each bin's outcomes were binomial at its mean prediction.

    It is the mean of the L1 error, or the root mean square of the L2 error.
    """
    from scipy.special import gammaln, xlog1py, xlogy

    p, n = np.clip(sums.mean(sums.predicted), 0, 1), sums.sizes
    if norm == "l2":
        return _norm(sums.weight, np.sqrt(p * (1 - p) / n), norm)
    # De Moivre's mean absolute deviation, which holds where events are rare too.
    p = np.minimum(p, 1 - p)
    k = np.floor(n * p)
    ways = gammaln(n) - gammaln(k + 1) - gammaln(n - k)
    return _norm(sums.weight, 2 * np.exp(ways + xlogy(k + 1, p) + xlog1py(n - k, -p)), norm)


def _check_options(method: str, bins: int, strategy: str, norm: str) -> int:
    check_choice(method, "method", _NORMS)
    check_choice(strategy, "strategy", STRATEGIES)
    check_choice(norm, "norm", _NORMS["binned"])
    if norm not in _NORMS[method]:
        raise ValueError(f'the {method} error has no norm {norm!r}; use method="binned" for that')
    return check_bins(bins)


def _fused_errors(batch: Batch, kind: str, method: str, bins: int, norm: str) -> Array:
    """One error, or one per class, without a sort."""
    groups, count = None, 1
    if kind == "classwise" and batch.axis is not None:
        count = batch.values.shape[batch.axis]
        if method != "smooth":
            check_bins(bins, count)
        elif count > MAX_CELLS // GRID:
            raise ValueError(
                f"the smooth classwise error takes at most {MAX_CELLS // GRID:,} classes, "
                f'not {count:,}; use method="debiased"'
            )
        batch = classwise_batch(batch)
        groups = np.broadcast_to(np.arange(count, dtype=np.float32), batch.shape)
    smooth, detail = method == "smooth", method == "debiased"
    cells = GRID if smooth else bins
    tables = tally_bins(batch, cells, groups, count, detail=detail, grid=smooth)
    if batch.weights is not None and is_extreme(float(tables[0].max())):
        tables = tally_bins(moderated(batch)[0], cells, groups, count, detail=detail, grid=smooth)
    if detail:
        return debiased_error(BinSums(*tables), norm)
    weight, residuals = tables
    total = weight.sum(1)
    if not total[0]:
        return np.array([math.nan])
    if smooth:
        return np.array(list(map(smooth_error, residuals, total, strict=False)))
    if norm == "l1":  # the usual call, kept short
        return np.asarray(np.abs(residuals).sum(1) / total)
    return _norm(weight, np.abs(residuals) / np.where(weight > 0, weight, 1), norm)


def _error(forecasts: Forecasts, method: str, bins: int, strategy: str, norm: str) -> float:
    if not len(forecasts.probs):
        return math.nan
    if method == "smooth":
        grid = bin_sums(forecasts._replace(dtype=FLOAT64), GRID)
        return smooth_error(grid.predicted - grid.observed, grid.weight.sum())
    finish = binned_error if method == "binned" else debiased_error
    return float(finish(bin_sums(forecasts, bins, strategy), norm))


def _norm(weight: Array, gaps: Array, norm: str) -> Array:
    total = weight.sum(-1)
    total = np.where(total > 0, total, math.nan)
    if norm == "max":
        return np.where(total > 0, gaps.max(-1), math.nan)
    if norm == "l2":
        return np.asarray(np.sqrt((weight * gaps**2).sum(-1) / total))
    return np.asarray((weight * gaps).sum(-1) / total)


def _folded_normal_mean(means: Array, stds: Array) -> Array:
    """`E|X|` for a normal X whose mean is not negative."""
    from scipy.special import erf

    scores = means / np.maximum(stds * math.sqrt(2), 1e-100)
    return np.asarray(stds * math.sqrt(2 / math.pi) * np.exp(-(scores**2)) + means * erf(scores))


def _defined(error: Array | float) -> float:
    return float(error) if error == error else undefined("the calibration error", NO_ROWS)
