"""How unlikely a walk's farthest point is, if the forecasts are calibrated."""

import math
from itertools import pairwise

import numpy as np

from poprisk._calibration_tests.walks import Walks
from poprisk._types import Array

# The mean overshoot of a Gaussian walk beyond a far barrier, in steps: -zeta(1/2) / sqrt(2 pi).
_OVERSHOOT = 0.5825971579390107
# Within this distance Brownian motion stays with a chance of 1e-6.
_NEAREST_BARRIER = 0.3
_IMAGES = 12
# The variance, in squared jumps, from which a walk counts as Gaussian.
_ENOUGH_JUMPS = 10
# A block with this share of the variance is too large a step for the overshoot to describe.
_LARGE_BLOCK = 0.02
_FARTHEST_ON_GRID = 6  # beyond, the chance of leaving is lost in the rounding of that of staying
_CELLS = 201


@np.errstate(divide="ignore", invalid="ignore")
def statistics(walks: Walks) -> Array:
    """The farthest point, in standard deviations of the end point."""
    scaled = np.abs(walks.extreme) / np.sqrt(walks.variance * walks.design_effect)
    return np.asarray(np.where(walks.extreme == 0, 0.0, scaled))


@np.errstate(divide="ignore", invalid="ignore")
def is_gaussian(walks: Walks) -> Array:
    jumps = np.maximum(walks.up_jumps, walks.down_jumps) * walks.design_effect
    return np.asarray(walks.variance**2 / jumps >= _ENOUGH_JUMPS)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def gaussian_pvalues(walks: Walks, distance: Array) -> Array:
    """The chance that a Gaussian walk with these blocks goes `distance` deviations from 0.

    Either it ends that far out, or it crosses and comes back. The second is Brownian motion's
    chance, by the method of images, with the barrier moved out by the overshoot and scaled down
    by the last block, after which there is no coming back.
    """
    from scipy.special import ndtr

    stride = np.nan_to_num(walks.strides / walks.variance**3.5, nan=1, posinf=1)
    barrier = np.maximum(distance + _OVERSHOOT * stride, _NEAREST_BARRIER)
    returns = np.zeros_like(distance)
    for k in range(_IMAGES, 0, -1):
        near = np.flatnonzero(2 * k * barrier - distance < (8 if k > 1 else 40))
        image, end = 2 * k * barrier[near], distance[near]
        returns[near] = ndtr(end - image) - ndtr(-end - image) - returns[near]
    earlier = 1 - walks.last_block / walks.variance
    return np.asarray(np.minimum(2 * (ndtr(-distance) + earlier * returns), 1))


def is_coarse(walks: Walks, distance: Array) -> Array:
    large = walks.largest_block >= _LARGE_BLOCK * walks.variance
    return np.asarray(large & (distance < _FARTHEST_ON_GRID))


def coarse_pvalue(shares: Array, distance: float) -> float:
    """The same chance for one walk with large blocks, by carrying its distribution on a grid.

    A large block is one Gaussian step, and a run of small ones is Brownian motion.
    """
    from scipy.special import ndtr

    large = np.flatnonzero(shares >= _LARGE_BLOCK)
    cuts = np.unique(np.concatenate([[0, len(shares)], large, large + 1]))
    edges = (np.arange(-_CELLS, _CELLS) + 0.5) * (2 * distance / _CELLS)
    images = np.arange(-_IMAGES, _IMAGES + 1)[:, None]
    staying = np.zeros(_CELLS)
    staying[_CELLS // 2] = 1
    for begin, end in pairwise(cuts):
        run = shares[begin:end]
        variance = run.sum()
        if len(run) == 1:
            below = ndtr(edges / math.sqrt(variance))
        else:
            # The distribution is symmetric, so reflecting it in a barrier only shifts it.
            barrier = distance + _OVERSHOOT * (run**1.5).sum() / variance
            shifted = edges - 2 * max(barrier, math.sqrt(variance) * _NEAREST_BARRIER) * images
            below = ((-1.0) ** images * ndtr(shifted / math.sqrt(variance))).sum(axis=0)
        staying = np.convolve(np.diff(below), staying, "valid")
    return min(1 - float(staying.sum()), 1.0)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def cautious_pvalues(walks: Walks) -> Array:
    """P-values that hold for few rows and rare outcomes, far into the tail.

    The walk is matched, in its variance and its jump towards the extreme, to a binomial count.
    That count's likelihood ratio gives a bound, and less one event it gives a Gaussian distance.
    """
    from scipy.special import rel_entr

    effect = walks.design_effect
    trials = walks.rows / effect
    jumps = np.where(walks.extreme > 0, walks.up_jumps, walks.down_jumps)
    jump = np.sqrt(jumps / walks.variance)
    variance = walks.variance / walks.rows
    rate, rest = variance / (variance + jump**2), jump**2 / (variance + jump**2)
    excess = np.minimum(np.abs(walks.extreme) / walks.rows * rest / jump, rest)

    def log_ratio(excess: Array) -> Array:
        divergence = rel_entr(rate + excess, rate) + rel_entr(rest - excess, rest)
        return np.asarray(trials * np.maximum(divergence, 0))

    distance = np.sqrt(2 * log_ratio(np.maximum(excess - 1 / trials, 0)))
    pvalues = np.minimum(gaussian_pvalues(walks, distance), 2 * np.exp(-log_ratio(excess)))
    # Forecasts that are all sure are either right or refuted.
    unlikely = np.where(walks.variance > 0, np.nan_to_num(pvalues, nan=1), 0)
    return np.where(walks.extreme == 0, 1.0, unlikely)


def holm(ascending: Array) -> Array:
    """Sorted p-values, adjusted so that the chance of any false alarm is at most the level."""
    scaled = ascending * np.arange(len(ascending), 0, -1)
    return np.asarray(np.minimum(np.maximum.accumulate(scaled), 1))
