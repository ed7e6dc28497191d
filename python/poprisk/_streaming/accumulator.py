"""`evaluate`, batch by batch."""

from __future__ import annotations

import math
import os
import threading
from typing import TYPE_CHECKING

from poprisk._inputs import Batch, Spread
from poprisk._inputs.arrays import as_array, check_indexes
from poprisk._inputs.groups import Groups, as_groups
from poprisk._streaming import storage
from poprisk._streaming.buffer import CAPACITY, LONGEST_BATCH, Buffer, layout_of
from poprisk._streaming.report import report_from
from poprisk._streaming.settings import Settings, checked_settings
from poprisk._streaming.state import Form, State, combined, form_of, state_of
from poprisk._types import Array, ArrayLike, Label
from poprisk._uncertainty.rows import MAX_GROUPS, Rows, cluster_codes, read_batch, rows_of

if TYPE_CHECKING:
    from poprisk._reports import Report
    from poprisk._thresholds import Costs


class Accumulator:
    """Collects batches of predictions, and gives the report that `evaluate` would give for all.

    With `exact=True` it keeps each distinct score. With `exact=False` it keeps at most
    13 / `auc_tolerance` bins per group, which is under 8 MB by default, and the AUC has `.bounds`
    that are sure to contain the exact one. Losses and confusion counts are exact either way.

    >>> acc = pr.Accumulator()
    >>> acc.update([0, 1], probs=[0.1, 0.2])
    >>> acc.update([0, 1], probs=[0.3, 0.4])
    >>> acc.result()["roc_auc"].value
    0.75
    """

    def __init__(
        self,
        *,
        exact: bool = True,
        threshold: float | None = None,
        costs: Costs | None = None,
        auc_tolerance: float = 1e-4,
    ) -> None:
        self.__setstate__((checked_settings(exact, threshold, costs, auc_tolerance), None))

    def __setstate__(self, saved: tuple[Settings, State | None]) -> None:
        self._settings = saved[0]
        # One attribute, so that an interrupt cannot leave rows in both, or in neither.
        self._held: tuple[State | None, Buffer | None] = saved[1], None
        self._lock = threading.Lock()

    def __getstate__(self) -> tuple[Settings, State | None]:
        with self._lock:
            return self._settings, self._settled()

    @classmethod
    def _of(cls, settings: Settings, state: State | None) -> Accumulator:
        accumulator = cls.__new__(cls)
        accumulator.__setstate__((settings, state))
        return accumulator

    def update(
        self,
        y: ArrayLike,
        scores: ArrayLike = None,
        *,
        probs: ArrayLike = None,
        logits: ArrayLike = None,
        mean: ArrayLike = None,
        var: ArrayLike = None,
        std: ArrayLike = None,
        log_var: ArrayLike = None,
        weights: ArrayLike = None,
        groups: ArrayLike = None,
        clusters: ArrayLike = None,
        classes: ArrayLike = None,
        pos_label: Label | None = None,
        ignore_index: Label | None = None,
        axis: int = -1,
    ) -> None:
        """Add a batch, with the arguments of `evaluate`. One that is empty or raises adds nothing.

        No reference to the arrays is kept. Each cluster must lie within one update: equal names in
        two updates are two clusters.
        """
        predictions = {"scores": scores, "probs": probs, "logits": logits, "mean": mean}
        predictions |= {"var": var, "std": std, "log_var": log_var}
        try:
            batch, spread = read_batch(
                y,
                predictions,
                weights=weights,
                classes=classes,
                pos_label=pos_label,
                ignore_index=ignore_index,
                axis=axis,
            )
        except ValueError:
            if _is_empty(y) and any(map(_is_empty, (scores, probs, logits, mean))):
                return
            raise
        if groups is not None or clusters is not None:
            check_indexes(y=y, **predictions, weights=weights, groups=groups, clusters=clusters)
        coded = None if groups is None else as_groups(groups, batch.shape)
        with self._lock:
            if clusters is None and self._buffered(batch, coded):
                return
            rows = self._rows(batch, spread, coded, cluster_codes(clusters, batch))
            capacity = self._settings.capacity
            state = state_of(rows, form_of(rows), capacity)
            self._held = combined(self._settled(), state, capacity), None

    def merge(self, *others: Accumulator) -> Accumulator:
        """A new accumulator with the rows of this one and of the others, as from `a + b`."""
        settings, state = self.__getstate__()
        for other in others:
            if not isinstance(other, Accumulator):
                raise TypeError(f"merge takes accumulators, not {type(other).__name__}")
            other_settings, other_state = other.__getstate__()
            if other_settings != settings:
                raise ValueError(
                    f"an accumulator with {settings} cannot merge one with {other_settings}; "
                    "create both with the same options"
                )
            state = combined(state, other_state, settings.capacity)
        return self._of(settings, state)

    def __add__(self, other: Accumulator) -> Accumulator:
        return self.merge(other) if isinstance(other, Accumulator) else NotImplemented

    def result(self, *, level: float = 0.95) -> Report:
        """The report of all rows so far, with intervals at `level`. Updates may follow."""
        settings, state = self.__getstate__()
        if state is None:
            raise ValueError("the accumulator has no rows to evaluate; call update() first")
        return report_from(state, settings, level)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state to `path`, which holds either its old contents or all of the new."""
        storage.save(path, *self.__getstate__())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Accumulator:
        """Read what `save` wrote. No code in the file is run, and a damaged file raises."""
        return cls._of(*storage.load(path))

    @property
    def nbytes(self) -> int:
        """The bytes of the arrays that it holds."""
        state, buffer = self._held
        parts = [] if state is None else state.parts
        return sum(part.nbytes for part in parts) + (0 if buffer is None else buffer.nbytes)

    def __repr__(self) -> str:
        return f"Accumulator({self._settings})"

    def _buffered(self, batch: Batch, groups: Groups | None) -> bool:
        """Set a small binary batch aside, if it is so like the first that only a row can be bad."""
        state, buffer = self._held
        size = math.prod(batch.shape)
        if state is None or size > LONGEST_BATCH or not _is_plain(batch, groups, state.form):
            return False
        layout = layout_of(batch)
        if buffer is None or buffer.layout != layout or buffer.size + size > CAPACITY:
            state, buffer = self._settled() or state, Buffer(layout)
            self._held = state, buffer
        new_groups = 0 if groups is None else len(groups.keys)
        if len(state.groups) + len(buffer.group_codes) + new_groups > MAX_GROUPS:
            return False
        return buffer.take(batch, groups)

    def _settled(self) -> State | None:
        """The state with the rows of the buffer."""
        state, buffer = self._held
        if state is None or buffer is None or not buffer.size:
            return state
        batch, groups = buffer.contents()
        capacity = self._settings.capacity
        rows = self._rows(batch, None, groups, None)
        return combined(state, state_of(rows, state.form, capacity), capacity)

    def _rows(
        self, batch: Batch, spread: Spread | None, groups: Groups | None, clusters: Array | None
    ) -> Rows:
        threshold, costs, _ = self._settings
        return rows_of(
            batch, spread, groups=groups, clusters=clusters, threshold=threshold, costs=costs
        )


def _is_plain(batch: Batch, groups: Groups | None, form: Form) -> bool:
    """Whether these are binary floating-point predictions of the form that came before."""
    return (
        form.task.problem == "binary"
        and not form.clustered
        and batch.kind == form.task.kind
        and batch.axis is None
        and batch.values.dtype.kind in "fV"
        and (groups is not None) == form.grouped
        and (None if batch.classes is None else tuple(batch.classes)) == form.classes
    )


def _is_empty(source: ArrayLike) -> bool:
    try:
        return not as_array(source, "y").size
    except ValueError:
        return False
