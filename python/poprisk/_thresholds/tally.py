"""Counting pairs of class indices. Nothing here warns."""

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, explain
from poprisk._inputs.arrays import is_number, row_text
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._inputs.weights import check_total, not_ignored, spread_weights
from poprisk._types import Array

MAX_CLASSES = 2**20
MAX_MATRIX_CLASSES = 2**14
_DENSE_CLASSES, _FEW_CELLS, _CELLS_PER_ROW = 2**10, 2**14, 8

# The truth, the decision and the weight of each row that is present.
Pairs = tuple[Array, Array, Array | None]


def is_dense(classes: int, rows: int) -> bool:
    """Whether counting into a matrix costs less than keeping the rows."""
    return classes <= _DENSE_CLASSES and classes**2 <= max(_CELLS_PER_ROW * rows, _FEW_CELLS)


def small_matrix(batch: Batch, guess: int) -> tuple[int, Array | None]:
    """One more than the largest label, and from the same pass the matrix, if `guess` came close."""
    rooms = guess + guess // 8 + 4, guess + 1
    room = next((room for room in rooms if is_dense(room, batch.values.size)), 1)
    largest, matrix = _count(batch, room, MAX_CLASSES)
    size = largest + 1
    return size, _typed(matrix[:size, :size], batch.weights) if size <= room else None


def class_matrix(batch: Batch, classes: int) -> Array:
    """The counts by truth and decision."""
    check_matrix_size(classes)
    return _typed(_count(batch, classes, classes)[1], batch.weights)


def class_margins(batch: Batch, classes: int) -> tuple[Array, Array, Array]:
    """The true positives, false positives and false negatives of each class."""
    if is_dense(classes, batch.values.size):
        return matrix_margins(class_matrix(batch, classes))
    return pair_margins(class_pairs(batch, classes), classes)


def matrix_margins(matrix: Array) -> tuple[Array, Array, Array]:
    """`class_margins` of a square matrix."""
    tp = matrix.diagonal().copy()
    if matrix.dtype.kind == "i":
        return tp, matrix.sum(0) - tp, matrix.sum(1) - tp
    errors = matrix.copy()  # a difference of weights could lose a small remainder
    errors.flat[:: len(matrix) + 1] = 0
    return tp, errors.sum(0), errors.sum(1)


def class_pairs(batch: Batch, classes: int) -> Pairs:
    """A checked copy of the rows that are present."""
    if classes > MAX_CLASSES:
        raise ValueError(f"a confusion takes at most {MAX_CLASSES:,} classes, not {classes:,}")
    _count(batch, 1, classes)
    assert batch.truth is not None
    kept, weights = present_rows(batch)
    truth, decisions = (
        widened(labels).reshape(-1)[kept].astype(np.int32) for labels in (batch.truth, batch.values)
    )
    return truth, decisions, None if weights is None else weights.astype(FLOAT64)


def pair_margins(pairs: Pairs, classes: int) -> tuple[Array, Array, Array]:
    """`class_margins` without a matrix."""
    truth, decisions, weights = pairs
    wrong = truth != decisions
    by_truth, by_decision = (
        sums_by_code(2 * labels + wrong, 2 * classes, weights) for labels in (truth, decisions)
    )
    return by_truth[::2], by_decision[1::2], by_truth[1::2]


def sums_by_code(codes: Array, size: int, weights: Array | None) -> Array:
    """The number or weight of the rows with each valid code."""
    table = _core.group_sums(codes, size, (), weights)[1] if codes.size else np.zeros(size)
    if weights is not None:
        with np.errstate(over="ignore"):
            check_total(table.sum())
    return _typed(table, weights)


def present_rows(batch: Batch) -> tuple[Array | slice, Array | None]:
    """An index of the flat rows that are neither ignored nor of weight 0, and their weights."""
    if batch.weights is None and batch.ignore is None:
        return slice(None), None
    weights = None
    present: Array = np.array(True)
    if batch.weights is not None:
        weights = spread_weights(widened(batch.weights), batch.shape).reshape(-1)
        present = weights != 0
    if batch.ignore is not None:
        present = present & not_ignored(batch).reshape(-1)
    kept = slice(None) if present.all() else np.flatnonzero(present)
    return kept, None if weights is None else weights[kept]


def check_matrix_size(classes: int) -> None:
    if classes > MAX_MATRIX_CLASSES:
        raise ValueError(
            f"a matrix takes at most {MAX_MATRIX_CLASSES:,} classes, not {classes:,}; "
            "the counts and rates of each class need none"
        )


def _count(batch: Batch, classes: int, limit: int) -> tuple[int, Array]:
    totals, largest, matrix = _core.class_confusion(batch, classes, limit)
    if faults := totals[0]:
        raise _bad_row(batch, faults, limit)
    check_total(totals[1])
    return largest, matrix.reshape(classes, classes)


def _typed(sums: Array, weights: Array | None) -> Array:
    return sums.astype(np.int64) if weights is None else sums


def _bad_row(batch: Batch, faults: dict[str, int], limit: int) -> ValueError:
    operand = min(faults, key=lambda name: (faults[name], name != "weights"))
    labels = {"truth": batch.labels, "predictions": batch.predicted}.get(operand)
    if labels is not None and batch.classes is None:
        label = labels.at(faults[operand])
        if is_number(label) and not label % 1 > 0:
            return ValueError(
                f"{labels.argument} is {label!r} at {row_text(faults[operand], batch.shape)}: "
                f"class indices run from 0 to {limit - 1:,}; name other labels with classes=, "
                "or skip one with ignore_index="
            )
    return explain(batch, faults, binary=False)
