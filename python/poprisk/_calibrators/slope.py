"""The calibration line of rows."""

import math

import numpy as np

from poprisk._calibration.problems import KINDS, top_label_batch
from poprisk._calibrators.fit import one_against_rest
from poprisk._calibrators.line import CalibrationLine, line_influence, line_of_masses
from poprisk._calibrators.maps import has_sure_misses
from poprisk._calibrators.rows import masses_of
from poprisk._inputs import Batch, class_batch, one_of
from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.groups import as_clusters, group_sums
from poprisk._inputs.options import check_choice
from poprisk._inputs.weights import moderated
from poprisk._results import frozen
from poprisk._types import ArrayLike, Label
from poprisk._undefined import undefined, warn_user


def calibration_line(
    y: ArrayLike,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    kind: str = "top_label",
    weights: ArrayLike = None,
    clusters: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> CalibrationLine:
    """Fit `P(y = 1) = sigmoid(intercept + slope * logit)`, and divide `sum(y)` by `sum(p)`.

    Calibrated predictions have slope 1, intercept 0 and ratio 1. A slope below 1 means
    overconfidence. Unlike a binned error, these keep their size however rare positives are.
    Predictions of exactly 0 or 1 count only in the ratio.

    >>> line = pr.calibration_line([1, 0, 0, 0, 1, 1, 1, 0], probs=[0.1] * 4 + [0.9] * 4)
    >>> round(line.slope, 6), round(line.observed_over_expected, 6)
    (0.5, 1.0)
    """
    check_choice(kind, "kind", KINDS)
    name, predictions = one_of(probs=probs, logits=logits)
    batch = class_batch(y, name, predictions, weights, classes, pos_label, ignore_index, axis)
    batch = moderated(batch)[0]
    check_indexes(y=y, **{name: predictions}, weights=weights, clusters=clusters)
    if batch.axis is None or kind == "top_label":
        return _line(top_label_batch(batch, as_logits=name == "logits"), clusters)
    lines = [_line(problem, clusters).to_dict() for problem in one_against_rest(batch)]
    return CalibrationLine(
        **{field: frozen(np.array([line[field] for line in lines])) for field in lines[0]}
    )


def _line(batch: Batch, clusters: ArrayLike) -> CalibrationLine:
    masses = masses_of(batch)
    line = line_of_masses(masses)
    if line.left_out and has_sure_misses(masses):
        warn_user(
            "some predictions are sure and wrong; the slope and intercept leave out all of "
            f"exactly 0 or 1, which are {line.left_out:.2%} of the weight",
            UserWarning,
        )
    if (batch.weights is None and clusters is None) or math.isnan(line.left_out):
        return line

    weights = masses.positives + masses.negatives
    y = np.divide(masses.positives, weights, out=np.zeros_like(weights), where=weights > 0)
    shares = weights / weights.sum()
    influence = line_influence(line, y, masses.logits, weights)
    if clusters is None:
        terms, correction = influence * shares, 1.0
    else:
        codes, count = as_clusters(clusters, batch.shape, weights.reshape(batch.shape))
        sums = group_sums(codes, count, *influence, weights=shares).T
        terms, count = sums[1:], int(np.count_nonzero(sums[0]))
        correction = (
            count / (count - 1)
            if count > 1
            else undefined("a standard error", "there is one cluster")
        )
    errors = np.sqrt(np.einsum("ij,ij->i", terms, terms) * correction).tolist()
    names = ("slope_stderr", "intercept_stderr", "observed_over_expected_stderr")
    return CalibrationLine(**line.to_dict() | dict(zip(names, errors, strict=True)))
