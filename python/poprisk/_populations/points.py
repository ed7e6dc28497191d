"""Weighted values of x: what every question about a population is reduced to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from poprisk._populations.approximate import Approximate, standard_error
from poprisk._populations.containers import take
from poprisk._populations.laws import Law
from poprisk._populations.quadrature import NEGLIGIBLE_MASS
from poprisk._types import Array

type OfX = Callable[[Any], Array]
# Terms to add up, each with a value per x. They stay apart since they may cancel.
type Integrand = Callable[[Any, Law], list[Array]]

REPLICATES = 16


def added(terms: list[Array]) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(sum(terms[1:], terms[0]))


@dataclass(frozen=True)
class Points:
    """Values of x with masses above 0 that sum to 1, and the law of y at each."""

    values: Any
    mass: Array
    law: Law
    replicate: Array | None = None  # of simulated points: the independent run that each is from
    levels: Array | None = None  # of cells of a line: the ascending scores that they were cut at
    negligible: float = NEGLIGIBLE_MASS

    @property
    def x(self) -> Any:
        """A copy for a user's function, which may write to it."""
        return take(self.values, np.arange(len(self.mass)))

    def points(
        self, steps: OfX | None = None, score: OfX | None = None, cuts: Array | None = None
    ) -> Points:
        """Points on which `steps` is constant and `score` nearly so, as these already are."""
        return self

    def expect(
        self, integrand: Integrand, steps: OfX | None = None, predictions: OfX | None = None
    ) -> float:
        values = added(integrand(self.x, self.law))
        infinite = np.isinf(values)
        if self.mass[infinite].sum() < self.negligible:
            values = np.where(infinite, 0, values)
        with np.errstate(invalid="ignore"):
            terms = self.mass * values
            mean = float(terms.sum())
            if self.replicate is None:
                return mean
            return Approximate(mean, self.errors(np.bincount(self.replicate, terms, REPLICATES)))

    def errors(self, runs: Array) -> Any:
        """The standard errors of weighted sums, given each run's part along the first axis."""
        assert self.replicate is not None
        # The masses were scaled to sum to 1, so what varies is a run's excess over its share.
        shares = np.bincount(self.replicate, self.mass, REPLICATES)
        return standard_error((runs - np.multiply.outer(shares, runs.sum(0))) * REPLICATES)

    def subset(self, kept: Array) -> Points:
        positions = np.flatnonzero(kept)
        if not len(positions):
            raise impossible()
        mass = self.mass[positions]
        return Points(
            take(self.values, positions),
            mass / mass.sum(),
            self.law.take(positions),
            None if self.replicate is None else self.replicate[positions],
            self.levels,
            self.negligible,
        )


def impossible() -> ValueError:
    return ValueError("condition holds nowhere, or on too little of the population to be found")
