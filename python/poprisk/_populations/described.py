"""What populations that are described by distributions have in common."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.options import whole_number
from poprisk._inputs.precision import widened
from poprisk._populations.containers import row_text
from poprisk._populations.distributions import Distribution, Multivariate, Univariate
from poprisk._populations.laws import Law
from poprisk._populations.line import Line
from poprisk._populations.points import REPLICATES, Points, impossible
from poprisk._populations.population import MAX_SAMPLE, Population
from poprisk._populations.predictions import check_callable, truths
from poprisk._types import Array, ArrayLike

_MAX_POINT_VALUES = 2**28
_MAX_DRAWS_AT_ONCE = 2**22


def check_points(points: int, components: list[Distribution]) -> int:
    width = len(components) * (len(components) + sum(components[0].shape))
    count = whole_number(points, "points", 2**8, 2**30)
    if count & (count - 1):
        raise ValueError(f"points is {count:,}; it must be a power of 2")
    if components[0].shape and count * width > _MAX_POINT_VALUES:
        raise ValueError(f"points is {count:,}; here at most {_MAX_POINT_VALUES // width:,} fit")
    return count


class DescribedPopulation(Population):
    """x comes from a mixture of `_components`, and is kept if it meets all `_conditions`."""

    _components: list[Distribution]
    _shares: Array
    _conditions: tuple[Callable[[Any], Any], ...]
    _points: int
    _seed: int

    def _outcomes(self, x: Array, component: Array, rng: np.random.Generator) -> Array:
        raise NotImplementedError

    def _changed(self, **changes: Any) -> Self:
        cached = ("_measure", "base_rates")
        other = object.__new__(type(self))
        other.__dict__.update({k: v for k, v in vars(self).items() if k not in cached}, **changes)
        return other

    def where(self, condition: Callable[[Any], Any]) -> Self:
        """The part of the population whose x satisfies `condition`."""
        check_callable(condition, "condition")
        part = self._changed(_conditions=(*self._conditions, condition))
        part._measure.points()  # raises if nothing is left
        return part

    def _meets(self, x: Array) -> Array:
        met = np.ones(len(x), bool)
        for condition in self._conditions:
            if met.any():
                met[met] = truths(condition, x[met])
        return met

    def _values(self, x: ArrayLike) -> Array:
        values, shape = widened(as_numbers(x, "x")), self._components[0].shape
        if values.dtype.kind != "i":
            values = values.astype(np.float64, copy=False)
        if shape and values.shape == shape:
            values = values[None]
        elif not shape and values.shape[1:] == (1,):
            values = values[:, 0]
        if values.shape[1:] != shape or not len(values):
            raise ValueError(f"x has shape {values.shape}; it must have shape {('n', *shape)}")
        if not (finite := np.isfinite(values)).all():
            row = int(finite.reshape(len(values), -1).all(1).argmin())
            raise ValueError(f"x is {values[row]} at row {row}; it must be finite")
        if self._conditions:
            require_support(self._meets(values), values)
        return values

    @cached_property
    def _measure(self) -> Points | Line:  # type: ignore[override]
        parts = self._components
        if all(part.outcomes is not None for part in parts):
            return self._enumerated()
        if parts[0].shape:
            return self._simulated([part for part in parts if isinstance(part, Multivariate)])
        return Line(
            [part for part in parts if isinstance(part, Univariate)],
            self._shares,
            self._law_at,
            self._classes,
            self._meets if self._conditions else None,
        )

    def _log_joint(self, x: Array) -> Array:
        """The log of each component's share times its density."""
        logs = np.stack([part.log_density(x) for part in self._components], 1)
        with np.errstate(divide="ignore"):
            # A density may be infinite at the end of its support.
            return np.asarray(np.minimum(logs, 1e300) + np.log(self._shares))

    def _enumerated(self) -> Points:
        outcomes = np.concatenate([p.outcomes for p in self._components if p.outcomes is not None])
        x = np.unique(outcomes, axis=0 if outcomes.ndim > 1 else None)
        return self._kept(x, np.exp(self._log_joint(x)).sum(1), None)

    def _simulated(self, parts: list[Multivariate]) -> Points:
        from scipy.stats import qmc

        rng, count = np.random.default_rng(self._seed), self._points // REPLICATES
        runs = []
        for part in parts:
            units = [qmc.Sobol(part.uniforms, seed=rng).random(count) for _ in range(REPLICATES)]
            runs.append(part.from_unit(np.concatenate(units) + 2.0**-31))
        replicate = np.tile(np.arange(REPLICATES).repeat(count), len(parts))
        return self._kept(np.concatenate(runs), self._shares.repeat(self._points), replicate)

    def _kept(self, x: Array, mass: Array, replicate: Array | None) -> Points:
        kept = mass > 0
        kept[kept] = self._meets(x[kept])
        if not kept.any():
            raise impossible()
        x, mass = x[kept], mass[kept]
        return Points(
            x, mass / mass.sum(), self._law_at(x), None if replicate is None else replicate[kept]
        )

    def _law_at(self, x: Array) -> Law:
        raise NotImplementedError

    def _draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        found: list[tuple[Array, Array]] = []
        have, drawn, size = 0, 0, count
        while have < count:
            if drawn > 10**7 and (count - have) * drawn > 10 * MAX_SAMPLE * have:
                raise ValueError(
                    "where() left too little of the population to sample by rejection; "
                    "describe that part by truncated distributions"
                )
            x, component = self._draw_freely(size, rng)
            if self._conditions:
                met = self._meets(x)
                x, component = x[met], component[met]
            found.append((x, component))
            have, drawn, size = have + len(x), drawn + size, min(4 * size, _MAX_DRAWS_AT_ONCE)
        x, component = (np.concatenate(parts)[:count] for parts in zip(*found, strict=True))
        return x, self._outcomes(x, component, rng)

    def _draw_freely(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        if len(self._components) == 1:
            return self._components[0].draw(count, rng), np.zeros(count, np.intp)
        component = rng.choice(len(self._shares), count, p=self._shares)
        parts = zip(self._components, np.bincount(component), strict=False)
        drawn = np.concatenate([part.draw(int(size), rng) for part, size in parts if size])
        # Each component fills its places in order, which unlike a shuffle stays in the cache.
        x = np.empty_like(drawn)
        x[component.astype(np.min_scalar_type(len(self._shares))).argsort(kind="stable")] = drawn
        return x, component

    def _plotted_range(self) -> Array:
        """Values of a one-dimensional x that cover nearly all of the population."""
        measure = self._measure
        points = measure.points(score=lambda x: x)
        low, high = points.values[np.searchsorted(points.mass.cumsum(), [5e-4, 1 - 5e-4])]
        parts = [part for part in self._components if isinstance(part, Univariate)]
        if not self._conditions:
            ends = np.array([part.from_unit(np.array([2e-3, 1 - 2e-3])) for part in parts])
            low, high = min(low, ends.min()), max(high, ends.max())
        x = points.values
        if not isinstance(measure, Points):
            # Each component brings points of its own, or a narrow one would fall between the rest.
            spans = [part.at_scores(np.array([-z, z])) for part in parts for z in (1.0, 5.0)]
            starts, stops = np.transpose([np.array([low, high]), *spans])
            # The ends are left out, since a density may have a pole there.
            x = np.unique(np.linspace(starts, stops, 301)[1:-1])
        return np.asarray(x[(x >= low) & (x <= high)])


def require_support(inside: Array, x: Any) -> None:
    if not inside.all():
        row = int(inside.argmin())
        raise ValueError(f"{row_text(x, row)} (row {row}) is outside the population's support")
