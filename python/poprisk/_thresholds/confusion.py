"""Counting decisions against the truth."""

from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, class_batch, explain, label_batch, one_of
from poprisk._inputs.arrays import is_number
from poprisk._inputs.decisions import threshold_for
from poprisk._inputs.labels import Labels, as_classes, code_binary, encode
from poprisk._inputs.precision import widened
from poprisk._inputs.weights import check_total
from poprisk._results import frozen
from poprisk._thresholds import tally
from poprisk._thresholds.costs import Costs, as_costs, cheapest_actions, decides_by_threshold
from poprisk._thresholds.counts import Confusion, MulticlassConfusion, counts_of
from poprisk._types import Array, ArrayLike, Label

_GLANCE = 256  # the first rows nearly always show how many classes there are


def confusion(
    y: ArrayLike,
    predicted: ArrayLike = None,
    *,
    scores: ArrayLike = None,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    threshold: float | None = None,
    costs: Costs | None = None,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Any:
    """Count hard predictions, or the decisions that scores lead to, against the truth.

    A binary row is selected if `score >= threshold`: by default that of `costs`, else probability
    0.5; bare scores have none. Among more classes the likeliest is chosen, or with `costs` the
    cheapest action. The result is a `Confusion`, for three or more classes a `MulticlassConfusion`,
    and `ActionCounts` if `costs` is not square.

    >>> pr.confusion([0, 1, 1], probs=[0.5, 0.9, 0.2])
    Confusion(tp=1, fp=1, fn=1, tn=0, threshold=0.5)
    >>> pr.confusion(["a", "b", "c"], ["a", "c", "c"]).recall
    array([1., 0., 1.])
    """
    kind, predictions = one_of(predicted=predicted, scores=scores, probs=probs, logits=logits)
    if kind == "predicted":
        if threshold is not None or costs is not None:
            raise TypeError(
                "threshold= and costs= need scores=, probs= or logits=, not hard labels; "
                "to price these, call .risk(costs) on the result"
            )
        binary = pos_label is not None or (classes is not None and len(as_classes(classes)) == 2)
        batch = label_batch(
            y, predictions, weights, classes, pos_label, ignore_index, binary=binary
        )
        return _count_binary(batch, None) if binary else _count_labels(batch, ignore_index)

    batch = class_batch(y, kind, predictions, weights, classes, pos_label, ignore_index, axis, True)
    if batch.axis is not None and threshold is not None:
        raise TypeError(
            "threshold= is for binary predictions; among several classes the likeliest is chosen"
        )
    if costs is not None and threshold is None:
        if kind != "scores" and not decides_by_threshold(as_costs(costs), batch):
            return _count_actions(batch, costs)
        threshold = as_costs(costs).threshold_on(kind)
    if batch.axis is None:
        return _count_binary(batch, threshold)
    likeliest = np.empty(batch.shape, np.int64)
    if faults := _core.top_label(batch, likeliest, None)[0]:
        raise explain(batch, faults)
    size = batch.values.shape[batch.axis]
    return _count_classes(_decided(batch, likeliest), batch.classes or list(range(size)))


def _count_binary(batch: Batch, threshold: float | None) -> Confusion:
    cut = 0.0
    if batch.kind != "predicted":
        cut = threshold_for(batch, threshold)
        threshold = cut if threshold is None else float(threshold)
    totals = _core.binary_confusion(batch, None, cut)
    if totals[0]:
        raise explain(batch, totals[0])
    return _binary_result(batch, totals[3:], threshold)


def _binary_result(batch: Batch, cells: Any, threshold: float | None) -> Confusion:
    if batch.weights is not None:
        check_total(sum(cells))
    tn, fp, fn, tp = cells if batch.weights is not None else map(int, cells)
    result = Confusion.__new__(Confusion)  # a kernel's counts need no checks
    result.__dict__.update(tp=tp, fp=fp, fn=fn, tn=tn, threshold=threshold, kind=batch.kind)
    return result


def _count_labels(batch: Batch, ignore_index: Label | None) -> Any:
    """Hard labels, which are binary unless a third one occurs."""
    assert batch.labels is not None
    assert batch.predicted is not None
    if batch.classes is not None:
        return _count_classes(batch, batch.classes)
    given = batch.labels, batch.predicted
    if batch.labels.names is batch.predicted.names is None:
        totals = _core.binary_confusion(batch, None, 0.0)
        if not totals[0]:
            return _binary_result(batch, totals[3:], None)
        if (result := _count_indices(batch)) is not None:
            return result
    elif len((result := _count_names(batch, given, ignore_index)).classes) > 2:
        return result
    (truth, values), ignore, positive = code_binary(given, None, None, ignore_index)
    return _count_binary(
        batch._replace(truth=truth, values=values, ignore=ignore, positive=positive), None
    )


def _largest_early_label(batch: Batch) -> int:
    assert batch.truth is not None
    early = widened(batch.truth.flat[:_GLANCE])
    largest = early[early.argmax()].item()
    return int(largest) if 0 < largest < tally.MAX_CLASSES else 0


def _count_indices(batch: Batch) -> Any:
    """Numeric labels as class indices; None if only two occur, which makes them binary."""
    size, matrix = tally.small_matrix(batch, _largest_early_label(batch))
    if size <= 2:  # a row that is absent made the first ones look multiclass
        return None
    names = list(range(size))
    result: Any = _count_classes(batch, names) if matrix is None else counts_of(matrix, names)
    if tally.is_dense(size, batch.values.size):
        seen = int(np.count_nonzero(result.matrix.diagonal()))
    else:
        seen = len(set(result._pairs[0][:_GLANCE].tolist()))
    return result if seen > 2 or np.count_nonzero(result.positives + result.fp) > 2 else None


def _count_names(batch: Batch, given: tuple[Labels, Labels], ignore: Label | None) -> Any:
    """Labels that are not indices. The classes are those that occur, in sorted order."""
    no_rows = np.empty(0, np.int32)
    known = [Labels(no_rows, labels.factors().names, labels.argument) for labels in given]
    names = list(encode(known, None, ignore)[1])
    size = max(len(names), 3)
    counts = _count_classes(batch, list(range(size)))
    occurring = np.flatnonzero(counts.positives + counts.fp).tolist()
    order = sorted(occurring, key=lambda code: _sort_key(names[code]))
    if tally.is_dense(size, batch.values.size):
        cells: dict[str, Any] = {"matrix": frozen(counts.matrix[np.ix_(order, order)])}
    else:
        position = np.empty(size, np.int32)
        position[order] = range(len(order))
        truth, decisions, weights = counts._pairs
        cells = {"_pairs": (position[truth], position[decisions], weights)}
    return MulticlassConfusion(classes=[names[code] for code in order], **cells)


def _sort_key(label: Any) -> tuple[str, Any]:
    """Numbers in their order, then everything else by type and text."""
    return ("", label) if is_number(label) else (type(label).__name__, str(label))


def _count_classes(batch: Batch, names: list[Any]) -> Any:
    size = len(names)
    if tally.is_dense(size, batch.values.size):
        return counts_of(tally.class_matrix(batch, size), names)
    return MulticlassConfusion(classes=names, _pairs=tally.class_pairs(batch, size))


def _count_actions(batch: Batch, costs: Costs) -> Any:
    actions = cheapest_actions(costs, batch)
    classes, choices = costs.matrix.shape
    if batch.axis is None:
        counts = [_count_binary(_selecting(batch, actions == a), 1) for a in range(choices)]
        matrix = np.array([[c.fp for c in counts], [c.tp for c in counts]])
        return counts_of(matrix, ["negative", "positive"])
    if faults := _core.accuracy(batch, None, 1)[0]:
        raise explain(batch, faults)
    truth, chosen, weights = tally.class_pairs(_decided(batch, actions), max(classes, choices))
    cells = tally.sums_by_code(truth * choices + chosen, classes * choices, weights)
    return counts_of(cells.reshape(classes, choices), batch.classes or list(range(classes)))


def _selecting(batch: Batch, selected: Array) -> Batch:
    return batch._replace(values=np.asarray(selected), kind="scores", complement=None)


def _decided(batch: Batch, decisions: Array) -> Batch:
    return batch._replace(values=decisions, kind="predicted", axis=None)
