"""Sums over bins of probability, from a ranking or from one pass over the rows."""

from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._calibration.forecasts import Forecasts
from poprisk._inputs import Batch, explain
from poprisk._inputs.options import whole_number
from poprisk._inputs.precision import FLOAT64, at_precision, result_dtype
from poprisk._types import Array

STRATEGIES = ("uniform", "quantile")
MAX_BINS = 100_000
MAX_CELLS = 2**24
_ROUNDING = 1e-11  # of a running sum of weights, relatively
_LEAST_SQUARE = 1e-300


class BinSums(NamedTuple):
    """Sums over each bin's rows, with the lowest bin first along the last axis."""

    weight: Array  # w
    predicted: Array  # w p
    observed: Array  # w y
    squares: Array  # w w
    fractions: Array  # w y (1 - y), which is 0 for hard labels

    def mean(self, sums: Array) -> Array:
        """Sums over the bins' weight; 0 in an empty bin."""
        return sums / np.where(self.weight > 0, self.weight, 1)

    @property
    def sizes(self) -> Array:
        """How many rows of equal weight would give as precise a mean; 1 in an empty bin.

        So it is in a bin whose weights are too light to square.
        """
        return 1 / np.where(self.squares > _LEAST_SQUARE, self.mean(self.mean(self.squares)), 1)


def check_bins(bins: Any, tables: int = 1) -> int:
    """`bins` as an int, where each of `tables` classes or groups gets that many."""
    count = whole_number(bins, "bins", 1, MAX_BINS)
    if count * tables > MAX_CELLS:
        raise ValueError(
            f"{count:,} bins for each of {tables:,} classes or groups exceed the limit of "
            f"{MAX_CELLS:,} in all; use fewer bins"
        )
    return count


def batch_bin_sums(batch: Batch, bins: int, groups: Array | None = None, count: int = 1) -> BinSums:
    """Uniform bins in one pass, as arrays of `count` groups by `bins`."""
    codes = None if groups is None else groups.reshape(batch.shape)
    return BinSums(*tally_bins(batch, bins, codes, count, detail=True))


def tally_bins(
    batch: Batch,
    bins: int,
    groups: Array | None,
    count: int,
    *,
    detail: bool = False,
    grid: bool = False,
) -> Array:
    """Tables of groups by bins: of the weight and of `w (p - y)`, or in `detail` a `BinSums`.

    The edges of a `grid` are not rounded to half precision.
    """
    edges = None if grid else _half_edges(batch, bins)
    table = _pass(batch, bins, 1.0, edges, groups, count, detail, False)[0]
    return table.reshape(count, bins, -1).transpose(2, 0, 1)


def occupied_bins(batch: Batch, bins: int) -> tuple[BinSums, Array, Array]:
    """The uniform bins of a binary batch that hold rows, with their lowest and highest `p`."""
    table, ranges = _pass(batch, bins, 1.0, _half_edges(batch, bins), None, 1, True, True)
    occupied = table[:: len(BinSums._fields)] > 0
    lowest, highest = ranges.reshape(bins, 2)[occupied].T + 0.0  # so that -0 becomes 0
    return BinSums(*table.reshape(bins, -1)[occupied].T), lowest, highest


def batch_histogram(batch: Batch, bins: int, span: float) -> Array:
    """The weight in uniform bins from 0 to `span`, which no prediction may pass."""
    return _pass(batch, bins, span, None, None, 1, False, False)[0][::2]


def _pass(batch: Batch, *options: Any) -> list[Array]:
    totals, *tables = _core.binned_outcomes(batch, *options)
    if totals[0]:
        raise explain(batch, totals[0])
    return tables


def _half_edges(batch: Batch, bins: int) -> Array | None:
    is_half = batch.values.itemsize == 2 and batch.kind == "probs"
    return _uniform_edges(bins, batch.values.dtype) if is_half else None


def bin_sums(forecasts: Forecasts, bins: int = 15, strategy: str = "uniform") -> BinSums:
    """The bins of a ranking. Uniform ones are all there, even if empty."""
    return pooled(forecasts, bin_starts(forecasts, bins, strategy))


def bin_starts(forecasts: Forecasts, bins: int, strategy: str) -> Array:
    """The step at which each bin starts, from the highest down, and then the number of steps."""
    steps = len(forecasts.probs)
    if strategy == "uniform" or not steps:
        dtype = forecasts.dtype
        if forecasts.logits is not None:
            dtype = result_dtype(np.empty(0, dtype))
        return _starts_between(forecasts, _uniform_edges(bins, dtype))
    # A bin ends with the prediction at which the running weight reaches its share.
    running = np.cumsum((forecasts.positives + forecasts.negatives)[::-1], dtype=FLOAT64)
    shares = np.arange(1, bins) * (running[-1] / bins * (1 - _ROUNDING))
    return np.unique(np.concatenate([[0, steps], steps - 1 - np.searchsorted(running, shares)]))


def pooled(forecasts: Forecasts, starts: Array) -> BinSums:
    """The sums over the steps `starts[i]:starts[i + 1]`, in reverse."""
    mass = forecasts.positives + forecasts.negatives
    weight = _stretch_sums(mass, starts)
    if (rows := forecasts.rows) is None:
        squares, fractions = weight * forecasts.unit, np.zeros_like(weight)
    else:
        first_rows, spread = rows.starts[starts], rows.outcomes * (1 - rows.outcomes)
        if rows.weights is None:
            squares, fractions = weight, _stretch_sums(spread, first_rows)
        else:
            squares = _stretch_sums(rows.weights**2, first_rows)
            fractions = _stretch_sums(rows.weights * spread, first_rows)
    predicted = _stretch_sums(mass * forecasts.probs, starts)
    return BinSums(
        weight, predicted, _stretch_sums(forecasts.positives, starts), squares, fractions
    )


def histogram(forecasts: Forecasts, bins: int, span: float) -> Array:
    """`batch_histogram` from a ranking."""
    starts = _starts_between(forecasts, np.linspace(0, span, bins + 1))
    return _stretch_sums(forecasts.positives, starts) + _stretch_sums(forecasts.negatives, starts)


def _starts_between(forecasts: Forecasts, edges: Array) -> Array:
    steps = len(forecasts.probs)
    below = np.searchsorted(forecasts.probs[::-1], edges[1:], "right")
    return np.append(steps - below[::-1], steps)


def _stretch_sums(values: Array, starts: Array) -> Array:
    filled = starts[1:] > starts[:-1]
    sums = np.zeros(len(filled))
    sums[filled] = np.add.reduceat(values, starts[:-1][filled])
    return sums[::-1]


def _uniform_edges(bins: int, dtype: np.dtype[Any]) -> Array:
    return at_precision(np.arange(bins + 1) / bins, dtype)
