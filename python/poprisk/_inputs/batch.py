"""What a kernel is given."""

from typing import Any, NamedTuple

from poprisk import _core
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.labels import Labels
from poprisk._inputs.precision import BFLOAT16
from poprisk._inputs.wrappers import WRAPPERS
from poprisk._types import Array, ArrayLike


class Batch(NamedTuple):
    """Truth, predictions and weights whose shapes agree. Their values are not checked yet.

    The bindings know the fields by position.
    """

    truth: Array | None
    values: Array
    kind: str  # "logits", "probs", "scores", "predicted" or "mean"
    axis: int | None = (
        None  # of the classes; None where each value is a row, as in a binary problem
    )
    weights: Array | None = None  # in the rows' shape or a prefix of it
    ignore: float | None = None  # the truth of the rows to leave out
    positive: float | None = None  # the positive label; None for 1, against 0 or -1
    complement: Array | None = None  # the negative column, where binary predictions came as two
    wide: bool = False  # compute in float64 whatever the predictions are
    shape: tuple[int, ...] = ()  # of the rows
    labels: Labels | None = None  # the truth as the user gave it
    classes: list[Any] | None = None
    predicted: Labels | None = None  # hard predictions as the user gave them
    columns: tuple[int, int] | None = None  # of two columns: their axis, and the positive one


_core.use_inputs(Batch, Labels, WRAPPERS, BFLOAT16)


def batch_of(
    truth: Array | None,
    values: Array,
    kind: str,
    weights: Array | None = None,
    axis: int | None = None,
    ignore: float | None = None,
    labels: Labels | None = None,
) -> Batch:
    """The batch of arrays that are already arranged and coded."""
    shape = values.shape
    rows = shape if axis is None else shape[:axis] + shape[axis + 1 :]
    fields = (
        truth,
        values,
        kind,
        axis,
        weights,
        ignore,
        None,
        None,
        False,
        rows,
        labels,
        None,
        None,
        None,
    )
    return tuple.__new__(Batch, fields)  # a third of the cost of calling the class


def per_row(array: Array, name: str, shape: tuple[int, ...]) -> Array:
    """An array in the rows' shape or a prefix of it. Trailing axes of length 1 do not count."""
    given = array.shape
    while array.shape != shape[: array.ndim]:
        if array.shape[-1] != 1 or (array.ndim == 1 and len(shape) > 0):
            raise ValueError(
                f"{name} has shape {given}, but the rows have shape {shape}; "
                "give one value per row, or per position of the leading axes"
            )
        array = array[..., 0]
    return array


def as_weights(weights: ArrayLike, shape: tuple[int, ...]) -> Array | None:
    return None if weights is None else per_row(as_numbers(weights, "weights"), "weights", shape)


def no_rows(array: Array, name: str) -> ValueError:
    return ValueError(f"{name} has shape {array.shape}, so there are no rows to evaluate")
