"""Cross entropy and its gradient."""

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, class_batch, one_of
from poprisk._inputs.alignment import check_columns, check_indexes, check_per_class
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.classification import split_columns
from poprisk._inputs.labels import as_classes
from poprisk._inputs.libraries import LIBRARY
from poprisk._inputs.options import real_number
from poprisk._inputs.outputs import is_same_view, output_like
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._inputs.tables import as_matrix
from poprisk._losses.reduction import gradient_scale, loses_outcomes, reduced, row_losses, scored
from poprisk._types import Array, ArrayLike, Label, Reduced, Reduction

_FLOAT32_RANGE, _CLASS_WEIGHT_RANGE = 1e15, 1e100  # of class weights, either side of 1


def cross_entropy(
    y: ArrayLike,
    *,
    logits: ArrayLike = None,
    probs: ArrayLike = None,
    weights: ArrayLike = None,
    class_weights: ArrayLike = None,
    label_smoothing: float = 0.0,
    clip: float | None = None,
    reduction: Reduction = "mean",
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Reduced:
    """The log loss, `-sum(target * log(p))` for each row, in nats.

    `y` holds a label or a distribution per row; 1-D predictions are binary. A sure, wrong forecast
    costs `inf`, unless `clip` limits `probs` to `[clip, 1 - clip]`.

    `label_smoothing` moves that share of each target evenly onto all classes. `class_weights`, one
    per column (binary: negative, then positive), multiply each class's term, and a mean then
    divides by the class weights of the unsmoothed targets.

    >>> round(pr.cross_entropy([0, 2], logits=[[2.0, 0.0, 0.0], [0.0, 0.0, 0.0]]), 4)
    0.6691
    """
    kind, predictions = one_of(logits=logits, probs=probs)
    batch = class_batch(
        y, kind, predictions, weights, classes, pos_label, ignore_index, axis, tables=True
    )
    if class_weights is clip is None and type(label_smoothing) is float and not label_smoothing:
        return scored(_core.cross_entropy, batch, reduction, (None, 0.0, 0.0))
    return _loss(batch, class_weights, label_smoothing, clip, reduction)


def binary_cross_entropy(
    y: ArrayLike,
    *,
    logits: ArrayLike = None,
    probs: ArrayLike = None,
    weights: ArrayLike = None,
    class_weights: ArrayLike = None,
    label_smoothing: float = 0.0,
    clip: float | None = None,
    reduction: Reduction = "mean",
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Reduced:
    """`-y log(p) - (1 - y) log(1 - p)`, element by element, in any shape.

    `y` holds binary labels or outcomes in [0, 1]. The options are those of `cross_entropy`.

    >>> pr.binary_cross_entropy([1, 1], logits=[np.inf, -800.0], reduction="none")
    array([  0., 800.])
    """
    kind, predictions = one_of(logits=logits, probs=probs)
    batch = class_batch(
        y, kind, predictions, weights, classes, pos_label, ignore_index, axis, elementwise=True
    )
    _check_binary(batch)
    return _loss(batch, class_weights, label_smoothing, clip, reduction)


def cross_entropy_grad(
    y: ArrayLike,
    *,
    logits: ArrayLike,
    weights: ArrayLike = None,
    class_weights: ArrayLike = None,
    label_smoothing: float = 0.0,
    reduction: Reduction = "mean",
    out: Array | None = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> tuple[Reduced, Array]:
    """`cross_entropy` and its gradient in the logits, from one pass.

    Under `reduction="none"` each row gets the gradient of its own loss. `out` may be the logits
    themselves; they are then checked first, so an error leaves them as they were.

    >>> pr.cross_entropy_grad([1], logits=[[0.0, 0.0, -np.inf]])[1]
    array([[ 0.5, -0.5,  0. ]])
    """
    tables = out is None  # only arrays can be checked for overlap with it
    values = as_matrix(logits, "logits", axis, tables)
    _check_alignment(y, logits, values, weights, classes)
    batch = class_batch(
        y, "logits", values, weights, classes, pos_label, ignore_index, axis, tables=tables
    )
    return _loss_and_gradient(batch, values, class_weights, label_smoothing, reduction, out)


def binary_cross_entropy_grad(
    y: ArrayLike,
    *,
    logits: ArrayLike,
    weights: ArrayLike = None,
    class_weights: ArrayLike = None,
    label_smoothing: float = 0.0,
    reduction: Reduction = "mean",
    out: Array | None = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> tuple[Reduced, Array]:
    """`binary_cross_entropy` and its gradient in the logits, as `cross_entropy_grad` gives them.

    >>> pr.binary_cross_entropy_grad([0, 1], logits=[0.0, 0.0], reduction="sum")[1]
    array([ 0.5, -0.5])
    """
    values = as_numbers(logits, "logits")
    _check_alignment(y, logits, values, weights, classes)
    batch = class_batch(
        y, "logits", values, weights, classes, pos_label, ignore_index, axis, elementwise=True
    )
    _check_binary(batch)
    return _loss_and_gradient(batch, values, class_weights, label_smoothing, reduction, out)


def _loss(
    batch: Batch, class_weights: ArrayLike, smoothing: float, clip: float | None, reduction: str
) -> Reduced:
    if clip is not None and batch.kind != "probs":
        raise TypeError("clip= is for probs=; the loss from finite logits is finite without it")
    if class_weights is not None:
        batch, class_weights = _class_weighted(batch, class_weights)
    options = (
        class_weights,
        real_number(smoothing, "label_smoothing", 0, 1),
        0.0 if clip is None else real_number(clip, "clip", 0, 0.5),
    )
    return scored(_core.cross_entropy, batch, reduction, options)


def _loss_and_gradient(
    batch: Batch,
    logits: Array,
    class_weights: ArrayLike,
    smoothing: float,
    reduction: str,
    out: Array | None,
) -> tuple[Reduced, Array]:
    losses = row_losses(batch, reduction)
    by_class = None
    if class_weights is not None:
        batch, by_class = _class_weighted(batch, class_weights)
    smoothing = real_number(smoothing, "label_smoothing", 0, 1)
    gradient = output_like(logits, out, batch.truth, batch.weights)
    if out is not None and is_same_view(out, logits):
        # There is no second try once the logits are overwritten.
        checks = _core.cross_entropy(batch, None, by_class, smoothing, 0.0)
        reduced(batch, checks, None, "sum")
        if checks[2] and loses_outcomes(batch):
            batch = batch._replace(wide=True)
    target, complement = gradient, None
    if batch.columns is not None:
        target, complement = split_columns(gradient, *batch.columns)
    elif gradient.ndim != batch.values.ndim:
        target = gradient.reshape(batch.shape)  # drops an axis of length 1, so it is a view
    batch, scale = gradient_scale(batch, reduction, by_class)
    arguments = losses, by_class, smoothing, target, complement, scale
    totals = _core.cross_entropy_grad(batch, *arguments)
    if totals[2] and not batch.wide and loses_outcomes(batch):
        totals = _core.cross_entropy_grad(batch._replace(wide=True), *arguments)
    return reduced(batch, totals, losses, reduction), gradient


def _check_alignment(
    y: ArrayLike, logits: ArrayLike, values: Array, weights: ArrayLike, classes: ArrayLike
) -> None:
    """What `class_batch` cannot check once the logits have become `values`."""
    if values is not logits and LIBRARY[type(logits)] == "pandas":
        check_indexes(y=y, logits=logits, weights=weights)
        if classes is not None:
            check_columns(logits, "logits", as_classes(classes))


def _check_binary(batch: Batch) -> None:
    if batch.axis is not None:
        raise ValueError(
            f"y has shape {batch.shape} and {batch.kind} has shape {batch.values.shape}; "
            "give one label per value, or use cross_entropy for one label per row"
        )


def _class_weighted(batch: Batch, class_weights: ArrayLike) -> tuple[Batch, Array]:
    """The batch at a precision that holds the class weights, and those as float64.

    There is one per column, or for a binary batch the negative class's and the positive's.
    """
    check_per_class(class_weights, "class_weights", batch.classes)
    values = np.ascontiguousarray(widened(as_numbers(class_weights, "class_weights")), FLOAT64)
    count = 2 if batch.axis is None else batch.values.shape[batch.axis]
    if values.shape != (count,):
        raise ValueError(
            f"class_weights has shape {values.shape}; give one weight for each of {count} classes"
        )
    least, most = values.min(), values.max()
    if not (least >= 0 and most < np.inf):
        raise ValueError("class_weights must be finite and not negative")
    least = least or values.min(initial=1, where=values > 0)
    if not 1 / _FLOAT32_RANGE < least <= most < _FLOAT32_RANGE and most:
        if not 1 / _CLASS_WEIGHT_RANGE <= least <= most <= _CLASS_WEIGHT_RANGE:
            raise ValueError("class_weights must be 0, or from 1e-100 to 1e100; rescale them")
        batch = batch._replace(wide=True)
    swapped = batch.columns is not None and batch.columns[1] == 0
    return batch, values[::-1].copy() if swapped else values
