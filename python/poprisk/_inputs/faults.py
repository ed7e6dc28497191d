"""Saying what is wrong with the row that a kernel has reported."""

import math
from typing import Any

import numpy as np

from poprisk._inputs.arrays import row_text
from poprisk._inputs.batch import Batch
from poprisk._inputs.labels import Labels, listing
from poprisk._inputs.precision import widened
from poprisk._inputs.regression import Spread
from poprisk._inputs.tables import Table
from poprisk._types import Array

_DROP = "drop such rows or give them weight 0"


def explain(
    batch: Batch, faults: dict[str, int], spread: Spread | None = None, *, binary: bool = True
) -> ValueError:
    """The error for the first bad row. `binary` is false where hard labels may be of any class."""
    operand = min(faults, key=lambda name: (faults[name], name != "weights"))
    row = faults[operand]
    if operand == "weights":
        assert batch.weights is not None
        name, problem = "weights", f"is {_at(batch.weights, row, batch.shape)}"
        remedy = "weights must be finite and not negative"
    elif operand == "spread":
        assert spread is not None
        name, problem = spread.kind, f"is {_at(spread.values, row, batch.shape)}"
        remedy = "it must be finite" + (
            "" if name == "log_var" else " and above 0; min_var= sets a floor"
        )
    elif batch.kind == "mean":
        name, array = ("y", batch.truth) if operand == "truth" else ("mean", batch.values)
        assert array is not None
        problem, remedy = f"is {_at(array, row, batch.shape)}", f"it must be finite, so {_DROP}"
    elif (labels := batch.labels if operand == "truth" else batch.predicted) is not None:
        name = labels.argument
        if labels.array.ndim > len(batch.shape):
            problem, remedy = _bad_distribution(_row(batch, labels.array, row))
            remedy += "; if each value is a binary label, flatten both arrays"
        else:
            problem, remedy = _bad_label(batch, labels, row, binary)
    else:
        name = batch.kind
        problem, remedy = _bad_prediction(batch, row)
    return ValueError(f"{name} {problem} at {row_text(row, batch.shape)}: {remedy}")


def _at(array: Array, row: int, shape: tuple[int, ...]) -> Any:
    """The value that a row has in an array which broadcasts to the rows from the front."""
    index = np.unravel_index(row, shape)
    return widened(
        array[(*(i if n > 1 else 0 for i, n in zip(index, array.shape, strict=False)), ...)]
    ).item()


def _row(batch: Batch, matrix: Array, row: int) -> Array:
    assert batch.axis is not None
    if isinstance(matrix, Table):
        return np.array([column[row] for column in matrix], float)
    return widened(np.moveaxis(matrix, batch.axis, -1)[np.unravel_index(row, batch.shape)]).astype(
        float
    )


def _bad_label(batch: Batch, labels: Labels, row: int, binary: bool) -> tuple[str, str]:
    label = labels.at(row)
    if label is None:
        return "is missing (NaN)", _DROP
    if batch.classes is not None:
        return (
            f"is {label!r}",
            f"that is not one of classes ({listing(batch.classes)}); "
            "add it, or skip it with ignore_index=",
        )
    if batch.axis is not None:
        last = batch.values.shape[batch.axis] - 1
        return (
            f"is {label!r}",
            f"class indices run from 0 to {last}; "
            "name other labels with classes=, or skip one with ignore_index=",
        )
    if (
        isinstance(label, float)
        and not label.is_integer()
        and (0 < label < 1 or labels is batch.predicted or not binary)
    ):
        if labels is batch.predicted:
            return (
                f"is {label!r}",
                "hard labels are expected; pass probs=, logits= or scores= by keyword",
            )
        return (
            f"is {label!r}",
            "hard labels are expected here; skip such rows with ignore_index=, "
            "or split each in two with weights=",
        )
    if not binary:
        return f"is {label!r}", "labels are whole numbers below 2^53; name others with classes="
    found = listing(labels.factors().names)
    if batch.positive is not None:
        assert batch.truth is not None
        if not (widened(batch.truth) == batch.positive).any():
            return f"is {label!r}", f"pos_label is none of the labels in y ({found}); check it"
        return (
            f"is {label!r}",
            f"binary labels are pos_label and one other, but these are {found}; "
            "for one class against the rest, compare first (y == label)",
        )
    return (
        f"is {label!r}",
        f"binary labels are bool, 0 and 1, or -1 and 1, but these are {found}; "
        "name the positive one with pos_label=",
    )


def _bad_prediction(batch: Batch, row: int) -> tuple[str, str]:
    if batch.axis is not None:
        values = _row(batch, batch.values, row)
    else:
        columns = [c for c in (batch.values, batch.complement) if c is not None]
        values = np.array([_at(column, row, batch.shape) for column in columns], float)
    if batch.kind == "probs":
        problem, remedy = _bad_distribution(values)
        return problem, remedy + (
            "" if "NaN" in problem else "; divide percentages by 100, and pass logits as logits="
        )
    if np.isnan(values).any():
        return "holds NaN or a missing value", _DROP
    if values.max() == -math.inf:
        return "is -inf for every class", f"one class must stay unmasked, so {_DROP}"
    return (
        "holds +inf",
        "that leaves the probabilities undefined; mask the other classes with -inf instead",
    )


def _bad_distribution(values: Array) -> tuple[str, str]:
    if np.isnan(values).any():
        return "holds NaN or a missing value", _DROP
    outside = values[(values < 0) | (values > 1)]
    if outside.size:
        return f"holds {outside[0]}", "probabilities lie in [0, 1]"
    return (
        f"sums to {values.sum():.6g}",
        "a row of probabilities must sum to 1, so divide it by its sum",
    )
