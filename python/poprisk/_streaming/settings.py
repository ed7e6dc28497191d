"""The options of an accumulator."""

from typing import Any, NamedTuple

import numpy as np

from poprisk._inputs.options import real_number
from poprisk._streaming.runs import EXACT
from poprisk._thresholds.costs import Costs, as_costs

# Bins are not equally full, so bounds t apart need a multiple of 1 / t of them. This one allows for
# the tails of 10^9 rows, and keeps a weighted ranking at the default tolerance under 8 MB.
_BINS_PER_TOLERANCE = 13
# A stream cannot rescale its weights, since later ones are unknown. Beyond these, their squares
# times those of a loss would leave float64.
LIGHTEST, HEAVIEST = 1e-100, 1e100


class Settings(NamedTuple):
    threshold: float | None
    costs: Costs | None
    auc_tolerance: float | None  # None if exact

    @property
    def capacity(self) -> int:
        if self.auc_tolerance is None:
            return EXACT.capacity
        return round(_BINS_PER_TOLERANCE / self.auc_tolerance)

    def __str__(self) -> str:
        given = {"exact": self.auc_tolerance is None, **self._asdict()}
        return ", ".join(f"{name}={value!r}" for name, value in given.items() if value is not None)


def checked_settings(exact: Any, threshold: Any, costs: Any, auc_tolerance: Any) -> Settings:
    if not isinstance(exact, (bool, np.bool_)):
        raise TypeError(f"exact must be True or False, not {exact!r}")
    tolerance = real_number(auc_tolerance, "auc_tolerance", 1e-6, 0.1)
    return Settings(
        None if threshold is None else real_number(threshold, "threshold"),
        None if costs is None else as_costs(costs),
        None if exact else tolerance,
    )
