"""Adaptive means over a standard normal variable, many panels to a call.

SciPy's `quad` calls once per point, and its open rules overlook a jump beside a panel's end.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from poprisk._types import Array

# Infinite losses on less probability than this come from forecasts that were rounded to 0 or 1.
NEGLIGIBLE_MASS = 1e-12
_TOLERANCE = 1e-12  # of one panel, relative to the whole integral
_MAX_ROUNDS = 24
_MAX_PANELS = 2**16  # in one round
_PANELS_WORTH_A_ROUND = 128
_BLOCK = 2048

# Clenshaw-Curtis on [0, 1]. The highest Chebyshev coefficients show what a panel has not resolved.
# The ends are drawn in a little, so that a panel may end at a known jump.
_DEGREE = 16
_NODES = (1 + chebyshev.chebpts2(_DEGREE + 1) * (1 - 1e-9)) / 2
_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(2 * _NODES - 1, _DEGREE))
_WEIGHTS = (1 / (1 - np.arange(0, _DEGREE + 1, 2) ** 2)) @ _COEFFICIENTS[::2]
_ROUGHNESS = _COEFFICIENTS[-3:].T


def graded_edges(panels: int) -> Array:
    """Out to tails of 1e-34, and closest where the mass is."""
    return np.sinh(np.linspace(-3.2, 3.2, panels + 1))


class Panels(NamedTuple):
    """Intervals of z. Each has an owner, and the owners ascend."""

    owner: Array
    low: Array
    width: Array

    @property
    def nodes(self) -> Array:
        return np.asarray(self.low[:, None] + self.width[:, None] * _NODES)

    def split(self, chosen: Array, parts: int) -> Panels:
        width = self.width[chosen] / parts
        low = self.low[chosen, None] + width[:, None] * np.arange(parts)
        return Panels(self.owner[chosen].repeat(parts), low.ravel(), width.repeat(parts))


def panels_between(edges: list[Array]) -> Panels:
    """The panels of each owner in turn."""
    owner = np.arange(len(edges)).repeat([len(own) - 1 for own in edges])
    low = np.concatenate([own[:-1] for own in edges])
    return Panels(owner, low, np.concatenate([np.diff(own) for own in edges]))


def integrate(
    function: Callable[[Panels], tuple[Array, Array]], panels: Panels, shares: Array | None = None
) -> tuple[Array, Array, Array]:
    """Each owner's integral against the normal density, with its error and its size.

    `function` gives its values at the nodes, and the size that rounding in them is relative to.
    With `shares`, one per owner, there is one integral: that weighted sum.
    """
    count = int(panels.owner[-1]) + 1 if shares is None else 1
    total, error, settled_size = np.zeros((3, count))
    for remaining in reversed(range(_MAX_ROUNDS)):
        z = panels.nodes
        density = np.exp(-z * z / 2) * (panels.width[:, None] / np.sqrt(2 * np.pi))
        slot = panels.owner
        if shares is not None:
            density, slot = density * shares[slot, None], np.zeros_like(slot)
        values, sizes = (part.reshape(z.shape) for part in function(panels))
        if (infinite := ~np.isfinite(values)).any():
            mass = np.bincount(slot, (density * infinite) @ _WEIGHTS, count)
            with np.errstate(invalid="ignore"):
                sums = np.bincount(slot, np.where(infinite, values, 0).sum(1), count)
                total += np.where(mass > NEGLIGIBLE_MASS, sums, 0)
            values, sizes = np.where(infinite, 0, values), np.where(infinite, 0, sizes)
        terms = values * density
        parts, part_sizes = terms @ _WEIGHTS, (sizes * density) @ _WEIGHTS
        roughness = np.abs(terms @ _ROUGHNESS).sum(1)
        size = settled_size + np.bincount(slot, part_sizes, count)
        rough = (roughness > _TOLERANCE * size[slot]) & np.isfinite(total[slot])
        if not remaining or 4 * np.count_nonzero(rough) > _MAX_PANELS:
            rough[:] = False
        # What the far tails still hold is the sign of an integral that diverges.
        doubt = roughness + np.abs(parts) * (np.abs(panels.low) > 11.5)
        for running, part in ((total, parts), (error, doubt), (settled_size, part_sizes)):
            running += np.bincount(slot, np.where(rough, 0, part), count)
        if not rough.any():
            break
        panels = panels.split(rough, max(4, _PANELS_WORTH_A_ROUND // int(rough.sum())))
    return total, error, settled_size


def normal_means(function: Callable[[Array, Array], Array], cuts: Array) -> Array:
    """The mean of `function(i, Z)` for each row `i` of `cuts`, where its panels also end."""
    fixed = np.array([-9, -6, -4, -2.5, -1.2, 0, 1.2, 2.5, 4, 6, 9])

    def block(start: int) -> Array:
        def at_nodes(panels: Panels) -> tuple[Array, Array]:
            values = function((start + panels.owner).repeat(len(_NODES)), panels.nodes.ravel())
            return values, np.abs(values)

        own = np.nan_to_num(cuts[start : start + _BLOCK]).clip(fixed[0], fixed[-1])
        edges = np.sort(np.hstack([np.tile(fixed, (len(own), 1)), own]))
        owner = np.arange(len(own)).repeat(edges.shape[1] - 1)
        return integrate(at_nodes, Panels(owner, edges[:, :-1].ravel(), np.diff(edges).ravel()))[0]

    return np.concatenate([block(start) for start in range(0, len(cuts), _BLOCK)])
