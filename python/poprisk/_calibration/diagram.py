"""Observed rates against predicted probabilities."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from poprisk._calibration.bands import Band
from poprisk._calibration.bins import (
    STRATEGIES,
    batch_histogram,
    bin_starts,
    check_bins,
    histogram,
    occupied_bins,
)
from poprisk._calibration.curves import (
    MIN_BANDWIDTH,
    BandOptions,
    Curve,
    binned_curve,
    curve_of_bins,
    isotonic_curve,
    smooth_curve,
)
from poprisk._calibration.forecasts import NO_ROWS, Forecasts, forecasts_of
from poprisk._calibration.problems import KINDS, binary_problems
from poprisk._inputs import class_batch, one_of
from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.groups import as_clusters
from poprisk._inputs.options import check_choice, real_number, whole_number
from poprisk._inputs.weights import check_total, moderated
from poprisk._results import Result, frozen
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import undefined

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_RESAMPLES = 20_000
_METHODS = ("isotonic", "binned", "smooth", "exact")
_HISTOGRAM_BINS = 50
_RARE = 0.25  # where no prediction is higher, the plot shows only their corner


class Reliability(Result):
    """A reliability curve as a table, from the lowest predictions up.

    A row pools the predictions from `lowest` to `highest`: their `weight`, their mean `predicted`
    and the rate `observed`. A calibrated predictor's rate would lie from `band_low` to
    `band_high` with probability `level`; both are NaN if that is None.
    """

    _fields = ("predicted", "observed", "weight", "lowest", "highest", "band_low", "band_high")
    predicted: Array
    observed: Array
    weight: Array
    lowest: Array
    highest: Array
    band_low: Array
    band_high: Array
    method: str
    level: float | None
    _band: Band | None
    _histogram: tuple[Array, float]  # weights in uniform bins, and where those end

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw the curve, the diagonal, the band and a histogram of the predictions."""
        from poprisk._plots.calibration import draw_reliability

        x, y = self.predicted, self.observed
        if self.method == "isotonic":
            x, y = np.column_stack([self.lowest, self.highest]).ravel(), y.repeat(2)
        points = self.method in ("binned", "exact")
        return draw_reliability(ax, x, y, points, self._band, self.level, self._histogram, label)


