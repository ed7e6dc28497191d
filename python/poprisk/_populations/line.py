"""Expectations over one continuous variable."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from poprisk._populations.approximate import Approximate
from poprisk._populations.distributions import Univariate
from poprisk._populations.laws import Classes, ClassLaw, Law
from poprisk._populations.levels import cut_at_levels
from poprisk._populations.points import Integrand, OfX, Points, added, impossible
from poprisk._populations.quadrature import Panels, graded_edges, integrate, panels_between
from poprisk._populations.search import find_steps
from poprisk._types import Array
from poprisk._undefined import warn_user

_EDGES = graded_edges(256)
_MOST_CHANGES = 0.15  # the share of the grid's intervals in which a step function may change
_PROMISED_ERROR = 1e-8
_ALARMING_ERROR = 1e-4


@dataclass(frozen=True)
class Line:
    """A mixture of distributions on the part of the line where `condition` holds.

    With `classes`, each component is one of them.
    """

    components: list[Univariate]
    shares: Array
    law_at: Callable[[Array], Law]
    classes: Classes | None
    condition: OfX | None

    def expect(
        self, integrand: Integrand, steps: OfX | None = None, predictions: OfX | None = None
    ) -> float:
        """The mean of an integrand, which may jump where the `predictions` do.

        With `steps`, it must be linear in the law between those.
        """
        if steps is not None:
            return self.points(steps).expect(integrand)

        def at_nodes(panels: Panels) -> tuple[Array, Array]:
            x, kept, law = self._first_nodes if panels is self._panels else self._nodes(panels)
            values, sizes = np.zeros((2, len(x)))
            if law is not None:
                terms = integrand(x[kept], law)
                values[kept], sizes[kept] = added(terms), np.abs(terms).sum(0)
            return values, sizes

        jumps = _EDGES[:0] if predictions is None else self._jumps(predictions)
        start = self._panels_cut_at(jumps) if len(jumps) else self._panels
        (mean,), (error,), (size,) = integrate(at_nodes, start, self.shares / self._mass)
        if error <= _PROMISED_ERROR * size or not np.isfinite(mean):
            return float(mean)
        if error > _ALARMING_ERROR * size:
            warn_user(
                "the integral does not settle: it may be infinite, or f too irregular",
                RuntimeWarning,
            )
        return Approximate(mean, error)

    def points(
        self, steps: OfX | None = None, score: OfX | None = None, cuts: Array | None = None
    ) -> Points:
        """Cells with exact masses, on which `steps` is constant and `score` stays in one band."""
        before, after = self._borders
        if steps is not None:
            before, after = find_steps(lambda x: self._where_inside(steps, x, -1), self._grid)
        if score is None:
            edges = x = np.union1d(self._grid[:1], after)
            levels = None
        else:
            edges, levels = cut_at_levels(
                lambda x: self._where_inside(score, x, np.nan),
                np.unique(np.concatenate([self._grid, before, after])),
                before,
                cuts,
            )
            x = np.append(edges[:-1] / 2 + edges[1:] / 2, edges[-1])
        joint = self._joint(edges)
        mass = joint.sum(1)
        kept = (mass > 0) & self._inside(x)
        if not kept.any():
            raise impossible()
        x, joint, mass = x[kept], joint[kept], mass[kept]
        law = ClassLaw(joint / mass[:, None], self.classes) if self.classes else self.law_at(x)
        return Points(x, mass / mass.sum(), law, levels=levels)

    def _joint(self, edges: Array) -> Array:
        """Each component's mass in the cells that start at `edges`. The outer two have no end."""
        masses = np.stack([part.masses(edges[1:]) for part in self.components], 1)
        return np.asarray(masses * self.shares)

    @cached_property
    def _quantiles(self) -> list[Array]:
        quantiles = [part.at_scores(_EDGES) for part in self.components]
        return [np.unique(x[~np.isnan(x)]) for x in quantiles]

    @cached_property
    def _grid(self) -> Array:
        """Where steps are looked for."""
        parts = max(256 // len(self.components), 8)
        grids = [
            np.linspace(x[:-1], x[1:], parts + 1).ravel()
            for x, share in zip(self._quantiles, self.shares, strict=True)
            if share
        ]
        return np.unique(np.concatenate(grids))

    def _has_density(self, x: Array) -> Array:
        parts = zip(self.components, self.shares, strict=True)
        return np.asarray(np.any([p.log_density(x) > -np.inf for p, share in parts if share], 0))

    @cached_property
    def _has_gaps(self) -> bool:
        grid = self._grid
        return not self._has_density(np.append(grid, grid[:-1] / 2 + grid[1:] / 2)).all()

    def _inside(self, x: Array) -> Array:
        inside = ~np.isnan(x)
        for test in (self._has_density if self._has_gaps else None, self.condition):
            if test is not None and inside.any():
                inside[inside] = test(x[inside])
        return inside

    def _where_inside(self, function: OfX, x: Array, elsewhere: float) -> Array:
        """A user's function sees only values that the population has."""
        if self.condition is None and not self._has_gaps:
            return function(x.copy())
        inside = self._inside(x)
        if not inside.any():
            return np.full(len(x), elsewhere)
        found = function(x[inside])
        values = np.full((len(x), *found.shape[1:]), elsewhere, float)
        values[inside] = found
        return values

    @cached_property
    def _borders(self) -> tuple[Array, Array]:
        return find_steps(self._inside, self._grid)

    @cached_property
    def _mass(self) -> float:
        edges = np.union1d(self._grid[:1], self._borders[1])
        return float(self._joint(edges)[self._inside(edges)].sum())

    def _jumps(self, predictions: OfX) -> Array:
        """Those of a step function, such as a tree, whose narrow leaves quadrature would miss."""

        def marks(x: Array) -> Array:
            return self._where_inside(predictions, x, -1)

        pairs = np.stack([self._grid[:-1:64], self._grid[1::64]], 1)
        values = marks(pairs.ravel()).reshape(*pairs.shape, -1)
        if (values[:, 0] != values[:, 1]).any(1).mean() > _MOST_CHANGES:
            return _EDGES[:0]
        jumps = find_steps(marks, self._grid)[1]
        return jumps if len(jumps) <= _MOST_CHANGES * len(self._grid) else jumps[:0]

    @cached_property
    def _panels(self) -> Panels:
        return self._panels_cut_at(_EDGES[:0])

    def _panels_cut_at(self, jumps: Array) -> Panels:
        """Each component on its own normal scores, also cut where a narrow one could hide."""
        edges = []
        for part in self.components:
            cuts = [_EDGES, part.scores_at(np.union1d(self._borders[1], jumps))]
            for x in self._quantiles:
                scores = part.scores_at(x[::8])
                middle = scores[len(x) // 32 : -(len(x) // 32) or None]
                if np.isfinite(middle).all() and np.ptp(middle) < 1:
                    cuts.append(scores)
            own = np.unique(np.concatenate(cuts))
            edges.append(own[np.abs(own) <= _EDGES[-1]])
        return panels_between(edges)

    def _nodes(self, panels: Panels) -> tuple[Array, Array, Law | None]:
        x = panels.nodes
        for owner in np.unique(panels.owner):
            own = panels.owner == owner
            x[own] = self.components[owner].at_scores(x[own]) if self.shares[owner] else np.nan
        x = x.ravel()
        kept = self._inside(x)
        return x, kept, self.law_at(x[kept]) if kept.any() else None

    @cached_property
    def _first_nodes(self) -> tuple[Array, Array, Law | None]:
        return self._nodes(self._panels)
