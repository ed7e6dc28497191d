"""The reliability curve by each method, with its band."""

from typing import Any, NamedTuple

import numpy as np

from poprisk._calibration.bands import Band, binomial_band, cluster_residuals, simulated_band
from poprisk._calibration.bins import BinSums, bin_starts, pooled
from poprisk._calibration.error import error_of
from poprisk._calibration.forecasts import Forecasts
from poprisk._calibration.isotonic import isotonic_fit
from poprisk._types import Array

MIN_BANDWIDTH = 0.005  # a few cells
_UNIFORM_CELLS, _QUANTILE_CELLS = 512, 256
_SMOOTH_POINTS = 201
_REACH = 2  # in bandwidths: further from every prediction, a smooth curve is not drawn


class Curve(NamedTuple):
    """Points from the lowest prediction up, each from the predictions `lowest` to `highest`."""

    predicted: Array
    observed: Array
    weight: Array
    lowest: Array
    highest: Array
    band: Band | None


class BandOptions(NamedTuple):
    level: float
    resamples: int
    seed: Any
    clusters: Array | None


def binned_curve(forecasts: Forecasts, starts: Array, options: BandOptions | None) -> Curve:
    """One point for each stretch of steps, none of which is empty."""
    lowest, highest = forecasts.probs[starts[:0:-1] - 1], forecasts.probs[starts[-2::-1]]
    sums = pooled(forecasts, starts)
    if options is None:
        return curve_of_bins(sums, lowest, highest)
    return curve_of_bins(
        sums, lowest, highest, options.level, _clustered(forecasts, starts, options)
    )


def curve_of_bins(
    sums: BinSums, lowest: Array, highest: Array, level: float | None = None, clustered: Any = None
) -> Curve:
    """One point for each bin, none of which is empty."""
    band = None if level is None else binomial_band(sums, float(level), clustered)
    predicted = (sums.predicted / sums.weight).clip(lowest, highest)
    return Curve(predicted, sums.observed / sums.weight, sums.weight, lowest, highest, band)


def isotonic_curve(forecasts: Forecasts, options: BandOptions | None) -> Curve:
    """One point for each block of the isotonic fit."""
    blocks = isotonic_fit(forecasts.positives, forecasts.negatives)
    curve = binned_curve(forecasts, blocks.starts, None)
    if options is None:
        return curve
    starts, cells = _cells(forecasts)
    weight = cells.weight[::-1]

    def refit(rates: Array) -> Array:
        positives = rates[::-1] * weight
        fit = isotonic_fit(positives, weight - positives)
        return np.repeat(fit.rates, np.diff(fit.starts))[::-1]

    ends = simulated_band(
        cells,
        lambda draws: np.apply_along_axis(refit, 1, draws),
        *options[:3],
        _clustered(forecasts, starts, options),
    )
    return curve._replace(band=Band(cells.mean(cells.predicted), *ends))


def smooth_curve(
    forecasts: Forecasts, bandwidth: float | None, options: BandOptions | None
) -> Curve:
    """Kernel means of outcomes and of predictions, so calibrated means straight to the ends."""
    if bandwidth is None:
        bandwidth = max(error_of(forecasts, method="smooth"), MIN_BANDWIDTH)
    starts, cells = _cells(forecasts)
    probs = cells.mean(cells.predicted)
    centres = np.unique(np.linspace(probs[0], probs[-1], _SMOOTH_POINTS))
    distances = np.abs(probs[:, None] - centres) / bandwidth
    near = distances.min(0) <= _REACH
    # The cap keeps slow subnormal numbers out of the products.
    kernel = np.exp(-0.5 * np.minimum(distances[:, near], 20) ** 2) * cells.weight[:, None]
    weight = kernel.sum(0)
    kernel /= weight
    predicted, band = probs @ kernel, None
    if options is not None:
        clustered = _clustered(forecasts, starts, options)
        ends = simulated_band(cells, lambda draws: draws @ kernel, *options[:3], clustered)
        band = Band(predicted, *ends)
    reach = centres[near] + np.array([[-_REACH], [_REACH]]) * bandwidth
    lowest, highest = reach.clip(forecasts.probs[-1], forecasts.probs[0])
    return Curve(predicted, cells.mean(cells.observed) @ kernel, weight, lowest, highest, band)


def _cells(forecasts: Forecasts) -> tuple[Array, BinSums]:
    """Bins too narrow to change a curve, which make its cost independent of the rows."""
    steps = len(forecasts.probs)
    if steps <= _UNIFORM_CELLS + _QUANTILE_CELLS:
        starts = np.arange(steps + 1)
    else:
        ends = 2 ** np.arange(steps.bit_length())  # where an isotonic fit follows single rows
        uniform = bin_starts(forecasts, _UNIFORM_CELLS, "uniform")
        quantile = bin_starts(forecasts, _QUANTILE_CELLS, "quantile")
        starts = np.unique(np.concatenate([uniform, quantile, ends, steps - ends]))
    return starts, pooled(forecasts, starts)


def _clustered(forecasts: Forecasts, starts: Array, options: BandOptions) -> Any:
    if options.clusters is None:
        return None
    return cluster_residuals(forecasts, starts, options.clusters)