def reliability(
    y: ArrayLike,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    method: Literal["isotonic", "binned", "smooth", "exact"] = "isotonic",
    bins: int = 15,
    strategy: Literal["uniform", "quantile"] = "uniform",
    bandwidth: float | None = None,
    level: float | None = 0.95,
    resamples: int = 500,
    seed: Any = 0,
    kind: Literal["top_label", "classwise"] = "top_label",
    weights: ArrayLike = None,
    clusters: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Any:
    """Estimate `E[y | p]`, the rate observed at each predicted probability, as a `Reliability`.

    "isotonic" is the rising curve that fits best, and needs no tuning. "binned" uses `bins` and
    `strategy`. "smooth" uses a Gaussian kernel whose `bandwidth` is by default the smooth
    calibration error. "exact" has one point per distinct prediction.

    The band holds a calibrated predictor's curve with probability `level`, point by point;
    None skips it. Multiclass predictions are judged by their top label; "classwise" returns a
    list, with one curve per class.

    >>> curve = pr.reliability([0, 1, 0, 1], probs=[0.25, 0.5, 0.75, 1])
    >>> curve.predicted, curve.observed
    (array([0.25 , 0.625, 1.   ]), array([0. , 0.5, 1. ]))
    """
    bins = _check_options(method, bins, strategy, bandwidth, level, resamples)
    check_choice(kind, "kind", KINDS)
    name, predictions = one_of(probs=probs, logits=logits)
    batch = class_batch(y, name, predictions, weights, classes, pos_label, ignore_index, axis)
    if clusters is not None:
        check_indexes(y=y, **{name: predictions}, weights=weights, clusters=clusters)
    ordered = level is not None and not (weights is None and clusters is None)
    batch, scale = moderated(batch)
    curves, codes = [], None
    for problem in binary_problems(batch, kind):
        if method == "binned" and strategy == "uniform" and clusters is None:
            curve = curve_of_bins(*occupied_bins(problem, bins), level)
            curves.append(_table(curve, method, level, scale, partial(batch_histogram, problem)))
            continue
        forecasts = forecasts_of(problem, ordered=ordered)
        if codes is None and clusters is not None and forecasts.rows is not None:
            present = np.zeros(batch.shape, bool)
            present.reshape(-1)[forecasts.rows.order] = True
            codes = as_clusters(clusters, batch.shape, present)[0]
        curves.append(
            reliability_of(
                forecasts,
                method=method,
                bins=bins,
                strategy=strategy,
                bandwidth=bandwidth,
                level=level,
                resamples=resamples,
                seed=seed,
                clusters=codes,
                weight_scale=scale,
            )
        )
    return curves if kind == "classwise" and batch.axis is not None else curves[0]


def reliability_of(
    forecasts: Forecasts,
    *,
    method: str = "isotonic",
    bins: int = 15,
    strategy: str = "uniform",
    bandwidth: float | None = None,
    level: float | None = 0.95,
    resamples: int = 500,
    seed: Any = 0,
    clusters: Array | None = None,
    weight_scale: float = 1.0,
) -> Reliability:
    """`reliability` from a ranking. `clusters` are flat codes, and need the ranking's rows.

    `weight_scale` is what the given weights were divided by.
    """
    options = None if level is None else BandOptions(float(level), resamples, seed, clusters)
    steps = len(forecasts.probs)
    if not steps:
        nothing = np.empty(0)
        curve = Curve(nothing, nothing, nothing, nothing, nothing, None)
    elif method == "isotonic":
        curve = isotonic_curve(forecasts, options)
    elif method == "smooth":
        curve = smooth_curve(forecasts, bandwidth and float(bandwidth), options)
    elif method == "exact":
        curve = binned_curve(forecasts, np.arange(steps + 1), options)
    else:
        curve = binned_curve(forecasts, np.unique(bin_starts(forecasts, bins, strategy)), options)
    return _table(curve, method, level, weight_scale, partial(histogram, forecasts))


def _table(
    curve: Curve,
    method: str,
    level: float | None,
    weight_scale: float,
    weights_up_to: Callable[[int, float], Array],
) -> Reliability:
    if not len(curve.weight):
        nothing = np.array([undefined("the reliability curve", NO_ROWS)])
        curve = Curve(nothing, nothing, np.zeros(1), nothing, nothing, None)
    if weight_scale != 1:
        check_total(float(curve.weight.max()) * weight_scale)
        curve = curve._replace(weight=curve.weight * weight_scale)
    band = curve.band
    if band is None:
        ends = [np.full(len(curve.predicted), math.nan)] * 2
    elif method == "isotonic":
        ends = [np.interp(curve.predicted, band.probs, end) for end in (band.low, band.high)]
    else:
        ends = [band.low, band.high]
    span = float(curve.highest[-1]) if 0 < curve.highest[-1] < _RARE else 1.0
    return Reliability(
        **dict(zip(Reliability._fields, map(frozen, (*curve[:5], *ends)), strict=True)),
        method=method,
        level=level,
        _band=band,
        _histogram=(weights_up_to(_HISTOGRAM_BINS, span), span),
    )


def _check_options(
    method: str,
    bins: int,
    strategy: str,
    bandwidth: float | None,
    level: float | None,
    resamples: int,
) -> int:
    check_choice(method, "method", _METHODS)
    check_choice(strategy, "strategy", STRATEGIES)
    whole_number(resamples, "resamples", 2, MAX_RESAMPLES)
    if bandwidth is not None:
        real_number(bandwidth, "bandwidth", MIN_BANDWIDTH, 1)
    if level is not None and not 0 < real_number(level, "level") < 1:
        raise ValueError(f"level is {level!r}; it must lie between 0 and 1, such as 0.95")
    return check_bins(bins)
