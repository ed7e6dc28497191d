"""A value with its interval."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

from poprisk._inputs.options import real_number
from poprisk._results import Result
from poprisk._types import Array

_NAN = math.nan


class Estimate(Result):
    """A metric's `value`, its `stderr`, and an interval from `low` to `high` at some `level`.

    `method` is "analytic" or "bootstrap"; "noise" where an interval would mislead; or "none".
    `note` says why an interval is missing or doubtful. The fields after it are None unless they
    apply.
    """

    metric: str
    value: float
    low: float = _NAN
    high: float = _NAN
    stderr: float = _NAN
    level: float
    method: str
    note: str | None = None
    noise: float | None = None  # what perfectly calibrated forecasts would show on these rows
    baseline: float | None = None  # what the best constant prediction gets
    bounds: tuple[float, float] | None = None  # on the value itself, where it is not exact
    pvalue: float | None = None  # two-sided, of a difference
    adjusted_pvalue: float | None = None  # Holm's, over all pairs of a comparison

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, without those that do not apply."""
        fields = ((name, getattr(self, name)) for name in Estimate.__annotations__)
        return {name: value for name, value in fields if value is not None}

    def __float__(self) -> float:
        return self.value

    def _with(self, **changes: Any) -> Estimate:
        return Estimate(**self.__dict__ | changes)


class Measured(NamedTuple):
    """A value with what its analytic interval is made from."""

    value: float
    variance: float = _NAN
    dof: float = math.inf  # of Student's t
    trials: float | None = None  # of a proportion
    problem: str | None = None  # why there is no interval
    parts: Array | None = None  # of an average over classes


def checked_level(level: float) -> float:
    number = real_number(level, "level")
    if not 0 < number < 1:
        raise ValueError(f"level is {level!r}; it must lie strictly between 0 and 1, as 0.95 does")
    return number


@lru_cache(maxsize=64)
def critical_value(level: float, dof: float) -> float:
    """How many standard errors a two-sided interval spans each way."""
    from scipy.special import ndtri, stdtrit

    tail = (1 - level) / 2
    return -float(ndtri(tail) if dof == math.inf else stdtrit(dof, tail))


def small_sample_factor(units: float) -> float:
    """What a variance is multiplied by because its mean was estimated from the same units."""
    return units / (units - 1) if units > 1 + 1e-9 else _NAN


def interval(measured: Measured, scale: str, level: float) -> tuple[float, float]:
    """Wilson's interval for a proportion; else one that is symmetric on `scale`."""
    value, z = measured.value, critical_value(level, measured.dof)
    if measured.trials is not None:
        pull = z * z / (measured.trials or _NAN)  # 0 where weights are too light to square
        reach = math.sqrt(pull * (value * (1 - value) + pull / 4))
        low, high = ((value + pull / 2 + side) / (1 + pull) for side in (-reach, reach))
        return low if value else 0.0, high if value < 1 else 1.0
    reach = z * math.sqrt(measured.variance)
    if scale == "logit" and 0 < value < 1:
        factor = math.exp(min(reach / (value * (1 - value)), 700))
        return value / (value + (1 - value) * factor), value / (value + (1 - value) / factor)
    if scale == "log" and value > 0:
        factor = math.exp(min(reach / value, 700))
        return value / factor, value * factor
    return value - reach, value + reach
