"""The Brier score, entropy and KL divergence."""

from poprisk import _core
from poprisk._inputs import class_batch, one_of, unlabelled_batch
from poprisk._losses.reduction import scored
from poprisk._types import ArrayLike, Label, Reduced, Reduction


def brier_score(
    y: ArrayLike,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    weights: ArrayLike = None,
    reduction: Reduction = "mean",
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Reduced:
    """`(p - y)^2` for binary predictions; otherwise the same, summed over the classes.

    >>> pr.brier_score([0, 1], probs=[0.25, 0.5])
    0.15625
    """
    kind, predictions = one_of(probs=probs, logits=logits)
    batch = class_batch(
        y, kind, predictions, weights, classes, pos_label, ignore_index, axis, tables=True
    )
    return scored(_core.brier, batch, reduction)


def entropy(
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    weights: ArrayLike = None,
    reduction: Reduction = "mean",
    axis: int = -1,
) -> Reduced:
    """`-sum(p * log(p))` for each row, in nats. In a 1-D array each value is a binary prediction.

    >>> round(pr.entropy(probs=[[0.5, 0.5, 0.0]]), 4)
    0.6931
    """
    batch = unlabelled_batch(*one_of(probs=probs, logits=logits), weights, axis, tables=True)
    return scored(_core.entropy, batch, reduction)


def kl_divergence(
    target: ArrayLike,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    weights: ArrayLike = None,
    reduction: Reduction = "mean",
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Reduced:
    """`sum(target * log(target / p))` for each row, in nats; never negative.

    `target` is read as `cross_entropy` reads `y`, so 1-D arrays are binary.

    >>> round(pr.kl_divergence([[0.5, 0.5, 0.0]], probs=[[0.25, 0.25, 0.5]]), 4)
    0.6931
    """
    kind, predictions = one_of(probs=probs, logits=logits)
    batch = class_batch(
        target,
        kind,
        predictions,
        weights,
        classes,
        pos_label,
        ignore_index,
        axis,
        argument="target",
        tables=True,
    )
    return scored(_core.kl_divergence, batch, reduction)
