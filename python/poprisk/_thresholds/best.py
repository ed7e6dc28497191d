"""Choosing a point of a sweep."""

import numpy as np

from poprisk._inputs.options import real_number
from poprisk._thresholds.costs import Costs
from poprisk._thresholds.rates import RATES, Rates, rate_named, risk_rate
from poprisk._types import Array

# Values closer than this, relative to their size, differ by rounding alone: that of a formula on
# exact counts, or that of long sums of weights.
_COUNTED_TIE, _WEIGHTED_TIE = 1e-15, 1e-12
_DIFFERENCES = ("mcc", "youden_j")  # whose rounding is that of terms near 1


def best_point(
    counts: Rates,
    thresholds: Array,
    objective: str | Costs,
    beta: float | None,
    bounds: dict[str, float | None],
) -> int:
    """The position of the best threshold within `bounds`, each named `min_` or `max_` a rate."""
    if isinstance(objective, Costs) and beta is None:
        # Regrets have one sign, so a large common cost cannot round a real difference away.
        rate = risk_rate(Costs.from_matrix(objective.regrets))
    else:
        rate = rate_named(objective, beta)  # type: ignore[arg-type]
    limits = {name: real_number(b, name, 0, 1) for name, b in bounds.items() if b is not None}
    tie = _COUNTED_TIE if counts.tp.dtype.kind == "i" else _WEIGHTED_TIE
    values = np.broadcast_to(rate.formula(counts), thresholds.shape)
    if limits:
        values = np.where(_feasible(counts, thresholds, limits, tie), values, np.nan)
    best = float((np.fmin if rate.lower_is_better else np.fmax).reduce(values))
    if best != best:
        raise ValueError(
            f"{rate.title} is undefined at every threshold{' allowed' if limits else ''}: "
            f"{rate.undefined_when}"
        )
    slack = tie * (1 if objective in _DIFFERENCES else best if best < np.inf else 0)
    tied = np.flatnonzero(
        values <= best + slack if rate.lower_is_better else values >= best - slack
    )
    return int(tied[thresholds[tied].argmax()])  # NaN, the threshold above inf, is the highest


def _feasible(counts: Rates, thresholds: Array, limits: dict[str, float], tie: float) -> Array:
    rates = {name: RATES[name[4:]].formula(counts) for name in limits}
    allowed = np.ones(len(thresholds), bool)
    for name, limit in limits.items():
        if name.startswith("max"):
            allowed &= rates[name] <= limit * (1 + tie)
        else:
            allowed &= rates[name] >= (limit if limit == 1 else limit * (1 - tie))
    if allowed.any():
        return allowed
    asked = ", ".join(f"{name}={limit:g}" for name, limit in limits.items())
    shortfall = sum(
        np.maximum((rates[name] - limit) * (1 if name.startswith("max") else -1), 0)
        for name, limit in limits.items()
    )
    if np.isnan(shortfall).all():
        rate = next(RATES[name[4:]] for name in limits if np.isnan(rates[name]).any())
        raise ValueError(f"no threshold meets {asked}: {rate.undefined_when}")
    nearest = np.nanargmin(shortfall)
    reached = ", ".join(f"{name[4:]} {rates[name][nearest]:.6g}" for name in limits)
    raise ValueError(
        f"no threshold meets {asked}; the nearest is {thresholds.item(nearest)!r}, with {reached}"
    )
