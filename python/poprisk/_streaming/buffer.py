"""Small binary batches, checked and copied, so that many can be summarised at once."""

import math
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, class_batch, explain
from poprisk._inputs.groups import Groups
from poprisk._inputs.labels import IGNORED
from poprisk._inputs.precision import widened

CAPACITY = 2**15
# A longer batch pays for its own summary.
LONGEST_BATCH = CAPACITY // 4


class Layout(NamedTuple):
    """What the batches in one buffer have in common."""

    kind: str
    dtype: np.dtype[Any]
    two_columns: bool
    weighted: bool
    ignoring: bool
    grouped: bool
    classes: tuple[Any, ...] | None


def layout_of(batch: Batch, groups: Groups | None) -> Layout:
    return Layout(
        batch.kind,
        batch.values.dtype,
        batch.complement is not None,
        batch.weights is not None,
        batch.ignore is not None,
        groups is not None,
        None if batch.classes is None else tuple(batch.classes),
    )


class Buffer:
    """Rows that are known to be valid. Those past `size` mean nothing."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.size = 0
        self.group_codes: dict[Any, int] = {}
        self._outcomes = np.empty(CAPACITY, np.float32)
        self._columns = np.empty((1 + layout.two_columns, CAPACITY), layout.dtype)
        self._weights = np.empty(CAPACITY if layout.weighted else 0)
        self._groups = np.empty(CAPACITY if layout.grouped else 0, np.int16)

    @property
    def nbytes(self) -> int:
        arrays = self._outcomes, self._columns, self._weights, self._groups
        return sum(array.nbytes for array in arrays)

    def take(self, batch: Batch, groups: Groups | None) -> bool:
        """Copy a batch that fits, unless its outcomes are fractions. Raise for a bad row."""
        shape = batch.shape
        rows = slice(self.size, self.size + math.prod(shape))
        totals = _core.checked_outcomes(batch, IGNORED, self._outcomes[rows].reshape(shape))
        if totals[0]:
            raise explain(batch, totals[0])
        if totals[2]:
            return False
        self._columns[-1, rows].reshape(shape)[...] = batch.values
        if batch.complement is not None:
            self._columns[0, rows].reshape(shape)[...] = batch.complement
        if batch.weights is not None:
            # Transposed, since weights broadcast from the front.
            self._weights[rows].reshape(shape).T[...] = widened(batch.weights).T
        if groups is not None:
            known = self.group_codes
            codes = [known.setdefault(key, len(known)) for key in groups.keys]
            self._groups[rows] = np.array(codes, np.int16).take(groups.codes)
        self.size = rows.stop
        return True

    def contents(self) -> tuple[Batch, Groups | None]:
        """All the rows as one batch."""
        size, layout = self.size, self.layout
        columns = self._columns[:, :size]
        batch = class_batch(
            self._outcomes[:size],
            layout.kind,
            columns.T if layout.two_columns else columns[0],
            self._weights[:size] if layout.weighted else None,
            ignore_index=IGNORED if layout.ignoring else None,
        )
        keys = list(self.group_codes)
        classes = None if layout.classes is None else list(layout.classes)
        return batch._replace(classes=classes), Groups(
            self._groups[:size], keys, None
        ) if keys else None
