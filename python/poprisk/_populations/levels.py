"""Cutting a line wherever a score crosses one of many levels.

A curve or a calibration pools the x that share a score, and those may lie far apart. Cut at the
same levels everywhere, each cell falls in one band of scores.
"""

import numpy as np

from poprisk._populations.points import OfX
from poprisk._populations.search import bisect, minimise
from poprisk._types import Array

_MAX_CROSSINGS = 2**18


def cut_at_levels(score: OfX, grid: Array, tight: Array, cuts: Array | None) -> tuple[Array, Array]:
    """The finer grid and the levels. A level that the score rests at is followed by the next float.

    The score is NaN outside the population. The intervals that start at `tight` need no cutting.
    """
    grid, tight = _with_corners(score, grid, tight)
    values = score(grid)
    low, high = np.minimum(values[:-1], values[1:]), np.maximum(values[:-1], values[1:])
    resting = np.unique(low[low == high])
    with np.errstate(invalid="ignore", over="ignore"):
        # A level inside each sudden rise finds the jump, if that is one.
        slope = np.pad((high - low) / np.diff(grid), 1, constant_values=np.inf)
        sudden = slope[1:-1] > 1.5 * np.maximum(slope[:-2], slope[2:])
        halfway = (low / 2 + high / 2)[sudden]
        needed = [resting, np.nextafter(resting, np.inf), halfway, [np.nanmin(values)]]
    needed.append([] if cuts is None else cuts)
    spans = np.flatnonzero((low < high) & ~np.isin(grid[:-1], tight))
    optional, stride = np.unique(values), 1
    while True:
        levels = np.unique(np.concatenate([optional[::stride], *needed]))
        levels = levels[~np.isnan(levels)]
        first = np.searchsorted(levels, low[spans], "right")
        counts = np.searchsorted(levels, high[spans]) - first
        if counts.sum() <= _MAX_CROSSINGS or stride > len(optional):
            break
        stride *= 2
    if counts.sum() > 8 * _MAX_CROSSINGS:
        raise ValueError("f is too irregular to integrate; evaluate it on sample() instead")
    span = spans.repeat(counts)
    target = levels[(first - counts.cumsum() + counts).repeat(counts) + np.arange(len(span))]
    falls = values[span] > values[span + 1]
    crossings = bisect(lambda x: score(x) < target, grid[span + falls], grid[span + ~falls], 24)[1]
    return np.union1d(grid, crossings), levels


def _with_corners(score: OfX, grid: Array, tight: Array) -> tuple[Array, Array]:
    """Add the peaks, the troughs and the ends of flat stretches."""
    values = score(grid)
    left, right = values[:-1], values[1:]
    rises, falls, flat = left < right, left > right, left == right
    turns = np.flatnonzero((rises[:-1] & falls[1:]) | (falls[:-1] & rises[1:]))
    extremes = grid[:0]
    if len(turns):
        sign = np.where(rises[turns], -1, 1)
        extremes = minimise(lambda x: sign * score(x), grid[turns], grid[turns + 2], 24)
    after = np.flatnonzero(flat[:-1] & ~flat[1:]) + 1
    before = np.flatnonzero(flat[1:] & ~flat[:-1]) + 1
    inner, outer = np.concatenate([after, before]), np.concatenate([after + 1, before - 1])
    ends = bisect(lambda x: score(x) == values[inner], grid[inner], grid[outer], 36)
    return np.unique(np.concatenate([grid, extremes, *ends])), np.append(tight, np.minimum(*ends))
