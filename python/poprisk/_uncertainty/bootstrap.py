"""The Poisson bootstrap: a resample counts each unit a Poisson(1) number of times.

The counts depend on the seed, the resample and the unit alone. So models on the same rows are
paired, and the number of threads changes nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs.options import whole_number
from poprisk._progress import progress
from poprisk._types import Array
from poprisk._uncertainty.rows import Rows

MAX_RESAMPLES = 1_000_000
# Python sees Ctrl-C between native calls. This much work keeps a thread for under 0.1 s.
_COUNTS_PER_CALL = 2**25


class Plan(NamedTuple):
    resamples: int
    seed: int


def plan_of(resamples: int, seed: int) -> Plan:
    return Plan(
        whole_number(resamples, "resamples", 2, MAX_RESAMPLES),
        whole_number(seed, "seed", 0, 2**64 - 1),
    )


def resampled_sums(rows: Rows, columns: tuple[str, ...], plan: Plan) -> Array:
    """Each column's weighted sum in each resample."""
    table = np.array([rows.by_unit(rows.arrays[name]) for name in columns])
    return _in_blocks(plan, table.size, lambda blocks: _core.resampled_sums(blocks, table))


def sorted_masses(rows: Rows) -> tuple[Array, Array, Array]:
    """By descending score: each row's unit, its positive weight and its negative weight."""
    order = rows.ranking.order
    assert order is not None
    units = order.astype(np.int32) if rows.clusters is None else rows.clusters[order]
    weights = 1.0 if rows.weights is None else rows.weights[order]
    positives = rows.arrays["outcomes"][order] * weights
    return units, positives, weights - positives


def resampled_area(rows: Rows, plan: Plan, precision: bool, max_fpr: float = 1.0) -> Array:
    """The area under the ROC curve, or the average precision, in each resample."""
    starts, masses = rows.ranking.starts, sorted_masses(rows)
    assert starts is not None
    ends = np.zeros(rows.count, bool)
    ends[starts[1:] - 1] = True
    areas = _in_blocks(
        plan,
        rows.count,
        lambda blocks: _core.resampled_area(blocks, *masses, ends, precision, max_fpr),
    )
    return np.asarray(areas[0])


def resampled_statistic(units: int, plan: Plan, statistic: Callable[[Array], float]) -> Array:
    """Any function of the units' counts, in each resample."""
    values, size = np.full(plan.resamples, np.nan), _core.RESAMPLE_BLOCK
    with progress(plan.resamples, "resamples") as advance:
        for first in range(0, plan.resamples, size):
            block = _core.resampled_counts((plan.seed, first // size, 1), units).reshape(size, -1)
            for resample, counts in zip(range(first, plan.resamples), block, strict=False):
                if counts.any():
                    values[resample] = statistic(counts)
                advance(1)
    return values


def _in_blocks(plan: Plan, work: int, kernel: Callable[[tuple[int, int, int]], Array]) -> Array:
    size = _core.RESAMPLE_BLOCK
    blocks = -(-plan.resamples // size)
    step = _core.thread_count() * max(_COUNTS_PER_CALL // (size * work), 1)
    parts = []
    with progress(blocks * size, "resamples") as advance:
        for first in range(0, blocks, step):
            count = min(step, blocks - first)
            parts.append(kernel((plan.seed, first, count)).reshape(-1, count * size))
            advance(count * size)
    return np.concatenate(parts, axis=1)[:, : plan.resamples]
