"""One number from the values of several classes."""

from collections.abc import Callable

import numpy as np

from poprisk._types import Array
from poprisk._undefined import undefined, warn_user


def warn_of_gaps(gaps: Array, title: str, reason: str, name: Callable[[int], str]) -> None:
    """Say at which positions a metric is undefined."""
    others = f" and {len(gaps) - 1:,} more" if len(gaps) > 1 else ""
    warn_user(f"{title} is undefined for {name(gaps[0])}{others}, which averages skip: {reason}")


def class_average(
    values: Array, weights: Array | None, title: str, reason: str, name: Callable[[int], str]
) -> float:
    """The mean of the values that are defined, with a warning if one that has weight is not."""
    if weights is None and len(values) and (total := float(values.sum())) == total:
        return total / len(values)
    shares = np.ones(len(values)) if weights is None else weights
    missing, counted = np.isnan(values), shares > 0
    kept = counted & ~missing
    if not kept.any():
        return undefined(title, reason)
    if (gaps := np.flatnonzero(counted & missing)).size:
        warn_of_gaps(gaps, title, reason, name)
    return float(np.average(values[kept], weights=shares[kept]))
