"""Fitting a calibrator."""

import numpy as np

from poprisk import _core
from poprisk._calibration.problems import binary_problems
from poprisk._calibrators.calibrator import Calibrator
from poprisk._calibrators.columns import class_columns
from poprisk._calibrators.logistic import NoOptimumError
from poprisk._calibrators.maps import METHODS, Parameters, fit_map
from poprisk._calibrators.rows import split_rows
from poprisk._calibrators.stored import maps_per_group
from poprisk._inputs import Batch, class_batch, explain, one_of
from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.groups import as_groups
from poprisk._inputs.options import check_choice
from poprisk._inputs.weights import moderated
from poprisk._types import ArrayLike, Label
from poprisk._undefined import warn_user

MAX_GROUPED_MAPS = 100_000


def fit_calibrator(
    y: ArrayLike,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    method: str = "temperature",
    groups: ArrayLike = None,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Calibrator:
    """Fit the map of least cross entropy from predictions to probabilities. Use held-out rows.

    With `z` the logit of `p`, the methods are:

    - "temperature": `softmax(z / T)`, with `T > 0`.
    - "platt": `sigmoid(slope * z + intercept)`.
    - "beta": `sigmoid(a * log(p) - b * log(1 - p) + intercept)`, with `a, b >= 0`.
    - "isotonic": any curve that never falls. It never gives 0 or 1.

    With three or more classes, the last three fit each class against the rest and scale rows to
    sum to 1. With `groups`, each group is fitted alone. Raises `ValueError` where no finite
    parameters are best.

    >>> calibrator = pr.fit_calibrator([0, 0, 0, 1], logits=[[4, 0]] * 4)
    >>> round(calibrator.temperature, 4)
    3.641
    >>> calibrator.apply(logits=[[4, 0]])
    array([[0.75, 0.25]])
    """
    check_choice(method, "method", METHODS)
    kind, predictions = one_of(probs=probs, logits=logits)
    batch = class_batch(y, kind, predictions, weights, classes, pos_label, ignore_index, axis)
    batch = moderated(batch)[0]
    count = 2 if batch.axis is None else batch.values.shape[batch.axis]
    parts, keys, columns = [batch], None, None
    if groups is not None:
        check_indexes(y=y, **{kind: predictions}, weights=weights, groups=groups)
        codes, names, columns = as_groups(groups, batch.shape)
        if (maps := len(names) * maps_per_group(method, count)) > MAX_GROUPED_MAPS:
            raise ValueError(
                f"groups has {len(names):,} values, which need {maps:,} maps, and the limit is "
                f"{MAX_GROUPED_MAPS:,}; cut a continuous column into bands"
            )
        _total_weight(batch)
        parts = [part for _, part in split_rows(batch, codes, len(names))]
        whole = batch.weights is None and batch.ignore is None
        present = [code for code, part in enumerate(parts) if whole or _total_weight(part)] or [0]
        parts, keys = [parts[code] for code in present], tuple(names[code] for code in present)

    fits = [
        _fit_group(method, part, "" if keys is None else f" in group {keys[code]!r}")
        for code, part in enumerate(parts)
    ]
    if any(misses for group in fits for _, misses in group):
        warn_user(
            f"some predictions are sure and wrong. A {method} calibrator keeps probabilities of 0 "
            "and 1, so the fit leaves them out; method='isotonic' moves them",
            UserWarning,
        )
    return Calibrator(
        method=method,
        classes=count,
        positive_column=1 if batch.columns is None else batch.columns[1],
        group_columns=columns,
        groups=keys,
        maps=tuple(tuple(parameters for parameters, _ in group) for group in fits),
    )


def _total_weight(batch: Batch) -> float:
    """The weight of the rows, which are checked on the way."""
    faults, weight = _core.shortfalls(batch, 1.0)[:2]
    if faults:
        raise explain(batch, faults)
    return weight


def _fit_group(method: str, batch: Batch, where: str) -> list[tuple[Parameters, bool]]:
    problems = [batch] if method == "temperature" else one_against_rest(batch)
    fits = []
    for index, problem in enumerate(problems):
        try:
            fits.append(fit_map(method, problem))
        except NoOptimumError as reason:
            label = batch.classes[index] if batch.classes else index
            which = f" for class {label!r}" if len(problems) > 1 else ""
            raise ValueError(
                f"the {method} fit has no finite optimum{which}{where}: {reason}. Fit on more "
                "held-out rows" + ("" if method == "isotonic" else ", or use method='isotonic'")
            ) from None
    return fits


def one_against_rest(batch: Batch) -> list[Batch]:
    """A binary batch for each class, in which logits stay logits; one, if the batch is binary."""
    if batch.axis is None:
        return [batch]
    problems = binary_problems(batch, "classwise")
    with np.errstate(invalid="ignore"):  # absent rows may hold anything
        columns = class_columns(batch).T
    return [
        problem._replace(values=column.reshape(batch.shape), kind=batch.kind)
        for problem, column in zip(problems, columns, strict=True)
    ]
