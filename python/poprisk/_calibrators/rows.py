"""Rows as the fits read them."""

from typing import NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, explain
from poprisk._inputs.arrays import FLOAT64
from poprisk._inputs.groups import flat_rows
from poprisk._types import Array


class Masses(NamedTuple):
    """Flat float64 columns: a logit, and the positive and negative weight that it has."""

    logits: Array
    positives: Array
    negatives: Array


def masses_of(batch: Batch) -> Masses:
    """The rows of a binary batch, checked. An absent row is 0 in every column."""
    columns = [np.empty(batch.shape) for _ in Masses._fields]
    if faults := _core.logit_masses(batch, columns[0], columns[1], columns[2])[0]:
        raise explain(batch, faults)
    return Masses(*(column.reshape(-1) for column in columns))


def to_logits(values: Array, kind: str) -> Array:
    """Valid probabilities or logits as float64 logits."""
    values = np.asarray(values, FLOAT64)
    if kind == "logits":
        return values
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values / (1 - values)))


def take_rows(batch: Batch, rows: Array) -> Batch:
    """A flat batch of the rows at these flat positions. Messages cannot name its rows."""
    shape = batch.shape or (1,)
    index = np.unravel_index(rows, shape)

    def take(array: Array) -> Array:
        if batch.axis is not None and array.ndim > len(batch.shape):
            return np.asarray(np.moveaxis(array, batch.axis, -1).reshape(*shape, -1)[index])
        return np.asarray(flat_rows(array, batch.shape)[rows])

    truth, weights, complement = (
        None if array is None else take(array)
        for array in (batch.truth, batch.weights, batch.complement)
    )
    return batch._replace(
        truth=truth,
        values=take(batch.values),
        axis=None if batch.axis is None else 1,
        weights=weights,
        complement=complement,
        shape=rows.shape,
    )


def rows_by_code(codes: Array, count: int) -> list[Array]:
    """The positions that hold each code."""
    # NumPy sorts 16-bit keys by radix.
    order = np.argsort(codes.astype(np.uint16) if count <= 2**16 else codes, kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=count))[:-1])
