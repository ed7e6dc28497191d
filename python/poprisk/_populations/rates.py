"""The classes of a population, and their base rates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.labels import listing
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._populations.laws import Classes
from poprisk._types import Array, ArrayLike, Label


def with_positive_last(labels: list[Any], pos_label: Label | None) -> Classes:
    if pos_label is None:
        return Classes(labels)
    if len(labels) != 2 or pos_label not in labels:
        raise ValueError(f"pos_label {pos_label!r} must be one of two classes: {listing(labels)}")
    return Classes(labels) if labels[1] == pos_label else Classes(labels[::-1], reordered=True)


def as_base_rates(rates: ArrayLike, classes: Classes, name: str) -> Array:
    """A rate for each class in order, by label, or for the positive one of two."""
    labels = classes.labels
    if hasattr(rates, "index") and hasattr(rates, "to_dict"):
        rates = rates.to_dict()  # value_counts() has the commonest class first
    if isinstance(rates, Mapping):
        if rates.keys() != set(labels):
            raise ValueError(f"{name} must have one entry for each class: {listing(labels)}")
        rates = [rates[label] for label in labels]
    values = np.array(widened(as_numbers(rates, name)), FLOAT64)
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError(f"{name} is {values}; every rate must be in [0, 1]")
    if values.ndim == 0 and len(labels) == 2:
        return np.array([1 - values, values])
    if values.shape != (len(labels),):
        raise ValueError(
            f"{name} has shape {values.shape}; give one for each of {len(labels)} classes"
        )
    if abs(values.sum() - 1) > 1e-6:
        raise ValueError(f"{name} sums to {values.sum():.9g}; divide it by its sum")
    return np.asarray(values / values.sum())
