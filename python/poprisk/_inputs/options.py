"""Checks of scalar options."""

import math
import operator
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from poprisk._inputs.arrays import is_missing


def real_number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float in [low, high]."""
    if type(value) is float and low <= value <= high:
        return value
    if (
        isinstance(value, (str, bytes, np.complexfloating))
        or not hasattr(value, "__float__")
        or getattr(value, "ndim", 0) != 0
    ):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    try:
        number = float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for float64") from None
    except TypeError, ValueError:
        raise TypeError(f"{name} must be a number, not {value!r}") from None
    if not low <= number <= high:
        raise ValueError(f"{name} is {value!r}; it must be in [{low:g}, {high:g}]")
    return number


def positive_number(value: Any, name: str) -> float:
    """`value` as a finite float above 0."""
    number = real_number(value, name)
    if not 0 < number < math.inf:
        raise ValueError(f"{name} is {value!r}; it must be finite and above 0")
    return number


def whole_number(value: Any, name: str, low: int, high: int) -> int:
    """`value` as an int in [low, high]."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not low <= number <= high:
        raise ValueError(f"{name} is {number}; it must be from {low:,} to {high:,}")
    return number


def flag(value: Any, name: str) -> bool:
    """`value` as True or False."""
    if not isinstance(value, (int, np.bool_, np.integer)):
        raise TypeError(f"{name} must be True or False, not {type(value).__name__}")
    return bool(value)


def one_label(value: Any, name: str) -> Any:
    """`value` as one label that can be looked up, or None."""
    if value is None or (type(value) is int and -(2**64) < value < 2**64):
        return value
    if isinstance(value, (str, bytes, np.generic)):
        return value
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    elif is_missing(value) and not isinstance(value, float):
        raise ValueError(f"{name} is {value!r}, but a missing value is not a label")
    elif isinstance(value, Collection) or not isinstance(value, Hashable):
        raise TypeError(f"{name} must be one label, not {type(value).__name__}")
    if isinstance(value, int):
        real_number(value, name)
    return value


def as_generator(seed: Any) -> np.random.Generator:
    """The random numbers of `seed`, which is anything that `default_rng` takes."""
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        raise ValueError(f"seed is {seed!r}; give a whole number from 0, or a Generator") from None


def axis_index(axis: Any, dims: int) -> int:
    """`axis` counted from the front."""
    if type(axis) is int and axis == -1:
        return dims - 1
    return whole_number(axis, "axis", -dims, dims - 1) % dims


def check_choice(value: object, name: str, choices: Collection[str | None]) -> None:
    """Raise unless `value` is one of `choices`."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} is {value!r}; choose from {', '.join(map(repr, choices))}")
