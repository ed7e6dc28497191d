"""Whether Gaussian forecasts are as wide as their errors."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from poprisk import _core
from poprisk._calibration.bins import MAX_CELLS
from poprisk._calibration.forecasts import NO_ROWS
from poprisk._inputs import Batch, Spread, explain, gaussian_batch
from poprisk._inputs.options import axis_index, whole_number
from poprisk._inputs.weights import moderated
from poprisk._results import Result, frozen
from poprisk._types import Array, ArrayLike
from poprisk._undefined import undefined

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEVELS = 100  # steps of coverage
_CELLS = 2 * _LEVELS


class GaussianCalibration(Result):
    """How well Gaussian forecasts state their own error. Several outputs add a leading axis.

    `coverage` is the share of outcomes inside the central interval of each of `levels`, and
    `miscalibration_area` the area between the two. `pit` is the share in each of equal bins of the
    forecast's distribution function. `sharpness` is the root of the mean variance, and `scale`
    the factor for the standard deviations that maximises the likelihood.
    """

    _fields = ("scale", "sharpness", "miscalibration_area", "levels", "coverage", "pit")
    scale: Any
    sharpness: Any
    miscalibration_area: Any
    levels: Array
    coverage: Array
    pit: Array

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw coverage against level."""
        from poprisk._plots.calibration import draw_coverage

        return draw_coverage(ax, self.levels, np.atleast_2d(self.coverage), label)

    def plot_pit(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw the PIT histogram: flat if calibrated, a U if too narrow, a hump if too wide."""
        from poprisk._plots.calibration import draw_pit

        return draw_pit(ax, np.atleast_2d(self.pit), label)


def gaussian_calibration(
    y: ArrayLike,
    *,
    mean: ArrayLike,
    var: ArrayLike = None,
    std: ArrayLike = None,
    log_var: ArrayLike = None,
    bins: int = 20,
    weights: ArrayLike = None,
    axis: int | None = -1,
) -> GaussianCalibration:
    """Compare the standard scores `z = (y - mean) / std` with a standard normal.

    `scale` is `sqrt(mean(z^2))`: above 1 the forecasts are too narrow. Coverage is given at the
    levels 0, 0.01, ..., 1, and `bins`, for the PIT histogram, must divide 200. With two or more
    axes, each position along `axis` is an output with its own figures; None pools them.

    >>> pr.gaussian_calibration([-2.0, 2.0], mean=0.0, std=1.0).scale
    2.0
    """
    _check_bins(bins)
    batch, spread = gaussian_batch(y, mean, var, std, log_var, weights)
    return gaussian_calibration_of(gaussian_sums(moderated(batch)[0], spread, axis), bins)


def gaussian_sums(batch: Batch, spread: Spread, axis: int | None = None) -> Array:
    """By output: the weight in each cell of the PIT, then the sums of `w z^2` and of `w var`."""
    outputs, count, dims = None, 1, len(batch.shape)
    index = None if axis is None else axis_index(axis, dims or 1)
    if index is not None and dims > 1:
        count = batch.shape[index]
        if count > MAX_CELLS // _CELLS:
            raise ValueError(
                f"mean has {count:,} outputs along axis {axis}, and the limit is "
                f"{MAX_CELLS // _CELLS:,}; pool them with axis=None"
            )
        outputs = np.arange(count).reshape((1,) * index + (count,))
    totals, table = _core.gaussian_cells(batch, spread.values, spread.code, _CELLS, outputs, count)
    if totals[0]:
        raise explain(batch, totals[0], spread)
    table = table.reshape(count, _CELLS, -1)
    return np.concatenate([table[..., 0], table[..., 1:].sum(1)], axis=1)


def gaussian_calibration_of(sums: Array, bins: int = 20) -> GaussianCalibration:
    """Finish `gaussian_sums`, or the sum of several."""
    bins = _check_bins(bins)
    weight = sums[:, :_CELLS].sum(1, keepdims=True)
    if not weight.all():
        where = "" if len(sums) == 1 else f" of output {weight.argmin()}"
        weight = np.where(weight > 0, weight, undefined(f"the calibration{where}", NO_ROWS))
    cells = sums[:, :_CELLS]
    coverage = np.zeros((len(sums), _LEVELS + 1))
    np.cumsum(cells[:, _LEVELS:] + cells[:, _LEVELS - 1 :: -1], axis=1, out=coverage[:, 1:])
    coverage /= np.where(weight > 0, coverage[:, -1:], math.nan)
    levels = np.arange(_LEVELS + 1) / _LEVELS
    scale, sharpness = np.sqrt(sums[:, _CELLS:] / weight).T
    figures = {
        "scale": scale,
        "sharpness": sharpness,
        "miscalibration_area": _mean_size(coverage - levels),
        "coverage": coverage,
        "pit": cells.reshape(len(sums), bins, -1).sum(2) / weight,
    }
    if len(sums) == 1:
        figures = {name: values[0] for name, values in figures.items()}
    return GaussianCalibration(
        levels=frozen(levels),
        **{name: frozen(each) if each.ndim else float(each) for name, each in figures.items()},
    )


def _check_bins(bins: int) -> int:
    if _CELLS % (count := whole_number(bins, "bins", 1, _CELLS)):
        raise ValueError(f"bins is {bins}; it must divide {_CELLS}, as 10, 20, 25 and 50 do")
    return count


def _mean_size(gaps: Array) -> Array:
    """The mean absolute value of the line through each row of equally spaced gaps."""
    left, right = gaps[:, :-1], gaps[:, 1:]
    span = np.abs(left) + np.abs(right)
    crossed = np.minimum(left * right, 0) / np.where(span > 0, span, 1)
    return np.asarray((span / 2 + crossed).mean(1))
