"""A population whose y is Gaussian around a function of x."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from poprisk._inputs.options import positive_number, real_number, whole_number
from poprisk._populations.described import DescribedPopulation, check_points, require_support
from poprisk._populations.distributions import Univariate, as_distribution
from poprisk._populations.laws import GaussianLaw
from poprisk._populations.predictions import numbers, spreads
from poprisk._types import Array, ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class RegressionPopulation(DescribedPopulation):
    """x has a SciPy distribution, and `y = mean(x) + std(x) * noise`, with standard normal noise.

    `mean` and `std` are functions of an array of x, or numbers. The other options are those of
    `MixturePopulation`.

    >>> from scipy.stats import uniform
    >>> pop = pr.RegressionPopulation(uniform(0, 1), mean=lambda x: 2 * x, std=0.5)
    >>> round(pop.excess_risk(lambda x: 1.0, "squared_error"), 8)
    0.33333333
    """

    _fields = ("mean", "std")
    mean: Callable[[Any], Any] | float
    std: Callable[[Any], Any] | float

    def __init__(
        self,
        x: Any,
        *,
        mean: Callable[[Any], Any] | float,
        std: Callable[[Any], Any] | float,
        points: int = 2**16,
        seed: int = 0,
    ) -> None:
        parts = [as_distribution(x, "x")]
        super().__init__(
            mean=mean if callable(mean) else real_number(mean, "mean", -1e300, 1e300),
            std=std if callable(std) else positive_number(std, "std"),
            _classes=None,
            _components=parts,
            _shares=np.ones(1),
            _conditions=(),
            _points=check_points(points, parts),
            _seed=whole_number(seed, "seed", 0, 2**64),
        )

    def _values(self, x: ArrayLike) -> Array:
        values, (part,) = super()._values(x), self._components
        if isinstance(part, Univariate) and not part.discrete:
            require_support((values >= part.ends[0]) & (values <= part.ends[1]), values)
        else:
            require_support(part.log_density(values) > -np.inf, values)
        return values

    def _law_at(self, x: Array) -> GaussianLaw:
        mean, std = (f(x.copy()) if callable(f) else f for f in (self.mean, self.std))
        return GaussianLaw(numbers(mean, x, "mean"), spreads(std, x, "std"))

    def _outcomes(self, x: Array, component: Array, rng: np.random.Generator) -> Array:
        law = self._law_at(x)
        return np.asarray(rng.normal(law.mean, law.std))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the mean and two standard deviations; in more dimensions, a sample of y by mean."""
        from poprisk._plots import populations

        if self._components[0].shape:
            x, y = self.sample(2000)
            return populations.draw_outcomes(ax, self._law_at(x).mean, y)
        x = self._plotted_range()
        inside = self._meets(x)
        law, curves = self._law_at(x[inside]), np.full((2, len(x)), np.nan)
        curves[:, inside] = law.mean, law.std
        return populations.draw_regression(ax, x, curves[0], curves[1])
