"""Isotonic regression of outcomes on a ranking."""

from typing import NamedTuple

from poprisk import _core
from poprisk._types import Array


class Blocks(NamedTuple):
    """Block `i` pools the steps `starts[i]:starts[i + 1]` of a ranking, from the highest down."""

    starts: Array
    positives: Array
    negatives: Array

    @property
    def rates(self) -> Array:
        """The fitted values, which strictly fall."""
        rates: Array = self.positives / (self.positives + self.negatives)
        return rates


def isotonic_fit(positives: Array, negatives: Array) -> Blocks:
    """Fit the steps of a ranking, each of which must have some mass."""
    return Blocks(*_core.isotonic_fit(positives, negatives))
