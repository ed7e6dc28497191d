"""The mean of y among the x that share a forecast and a group."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from poprisk._inputs.groups import as_groups, group_sums, named_columns
from poprisk._populations.approximate import Approximate
from poprisk._populations.containers import count_of
from poprisk._populations.curves import amended, banded
from poprisk._populations.laws import ClassLaw
from poprisk._populations.line import Line
from poprisk._populations.points import REPLICATES, OfX, Points
from poprisk._types import Array

# Simulated points never share a continuous forecast, so they are pooled in this many bands.
_SIMULATED_BANDS = 64


class Pools(NamedTuple):
    """One entry for each forecast in each group."""

    group: Array
    keys: list[Any]
    mass: Array
    predicted: Array
    observed: Array
    errors: Array | None  # of mass times (observed - predicted), if simulated

    def calibration_error(self) -> float:
        value = float((self.mass * np.abs(self.observed - self.predicted)).sum())
        # Noise adds up in absolute values, so the errors are summed and not averaged away.
        return value if self.errors is None else Approximate(value, self.errors.sum())

    def reliability(self, group: int, bins: int | None) -> Any:
        from poprisk._calibration import reliability

        own = self.group == group
        binning: dict[str, Any] = {"method": "binned", "bins": bins}
        curve = reliability(
            self.observed[own].clip(0, 1),
            probs=self.predicted[own].clip(0, 1),
            weights=self.mass[own],
            level=None,
            **({"method": "exact"} if bins is None else binning),
        )
        if self.errors is None:
            return curve
        return amended(curve, error=float((self.errors / self.mass)[own].max()))


def pools_of(
    measure: Points | Line, forecast: OfX, groups: Callable[[Any], Any] | None, classwise: bool
) -> list[Pools]:
    """One set of pools, or one per class if `classwise` and the forecasts are rows."""
    if isinstance(measure, Points):
        values = forecast(measure.x)
        grouped = _grouped(groups, measure.x)
        return [
            _pooled(measure, values, column, *grouped) for column in _columns(values, classwise)
        ]

    def steps(x: Array) -> Array:
        values = forecast(x.copy())
        top = values.argmax(1) if values.ndim == 2 else np.zeros(len(x))
        return np.stack([_grouped(groups, x)[0], top], 1)

    def pools(column: int | None) -> Pools:
        points = measure.points(steps, lambda x: _judged(forecast(x), column))
        return _pooled(points, forecast(points.x), column, *_grouped(groups, points.x))

    return [pools(column) for column in _columns(forecast(measure.points().x), classwise)]


def _columns(values: Array, classwise: bool) -> list[Any]:
    return list(range(values.shape[1])) if classwise and values.ndim == 2 else [None]


def _judged(values: Array, column: int | None) -> Array:
    if values.ndim == 1:
        return values
    return np.asarray(values.max(1) if column is None else values[:, column])


def _grouped(groups: Callable[[Any], Any] | None, x: Any) -> tuple[Array, list[Any]]:
    if groups is None:
        return np.zeros(count_of(x), np.int32), [None]
    found = groups(x)
    if named_columns(found) is None and np.ndim(found) == 0:
        raise ValueError("groups must return one label for each x")
    return as_groups(found, (count_of(x),), "the result of groups")[:2]


def _pooled(
    points: Points, values: Array, column: int | None, group: Array, keys: list[Any]
) -> Pools:
    predicted, law = _judged(values, column), points.law
    if isinstance(law, ClassLaw) and not law.is_binary:
        observed = law.probs[np.arange(len(values)), values.argmax(1) if column is None else column]
    else:
        observed = law.mean
    levels, band = np.unique(banded(points, predicted), return_inverse=True)
    if points.replicate is not None and len(levels) > _SIMULATED_BANDS:
        masses = np.bincount(band, points.mass)
        band = ((masses.cumsum() - masses / 2) * _SIMULATED_BANDS).astype(np.intp)[band]
    cells = group.astype(np.int64) * (len(levels) + 1) + band
    _, first, pool = np.unique(cells, return_index=True, return_inverse=True)
    # Measured from one member, so that a pool of equal forecasts keeps their exact value.
    origin = predicted[first]
    mass, spread, gap = group_sums(
        pool, len(first), predicted - origin[pool], observed - predicted, weights=points.mass
    ).T
    errors = None
    if points.replicate is not None:
        gaps = points.mass * (observed - predicted)
        runs = np.bincount(points.replicate * len(first) + pool, gaps, REPLICATES * len(first))
        errors = points.errors(runs.reshape(REPLICATES, -1))
    mean = origin + spread / mass
    return Pools(group[first], keys, mass, mean, mean + gap / mass, errors)
