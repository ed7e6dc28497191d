"""Counting decisions against the truth."""

from poprisk import _core
from poprisk._inputs import explain, label_batch, one_of
from poprisk._inputs.decisions import threshold_for
from poprisk._thresholds.areas import binary_batch
from poprisk._thresholds.counts import Confusion
from poprisk._types import ArrayLike, Label


def confusion(
    y: ArrayLike,
    predicted: ArrayLike = None,
    *,
    scores: ArrayLike = None,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    threshold: float | None = None,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Confusion:
    """Count hard predictions, or `score >= threshold`, against the truth.

    The default threshold is probability 0.5; bare scores have none.

    >>> pr.confusion([0, 1, 1], probs=[0.5, 0.9, 0.2])
    Confusion(tp=1, fp=1, fn=1, tn=0, threshold=0.5)
    """
    kind, predictions = one_of(predicted=predicted, scores=scores, probs=probs, logits=logits)
    if kind == "predicted":
        if threshold is not None:
            raise TypeError("threshold= needs scores=, probs= or logits=, not hard labels")
        batch = label_batch(y, predictions, weights, classes, pos_label, ignore_index, binary=True)
        cut = 0.0
    else:
        batch = binary_batch(y, kind, predictions, weights, classes, pos_label, ignore_index, axis)
        cut = threshold_for(batch, threshold)
        threshold = cut if threshold is None else float(threshold)
    faults, _, _, *cells = _core.binary_confusion(batch, None, cut)
    if faults:
        raise explain(batch, faults)
    tn, fp, fn, tp = cells if weights is not None else map(int, cells)
    return Confusion(tp=tp, fp=fp, fn=fn, tn=tn, threshold=threshold, kind=kind)
