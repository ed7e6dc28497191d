"""A population with one distribution of x for each class."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from poprisk._inputs.labels import as_classes
from poprisk._inputs.options import whole_number
from poprisk._populations.curves import joint_masses
from poprisk._populations.described import DescribedPopulation, check_points, require_support
from poprisk._populations.distributions import as_distribution
from poprisk._populations.laws import Classes, ClassLaw
from poprisk._populations.points import REPLICATES, Points
from poprisk._populations.rates import as_base_rates
from poprisk._results import frozen
from poprisk._transforms import softmax
from poprisk._types import Array, ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CLASSES = 100


class MixturePopulation(DescribedPopulation):
    """y is drawn by `base_rates`, and x from that class's SciPy distribution.

    `likelihoods` is a sequence, or a dict by label; of two classes the second is positive.
    Discrete x is summed and one continuous x integrated. More dimensions are simulated on `points`
    quasi-random values per class, and figures then carry an `.error`.

    >>> from scipy.stats import norm
    >>> pop = pr.MixturePopulation([norm(0), norm(2)], [0.5, 0.5])
    >>> round(pop.bayes_risk("zero_one"), 8), pop.posterior(1.0)
    (0.15865525, 0.5)
    """

    _fields = ("classes", "base_rates")
    _classes: Classes

    def __init__(
        self,
        likelihoods: Sequence[Any] | Mapping[Any, Any],
        base_rates: ArrayLike,
        *,
        classes: ArrayLike = None,
        points: int = 2**16,
        seed: int = 0,
    ) -> None:
        if isinstance(likelihoods, Mapping):
            if classes is not None:
                raise TypeError("the keys of likelihoods name the classes; leave classes= out")
            classes, likelihoods = list(likelihoods), list(likelihoods.values())
        if not isinstance(likelihoods, Sequence):
            raise TypeError("likelihoods must be a list of distributions, or a dict of them")
        count = whole_number(len(likelihoods), "the number of likelihoods", 2, MAX_CLASSES)
        labels = list(range(count)) if classes is None else as_classes(classes)
        if len(labels) != count:
            raise ValueError(f"classes names {len(labels)} labels for {count} likelihoods")
        if labels in ([1, 0], [1, -1]):
            raise ValueError(f"the classes are {labels}; put the positive one second")
        parts = [as_distribution(part, f"likelihoods[{i}]") for i, part in enumerate(likelihoods)]
        if len({(part.shape, part.discrete) for part in parts}) > 1:
            raise ValueError(
                "likelihoods must have one dimension, and be all discrete or all continuous"
            )
        super().__init__(
            _classes=Classes(labels),
            _components=parts,
            _shares=frozen(as_base_rates(base_rates, Classes(labels), "base_rates")),
            _conditions=(),
            _points=check_points(points, parts),
            _seed=whole_number(seed, "seed", 0, 2**64),
        )

    @cached_property
    def base_rates(self) -> Array:
        """`P(y)` for each class."""
        return super().base_rates if self._conditions else self._shares

    @property
    def base_rate_error(self) -> float:
        """The largest standard error of a base rate: 0 unless `where` needed a simulation."""
        points = self._measure if self._conditions else None
        if not isinstance(points, Points) or points.replicate is None:
            return 0.0
        return float(points.errors(joint_masses(points, points.replicate, REPLICATES).T).max())

    def to_dict(self) -> dict[str, Any]:
        error = self.base_rate_error
        return super().to_dict() | ({"base_rate_error": error} if error else {})

    def _law_at(self, x: Array) -> ClassLaw:
        probs = softmax(self._log_joint(x))
        require_support(~np.isnan(probs[:, 0]), x)
        return ClassLaw(probs, self._classes)

    def _log_ratio(self, x: Array) -> Array:
        negative, positive = (part.log_density(x) for part in self._components)
        require_support(np.maximum(negative, positive) > -np.inf, x)
        if not self._conditions:
            return np.asarray(positive - negative)
        if not self.base_rates.all():
            return super()._log_ratio(x)
        return np.asarray(positive - negative + np.diff(np.log(self._shares / self.base_rates)))

    def _reweighted(self, rates: Array) -> Self:
        shares = self._shares * self._factors(rates) if self._conditions else rates
        return self._changed(_shares=frozen(shares / shares.sum()))

    def _outcomes(self, x: Array, component: Array, rng: np.random.Generator) -> Array:
        return np.asarray(self._classes.array[component])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each class's density times its base rate; in more dimensions, a sample."""
        from poprisk._plots import populations

        if self._components[0].shape:
            x, y = self.sample(2000)
            return populations.draw_scatter(ax, x, [y == c for c in self.classes], self.classes)
        x = self._plotted_range()
        joint = np.exp(self._log_joint(x).clip(max=700)) * self._meets(x)[:, None]
        return populations.draw_densities(ax, x, joint, self.classes, self._components[0].discrete)
