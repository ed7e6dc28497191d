"""True and predicted labels, coded alike, and their counts in the order that a caller asks for."""

from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.batch import batch_of
from poprisk._inputs.labels import listing
from poprisk._thresholds.tally import check_matrix_size, class_margins, class_matrix, matrix_margins
from poprisk._types import Array, ArrayLike
from poprisk.sklearn._arguments import as_sample_weight
from poprisk.sklearn._targets import as_target, in_order, positions

_FEW_CLASSES = 32


class Pairs(NamedTuple):
    """Codes into `names`, or two indicator matrices. Rows of weight 0 also make a label a class."""

    truth: Array
    predicted: Array
    weights: Array | None
    names: list[Any]
    classes: list[Any]  # the labels on either side, sorted
    true_classes: list[Any]
    counts: Array | None = None  # by pair of codes, if finding the classes has given them

    @property
    def is_multilabel(self) -> bool:
        return self.truth.ndim == 2

    def matrix(self, labels: list[Any]) -> Array:
        """Counts by truth and prediction; whole numbers unless the weights are floats."""
        check_matrix_size(len(labels))
        counts = self.counts
        if counts is None:
            counts = class_matrix(self._batch(), len(self.names))
        dtype = np.int64 if self.weights is None or self.weights.dtype.kind != "f" else np.float64
        if labels == self.names:
            return np.ascontiguousarray(counts, dtype)
        targets = positions(self.names, labels)
        codes = np.flatnonzero(targets >= 0)
        targets = targets[codes]
        matrix = np.zeros((len(labels), len(labels)), dtype)
        matrix[targets[:, None], targets] = counts[codes[:, None], codes]
        return matrix

    def margins(self, labels: list[Any], by_row: bool) -> Array:
        """Rows of tp, fp and fn, with a column for each label, or for each multilabel row."""
        codes = positions(labels, self.names)
        if self.is_multilabel:
            if not len(codes) or codes.min() < 0:
                raise ValueError(
                    f"labels holds {listing(labels)}; columns run from 0 to {len(self.names) - 1}"
                )
            return self._indicator_margins(slice(None) if labels == self.names else codes, by_row)
        padded = np.zeros((3, len(self.names) + 1))  # a label that no row has reads the last column
        padded[:, :-1] = (
            class_margins(self._batch(), len(self.names))
            if self.counts is None
            else matrix_margins(self.counts)
        )
        return padded[:, codes]

    def _indicator_margins(self, columns: Array | slice, by_row: bool) -> Array:
        true, selected = self.truth[:, columns], self.predicted[:, columns]
        groups = np.arange(len(true))[:, None] if by_row else np.arange(true.shape[1])
        cells = true & selected, true < selected, true > selected
        codes = np.broadcast_to(groups, true.shape)
        table = _core.group_sums(codes, len(groups), cells, self.weights)[1]
        return table.reshape(len(groups), -1).T[1:]

    def _batch(self) -> Batch:
        return batch_of(self.truth, self.predicted, "predicted", self.weights)


def read_pairs(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, *, multilabel: bool
) -> Pairs:
    if _is_numeric(y_true) and _is_numeric(y_pred) and len(y_true) == len(y_pred) > 0:
        arrays = as_numbers(y_true, "y_true"), as_numbers(y_pred, "y_pred")
        if pairs := _small_indices(*arrays, as_sample_weight(sample_weight, len(y_true))):
            return pairs
    truth = as_target(y_true, "y_true", multilabel=multilabel)
    predicted = as_target(y_pred, "y_pred", multilabel=multilabel)
    if truth.codes.shape != predicted.codes.shape:
        raise ValueError(
            f"y_true has shape {truth.codes.shape} and y_pred has shape {predicted.codes.shape}; "
            "give one prediction for each label"
        )
    classes = in_order(truth.classes + predicted.classes, "y_true and y_pred")
    # Keeping the truth's own codes saves a pass over it.
    names = list(dict.fromkeys(truth.names + predicted.classes))
    weights = as_sample_weight(sample_weight, len(truth.codes))
    return Pairs(truth.codes, predicted.positions_in(names), weights, names, classes, truth.classes)


def _is_numeric(source: ArrayLike) -> bool:
    dtype = getattr(source, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and source.ndim == 1


def _small_indices(truth: Array, predicted: Array, weights: Array | None) -> Pairs | None:
    """Small class indices are their own codes, and one pass both finds and counts them."""
    batch = batch_of(truth, predicted, "predicted", None)
    totals, largest, table = _core.class_confusion(batch, _FEW_CLASSES, _FEW_CLASSES)
    if totals[0]:
        return None
    counts = table.reshape(_FEW_CLASSES, -1)[: largest + 1, : largest + 1]
    true, selected = counts.any(axis=1), counts.any(axis=0)
    found = np.flatnonzero(true | selected).tolist(), np.flatnonzero(true).tolist()
    names = list(range(largest + 1))
    return Pairs(truth, predicted, weights, names, *found, counts if weights is None else None)
