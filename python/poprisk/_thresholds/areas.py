"""Areas under the ROC and precision-recall curves."""

from poprisk._inputs import Batch, class_batch, one_of
from poprisk._ranking import PRECISION, rank
from poprisk._types import ArrayLike, Label
from poprisk._undefined import undefined


def roc_auc(
    y: ArrayLike,
    scores: ArrayLike = None,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> float:
    """The exact chance that a positive outranks a negative, with ties counting half.

    >>> pr.roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    kind, predictions = one_of(scores=scores, probs=probs, logits=logits)
    auc = rank(
        binary_batch(y, kind, predictions, weights, classes, pos_label, ignore_index, axis), 0
    )[1]
    return checked_auc(auc)


def average_precision(
    y: ArrayLike,
    scores: ArrayLike = None,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> float:
    """The mean, over positives, of the precision at their score; nothing is interpolated.

    >>> pr.average_precision([1, 0, 0, 0, 0], [7, 7, 7, 7, 7])
    0.2
    """
    kind, predictions = one_of(scores=scores, probs=probs, logits=logits)
    batch = binary_batch(y, kind, predictions, weights, classes, pos_label, ignore_index, axis)
    return checked_average_precision(rank(batch, PRECISION)[2])


def checked_auc(auc: float) -> float:
    return auc if auc == auc else undefined("ROC AUC", "it needs both positive and negative rows")


def checked_average_precision(value: float) -> float:
    return value if value == value else undefined("average precision", "no row is positive")


def binary_batch(
    y: ArrayLike,
    kind: str,
    predictions: ArrayLike,
    weights: ArrayLike,
    classes: ArrayLike,
    pos_label: Label | None,
    ignore_index: Label | None,
    axis: int,
) -> Batch:
    batch = class_batch(
        y, kind, predictions, weights, classes, pos_label, ignore_index, axis, elementwise=True
    )
    if batch.axis is not None:
        raise ValueError(
            f"{kind} has {batch.values.shape[batch.axis]} classes; pass one column, and y == label"
        )
    return batch
