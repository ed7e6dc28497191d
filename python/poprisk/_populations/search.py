"""Searches along many intervals at once."""

import math
from collections.abc import Callable

import numpy as np

from poprisk._types import Array

_RESOLUTION = 2.0**40  # of a step, relative to its interval
_POINTS_WORTH_A_ROUND = 2048
_MAX_STEPS = 2**17


def minimise(function: Callable[[Array], Array], low: Array, high: Array, rounds: int) -> Array:
    """Where a function with one valley in each interval is lowest, by golden section."""
    ratio = (math.sqrt(5) - 1) / 2
    # `best` is always the golden point nearer to `near`, on whichever side that lies.
    near, far = low, high
    best = far + ratio * (near - far)
    least = function(best)
    for _ in range(rounds):
        trial = near + ratio * (far - near)
        value = function(trial)
        better = value < least
        near, far = np.where(better, best, trial), np.where(better, far, near)
        best, least = np.where(better, trial, best), np.where(better, value, least)
    return np.asarray(best)


def bisect(
    holds: Callable[[Array], Array], start: Array, end: Array, rounds: int
) -> tuple[Array, Array]:
    """Close in on where a condition that holds at `start`, and not at `end`, stops holding."""
    for _ in range(rounds if len(start) else 0):
        middle = (start + end) / 2
        held = holds(middle)
        start, end = np.where(held, middle, start), np.where(held, end, middle)
    return start, end


def find_steps(marks: Callable[[Array], Array], grid: Array) -> tuple[Array, Array]:
    """The points just before and just after each change in a step function's row of values."""
    points, resolution = grid[None], 1
    while True:
        values = marks(points.ravel()).reshape(*points.shape, -1)
        changed = (values[:, 1:] != values[:, :-1]).any(2)
        before, after = points[:, :-1][changed], points[:, 1:][changed]
        if not 0 < len(before) <= _MAX_STEPS or resolution >= _RESOLUTION:
            return before, after
        parts = min(max(_POINTS_WORTH_A_ROUND // len(before), 2), 256)
        points = np.linspace(before, after, parts + 1, axis=1)
        resolution *= parts
