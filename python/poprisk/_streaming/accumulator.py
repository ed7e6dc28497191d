"""`evaluate`, batch by batch."""

from __future__ import annotations

import math
import os
import threading
from typing import TYPE_CHECKING

from poprisk._inputs import Batch, Spread
from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.arrays import row_text
from poprisk._inputs.containers import as_array
from poprisk._inputs.groups import Groups, as_groups
from poprisk._streaming import storage
from poprisk._streaming.buffer import CAPACITY, LONGEST_BATCH, Buffer, Layout, layout_of
from poprisk._streaming.label_pairs import joined, labels_in
from poprisk._streaming.report import report_from
from poprisk._streaming.settings import HEAVIEST, Settings, checked_settings
from poprisk._streaming.state import Form, State, combined, state_of
from poprisk._types import Array, ArrayLike, Label
from poprisk._uncertainty.rows import MAX_GROUPS, cluster_codes, presence, read_batch, rows_of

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
        self._labels = () if saved[1] is None else saved[1].labels
        self._lock = threading.Lock()

    def __getstate__(self) -> tuple[Settings, State | None]:
        with self._lock:
            state = self._settled()
            return self._settings, state and state._replace(labels=self._labels)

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
        _check_not_too_heavy(batch)
        pair = labels_in(batch, pos_label, hard=batch.kind == "scores")
        with self._lock:
            labels = joined(self._labels, pair)
            if clusters is not None or not self._buffered(batch, coded):
                state = self._state_of(batch, spread, coded, cluster_codes(clusters, batch))
                self._held = combined(self._settled(), state, self._settings.capacity), None
            self._labels = labels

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
        """Set a small binary batch aside, if nothing but a row of it can be bad."""
        size = math.prod(batch.shape)
        is_binary = batch.axis is None and batch.kind != "mean"
        if size > LONGEST_BATCH or not is_binary or batch.values.dtype.kind not in "fV":
            return False
        (state, buffer), layout = self._held, layout_of(batch, groups)
        if buffer is None or buffer.layout != layout or buffer.size + size > CAPACITY:
            state = self._settled()
            # Only a first summary shows whether costs suit the predictions.
            if not (self._settings.costs is None if state is None else _fits(layout, state.form)):
                return False
            self._held = state, (buffer := Buffer(layout))
        known = len(buffer.group_codes) + (0 if state is None else len(state.groups))
        if groups is not None and known + len(groups.keys) > MAX_GROUPS:
            return False
        return buffer.take(batch, groups)

    def _settled(self) -> State | None:
        """The state with the rows of the buffer."""
        state, buffer = self._held
        if buffer is None or not buffer.size:
            return state
        batch, groups = buffer.contents()
        return combined(state, self._state_of(batch, None, groups, None), self._settings.capacity)

    def _state_of(
        self, batch: Batch, spread: Spread | None, groups: Groups | None, clusters: Array | None
    ) -> State:
        threshold, costs, _ = self._settings
        rows = rows_of(
            batch, spread, groups=groups, clusters=clusters, threshold=threshold, costs=costs
        )
        return state_of(rows, self._settings.capacity)


def _fits(layout: Layout, form: Form) -> bool:
    return (
        form.task.problem == "binary"
        and not form.clustered
        and (layout.kind, layout.grouped, layout.classes)
        == (form.task.kind, form.grouped, form.classes)
    )


def _check_not_too_heavy(batch: Batch) -> None:
    # The first test is quick, but sees ignored rows too.
    if batch.weights is None or batch.weights.dtype.char != "d" or batch.weights.max() <= HEAVIEST:
        return
    weights = presence(batch)[0]
    assert weights is not None
    if weights[row := int((weights > HEAVIEST).argmax())] > HEAVIEST:
        raise ValueError(
            f"weights is {weights[row]:g} at {row_text(row, batch.shape)}: above {HEAVIEST:g}, "
            "their squares cannot be summed; divide all of them by one constant, which changes "
            "no rate"
        )


def _is_empty(source: ArrayLike) -> bool:
    try:
        return not as_array(source, "y").size
    except ValueError:
        return False
