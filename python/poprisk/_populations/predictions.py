"""What a user's function of x returned, checked. A complaint names the x."""

from collections.abc import Callable
from typing import Any

import numpy as np

from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.containers import as_array
from poprisk._inputs.factorize import factorize
from poprisk._inputs.labels import listing
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._populations.containers import count_of, row_text
from poprisk._populations.laws import Classes
from poprisk._types import Array


def check_callable(function: Any, name: str) -> None:
    if not callable(function):
        raise TypeError(
            f"{name} must be a function of an array of x, not {type(function).__name__}"
        )


def one_each(values: Array, x: Any, name: str, columns: int | None = None) -> Array:
    """One value, or row of values, per x. A constant stands for all of them."""
    count = count_of(x)
    shape = (count,) if columns is None else (count, columns)
    if values.shape in (shape, shape[1:]):
        return np.broadcast_to(values, shape)
    if columns is None and values.shape == (count, 1):
        return values[:, 0]
    raise ValueError(
        f"{name} returned shape {values.shape} for {count:,} values of x; it must return {shape}"
    )


def require(holds: Array, values: Array, x: Any, name: str, rule: str) -> None:
    if not holds.all():
        row = int(holds.reshape(len(holds), -1).all(1).argmin())
        raise ValueError(
            f"{name} returned {values[row : row + 1].tolist()[0]!r} at {row_text(x, row)}; "
            f"it must return {rule}"
        )


def floats(output: Any, name: str) -> Array:
    return widened(as_numbers(output, f"the result of {name}"))


def numbers(output: Any, x: Any, name: str = "f") -> Array:
    values = np.asarray(one_each(floats(output, name), x, name), FLOAT64)
    require(np.isfinite(values), values, x, name, "finite numbers")
    return values


def spreads(output: Any, x: Any, name: str = "f") -> Array:
    values = numbers(output, x, name)
    require(values > 0, values, x, name, "a std above 0")
    return values


def class_scores(output: Any, x: Any, classes: Classes, kind: str) -> Array:
    """Probabilities, logits or scores: one per x if binary, else a row."""
    given, count = floats(output, "f"), len(classes.labels)
    in_columns = count > 2 or given.shape[1:] == (2,)
    if in_columns and classes.reordered:
        raise ValueError(
            f"it is unclear which of the two columns of f belongs to pos_label "
            f"{classes.labels[1]!r}; return that column alone"
        )
    values = np.asarray(one_each(given, x, "f", count if in_columns else None), FLOAT64)
    if kind != "probs":
        require(~np.isnan(values), values, x, "f", "numbers")
        if in_columns:
            require(np.isfinite(values.max(1)), values, x, "f", "rows with a finite maximum")
    else:
        require((values >= 0) & (values <= 1), values, x, "f", "probabilities, in [0, 1]")
        if in_columns:
            slack = max(1e-5, 4 * np.finfo(given.dtype).eps if given.dtype.kind == "f" else 0)
            require(np.abs(values.sum(1) - 1) <= slack, values, x, "f", "rows that sum to 1")
    if count > 2 or not in_columns:
        return values
    return np.asarray(values[:, 1] - values[:, 0] if kind == "logits" else values[:, 1])


def positions_among(values: Array, options: list[Any], name: str) -> Array:
    """Among labels or actions; -1 for anything else. Of two, True is the second."""
    if values.dtype == bool and len(options) == 2:
        return values.view(np.int8)
    codes, names = factorize(values, name)
    position = {option: index for index, option in enumerate(options)}
    return np.asarray(np.array([*(position.get(label, -1) for label in names), -1])[codes])


def choices(output: Any, x: Any, options: list[Any]) -> Array:
    values = one_each(widened(as_array(output, "the result of f")), x, "f")
    found = positions_among(values, options, "the result of f")
    require(found >= 0, values, x, "f", f"one of {listing(options)}; threshold a score first")
    return found


def truths(condition: Callable[[Any], Any], x: Any) -> Array:
    values = as_array(condition(x), "the result of condition")
    if values.dtype != bool:
        raise TypeError(f"condition must return True or False for each x, not {values.dtype}")
    return one_each(values, x, "condition")
