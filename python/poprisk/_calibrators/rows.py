"""Rows as the fits read them."""

from collections.abc import Callable
from itertools import pairwise, starmap
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, explain
from poprisk._inputs.groups import flat_rows
from poprisk._inputs.precision import FLOAT64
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

    def take(array: Array) -> Array:
        if batch.axis is not None and array.ndim > len(batch.shape):
            by_row = np.moveaxis(array, batch.axis, -1).reshape(*shape, -1)
            return np.asarray(by_row[np.unravel_index(rows, shape)])
        return np.asarray(flat_rows(array, batch.shape)[rows])

    return _with_rows(batch, take)


def split_rows(batch: Batch, codes: Array, count: int) -> list[tuple[Array, Batch]]:
    """The flat positions that hold each code, and the batch of those rows."""
    # NumPy sorts 16-bit keys by radix.
    order = np.argsort(codes.astype(np.uint16) if count <= 2**16 else codes, kind="stable")
    gathered = take_rows(batch, order)
    ends = np.cumsum(np.bincount(codes, minlength=count)).tolist()
    parts = starmap(slice, pairwise([0, *ends]))
    return [(order[part], _with_rows(gathered, itemgetter(part))) for part in parts]


def _with_rows(batch: Batch, take: Callable[[Array], Array]) -> Batch:
    truth, weights, complement = (
        None if array is None else take(array)
        for array in (batch.truth, batch.weights, batch.complement)
    )
    values = take(batch.values)
    return batch._replace(
        truth=truth,
        values=values,
        axis=None if batch.axis is None else 1,
        weights=weights,
        complement=complement,
        shape=values.shape[:1],
    )
