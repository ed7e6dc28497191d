"""Figures that are not exact, and say so."""

import math
from typing import Any, Self

import numpy as np

from poprisk._types import Array


class Approximate(float):
    """A float with an `error`: the standard error of a simulation, or what an integral has left.

    >>> pr.Approximate(0.25, 1e-4)
    0.25 ± 0.0001
    """

    __slots__ = ("error",)
    error: float

    def __new__(cls, value: float, error: float) -> Self:
        figure = super().__new__(cls, value)
        figure.error = float(error)
        return figure

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (float(self), self.error)

    def __repr__(self) -> str:
        return f"{float(self):.8g} ± {self.error:.2g}"


def standard_error(replicates: Array) -> Any:
    """Of the mean of independent figures, which lie along the first axis."""
    with np.errstate(invalid="ignore"):
        return replicates.std(0, ddof=1) / math.sqrt(len(replicates))
