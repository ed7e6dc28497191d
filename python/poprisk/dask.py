"""`evaluate` and `roc_auc` for Dask arrays and dataframe columns.

Both compute at once, on whichever scheduler is active. Each task uses one thread.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from dask.delayed import Delayed, delayed

from poprisk._inputs import one_of
from poprisk._runtime import single_threaded
from poprisk._streaming import Accumulator, ranges
from poprisk._streaming.label_pairs import joined
from poprisk._streaming.partitions import partitions_of
from poprisk._thresholds.areas import checked_auc
from poprisk._types import ArrayLike, Label

if TYPE_CHECKING:
    from poprisk._reports import Report
    from poprisk._thresholds import Costs

__all__ = ["evaluate", "roc_auc"]

_FAN_IN = 8
# Exchanging k rankings between k ranges takes k^2 tasks, which this holds to so many a partition.
_EXCHANGES_PER_PARTITION = 16


def evaluate(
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
    threshold: float | None = None,
    costs: Costs | None = None,
    exact: bool = True,
    auc_tolerance: float = 1e-4,
    level: float = 0.95,
) -> Report:
    """The report of an `Accumulator` per partition, merged in a tree.

    With `exact=True` every distinct score ends up in the calling process; `exact=False` bounds the
    memory. A cluster must lie within one partition.

    >>> import dask.array as da, poprisk.dask
    >>> y, p = da.from_array([0, 0, 1, 1], 2), da.from_array([0.1, 0.4, 0.35, 0.8], 2)
    >>> poprisk.dask.evaluate(y, probs=p)["roc_auc"].value
    0.75
    """
    empty = Accumulator(exact=exact, threshold=threshold, costs=costs, auc_tolerance=auc_tolerance)
    predictions = {"scores": scores, "probs": probs, "logits": logits, "mean": mean}
    spreads = {"var": var, "std": std, "log_var": log_var}
    by_row = {"weights": weights, "groups": groups, "clusters": clusters}
    options = {"classes": classes, "pos_label": pos_label, "ignore_index": ignore_index}
    parts = _per_partition(
        partial(_accumulate, empty, axis=axis, **options),
        partitions_of({"y": y, **predictions, **spreads, **by_row}, axis),
    )
    while len(parts) > 1:
        parts = _in_batches(Accumulator.merge, parts, _FAN_IN)
    total: Accumulator = parts[0].compute()
    return total.result(level=level)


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
    """The exact AUC of binary predictions. No task holds more than one range of the scores.

    >>> import dask.array as da, poprisk.dask
    >>> poprisk.dask.roc_auc(da.from_array([0, 1, 0, 1], 2), da.from_array([1, 2, 3, 4], 2))
    0.75
    """
    kind, predictions = one_of(scores=scores, probs=probs, logits=logits)
    options = {"classes": classes, "pos_label": pos_label, "ignore_index": ignore_index}
    ranked = _per_partition(
        partial(ranges.run_of, kind, axis=axis, **options),
        partitions_of({"y": y, kind: predictions, "weights": weights}, axis),
    )
    runs, labels = [each[0] for each in ranked], _task(joined)(*(each[1] for each in ranked))
    most = math.isqrt(_EXCHANGES_PER_PARTITION * len(runs))
    if len(runs) > most:
        runs = _in_batches(ranges.pooled, runs, math.ceil(len(runs) / most))
    count = len(runs)
    cuts = _task(ranges.cuts_between)([_task(ranges.sample_of)(run, count) for run in runs], count)
    shares = [_task(ranges.split)(run, cuts) for run in runs]
    areas = [_task(ranges.area_within)(*(share[i] for share in shares)) for i in range(count)]
    auc, found = delayed([_task(ranges.total_auc)(areas), labels]).compute()
    if not found:
        raise ValueError(f"every partition of {kind} is empty, so there are no rows to evaluate")
    return checked_auc(auc)


def _task(function: Callable[..., Any]) -> Any:
    return delayed(partial(_on_one_thread, function), pure=False)


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with single_threaded():
        return function(*arguments)


def _in_batches(combine: Callable[..., Any], parts: list[Any], size: int) -> list[Any]:
    task = _task(combine)
    return [task(*parts[start : start + size]) for start in range(0, len(parts), size)]


def _per_partition(function: Callable[..., Any], partitions: list[Delayed]) -> list[Any]:
    task = _task(partial(_naming_the_partition, function))
    return [task(number, partition) for number, partition in enumerate(partitions)]


def _naming_the_partition(function: Callable[..., Any], number: int, arguments: Any) -> Any:
    try:
        return function(**arguments)
    except ValueError as error:
        raise ValueError(f"in partition {number}, {error}") from None


def _accumulate(empty: Accumulator, **arguments: Any) -> Accumulator:
    accumulator = empty.merge()
    accumulator.update(**arguments)
    return accumulator
