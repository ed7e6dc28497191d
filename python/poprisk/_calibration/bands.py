"""Consistency bands: the reliability curves that a calibrated predictor would show."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from poprisk._calibration.bins import BinSums
from poprisk._calibration.forecasts import Forecasts
from poprisk._inputs.options import as_generator
from poprisk._types import Array

_MAX_SIGNS = 2**22  # held at once


class Band(NamedTuple):
    """At each of `probs`, a calibrated predictor's curve mostly lies from `low` to `high`."""

    probs: Array
    low: Array
    high: Array


def cluster_residuals(forecasts: Forecasts, starts: Array, clusters: Array) -> Any:
    """The sums of `w (y - p)` as a sparse table of bins, lowest first, by clusters."""
    from scipy.sparse import csr_array

    rows = forecasts.rows
    assert rows is not None
    residuals = rows.outcomes - np.repeat(forecasts.probs, np.diff(rows.starts))
    if rows.weights is not None:
        residuals *= rows.weights
    bins = np.repeat(np.arange(len(starts) - 1)[::-1], np.diff(rows.starts[starts]))
    # Numbered by the ranking, so that neither their names nor absent rows change a draw.
    _, first, codes = np.unique(clusters[rows.order], return_index=True, return_inverse=True)
    return csr_array((residuals, (bins, first.argsort().argsort()[codes])))


def binomial_band(sums: BinSums, level: float, clustered: Any = None) -> Band:
    """The band of bins that are estimated apart. Clusters can only widen it."""
    from scipy.stats import binom

    probs, sizes = np.clip(sums.mean(sums.predicted), 0, 1), sums.sizes
    if clustered is not None:
        variances = sums.mean(sums.mean(clustered.power(2).sum(axis=1)))
        sizes = np.minimum(sizes, probs * (1 - probs) / np.maximum(variances, 1e-300))
    trials = np.maximum(np.rint(sizes), 1)
    low, high = binom.ppf(_tails(level)[:, None], trials, probs) / trials
    return Band(probs, low, high)


def simulated_band(
    cells: BinSums,
    curves: Callable[[Array], Array],
    level: float,
    resamples: int,
    seed: Any,
    clustered: Any = None,
) -> tuple[Array, Array]:
    """The ends of the band of `curves`, which takes the rates of narrow cells, one draw per row.

    With clusters, the band also spans draws that flip the sign of each cluster's residuals.
    """
    rng = as_generator(seed)
    probs = np.clip(cells.mean(cells.predicted), 0, 1)
    trials = np.maximum(np.rint(cells.sizes), 1).astype(np.int64)
    draws = [rng.binomial(trials, probs, (resamples, len(probs))) / trials]
    if clustered is not None:
        flipped = np.concatenate(list(_flipped_sums(clustered, resamples, rng)))
        draws.append(probs + flipped / cells.weight)
    ends = np.array([np.quantile(curves(rates), _tails(level), axis=0) for rates in draws])
    return ends[:, 0].min(0).clip(0, 1), ends[:, 1].max(0).clip(0, 1)


def _flipped_sums(clustered: Any, resamples: int, rng: np.random.Generator) -> Iterator[Array]:
    clusters = clustered.shape[1]
    step = max(_MAX_SIGNS // clusters, 1)
    for done in range(0, resamples, step):
        signs = 2.0 * rng.integers(2, size=(clusters, min(step, resamples - done)), dtype=bool) - 1
        yield (clustered @ signs).T


def _tails(level: float) -> Array:
    return np.array([(1 - level) / 2, (1 + level) / 2])
