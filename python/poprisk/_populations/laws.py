"""The distribution of y given x, at each of some values of x."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from poprisk._inputs.groups import group_sums
from poprisk._populations.quadrature import normal_means
from poprisk._types import Array

# A value for each y, given with the position of the x that it belongs to.
type OfOutcome = Callable[[Array, Array], Array]


class Classes(NamedTuple):
    """The labels in the order of the columns. Of two, the second is the positive one."""

    labels: list[Any]
    reordered: bool = False  # pos_label moved to the end, so two columns would be ambiguous

    @property
    def array(self) -> Array:
        alike = len({type(label) for label in self.labels}) == 1
        if alike and np.ndim(self.labels[0]) == 0:
            return np.array(self.labels)
        return np.fromiter(self.labels, object)


def weigh(weights: Array, values: Array) -> Array:
    """A product in which a weight of 0 wins over infinity and NaN."""
    product = np.zeros(np.broadcast_shapes(weights.shape, values.shape))
    return np.multiply(weights, values, out=product, where=weights != 0)


@dataclass(frozen=True)
class ClassLaw:
    """A probability for each class. Two classes keep both columns, and so all their digits."""

    probs: Array
    classes: Classes

    @property
    def is_binary(self) -> bool:
        return len(self.classes.labels) == 2

    @property
    def posterior(self) -> Array:
        return np.array(self.probs[:, 1] if self.is_binary else self.probs)

    @property
    def mean(self) -> Array:
        if not self.is_binary:
            raise TypeError(
                f"{self.probs.shape[1]} classes have no mean; use the posterior and the loss "
                '"brier_score", or target="real" if the labels are quantities'
            )
        return self.posterior

    @property
    def var(self) -> Array:
        return np.asarray(self.mean * self.probs[:, 0])

    def take(self, positions: Array) -> ClassLaw:
        return ClassLaw(self.probs[positions], self.classes)

    def expect(self, value: OfOutcome) -> Array:
        at, column = np.nonzero(self.probs)
        terms = self.probs[at, column] * value(at, self.classes.array[column])
        return np.bincount(at, terms, len(self.probs))


@dataclass(frozen=True)
class GaussianLaw:
    mean: Array
    std: Array

    @property
    def var(self) -> Array:
        return self.std**2

    @property
    def span(self) -> tuple[Array, Array]:
        return self.mean - 8 * self.std, self.mean + 8 * self.std

    def take(self, positions: Array) -> GaussianLaw:
        return GaussianLaw(self.mean[positions], self.std[positions])

    def expect(self, value: OfOutcome, *corners: Array) -> Array:
        """Whatever `value` does near the `corners`, each a y or a row of them per x, is seen."""
        cuts = np.column_stack([np.empty((len(self.mean), 0)), *corners])
        with np.errstate(all="ignore"):
            cuts = (cuts - self.mean[:, None]) / self.std[:, None]
        return normal_means(lambda at, z: value(at, self.mean[at] + self.std[at] * z), cuts)


@dataclass(frozen=True)
class RowLaw:
    """The real values of y in a table, whose row `i` has the x at `positions[codes[i]]`."""

    mean: Array
    y: Array
    weights: Array | None
    codes: Array
    positions: Array  # -1 for an x that is left out
    twins: Array | None = None  # where an x stands twice: the position that has its rows

    @cached_property
    def rows(self) -> tuple[Array, Array, Array | None]:
        """The position of its x, the y and the weight of each row that is left."""
        at = self.positions[self.codes]
        kept = slice(None) if self.positions.min() >= 0 else at >= 0
        return at[kept], self.y[kept], None if self.weights is None else self.weights[kept]

    @cached_property
    def var(self) -> Array:
        low, high = self.span
        # A rounded mean must not give a spread to an x whose rows all agree.
        return np.where(low == high, 0, self.expect(lambda at, y: (y - self.mean[at]) ** 2))

    @cached_property
    def span(self) -> tuple[Array, Array]:
        at, y, _ = self.rows
        low, high = np.full(len(self.mean), np.inf), np.full(len(self.mean), -np.inf)
        np.minimum.at(low, at, y)
        np.maximum.at(high, at, y)
        return self._shared(low), self._shared(high)

    def take(self, positions: Array) -> RowLaw:
        moved = np.full(len(self.mean) + 1, -1, np.int32)
        moved[positions] = np.arange(len(positions))
        rows = self.y, self.weights, self.codes
        return RowLaw(self.mean[positions], *rows, moved[self.positions], moved[positions])

    def expect(self, value: OfOutcome) -> Array:
        """Twins must be given the same values."""
        at, y, weights = self.rows
        sums = self._shared(group_sums(at, len(self.mean), value(at, y), weights=weights))
        return np.asarray(sums[:, 1] / sums[:, 0])

    def _shared(self, values: Array) -> Array:
        return values if self.twins is None else np.asarray(values[self.twins])


type Law = ClassLaw | GaussianLaw | RowLaw


def class_law(law: Law, what: str) -> ClassLaw:
    """The law, if y holds classes."""
    if not isinstance(law, ClassLaw):
        raise TypeError(f"{what} needs classes, and y is real-valued here")
    return law
