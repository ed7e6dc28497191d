"""The ranking: distinct scores with the positive and negative weight at each."""

import math
from typing import NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, explain
from poprisk._inputs.decisions import checked_scores
from poprisk._inputs.precision import FLOAT64, has_long_integers
from poprisk._inputs.weights import check_total, is_extreme, moderated
from poprisk._types import Array

# What the kernel keeps, and how it reads the rows; the bindings know these bits.
MASSES, CURVE, ORDER, PRECISION, SOFT, FLOATS = 1, 2, 4, 8, 16, 32


class Ranking(NamedTuple):
    """One step per distinct score, from the highest down.

    The masses are int64 where they count rows, else float64. With the row order, step `i` holds
    the rows `order[starts[i]:starts[i + 1]]`, as flat positions; absent rows are left out.
    """

    scores: Array
    positives: Array
    negatives: Array
    order: Array | None = None
    starts: Array | None = None


def ranking_of(batch: Batch, *, soft: bool = False, ordered: bool = False) -> Ranking:
    """Rank a binary batch. `soft` admits outcomes in [0, 1], and `ordered` keeps the row order."""
    arrays = rank(batch, MASSES | (SOFT if soft else 0) | (ORDER if ordered else 0))[3]
    steps = arrays["thresholds"][1:], arrays["positives"], arrays["negatives"]
    if not ordered:
        return Ranking(*steps)
    return Ranking(*steps, arrays["order"][: arrays["starts"][-1]], arrays["starts"])


def rank(batch: Batch, keep: int) -> _core.Ranked:
    """Run the ranking kernel, and raise for a bad row.

    Kept thresholds have a point before the first step: `inf`, or NaN if that would select rows.
    """
    single = one_column(batch)
    if single.values.dtype.kind in "iu" and single.values.itemsize == 8:
        single = exact_scores(single, bool(keep & (MASSES | CURVE)))
    ranked = _core.rank(single, keep)
    if faults := ranked[0][0]:
        raise explain(batch, faults)
    if batch.weights is not None and is_extreme(total := ranked[0][3] + ranked[0][4]):
        if keep & (MASSES | CURVE):
            check_total(total)
        areas = _core.rank(moderated(single)[0], keep & (PRECISION | SOFT))
        ranked = ranked[0], areas[1], areas[2], ranked[3]
    if (thresholds := ranked[3].get("thresholds")) is not None:
        thresholds[0] = threshold_above(thresholds[1:])
    return ranked


def threshold_above(scores: Array) -> float:
    """The threshold that selects none of these descending scores."""
    return math.nan if len(scores) and scores[0] == math.inf else math.inf


def one_column(batch: Batch) -> Batch:
    """A binary batch with its two columns, if it has them, checked and made one."""
    if batch.complement is None:
        return batch
    return batch._replace(values=checked_scores(batch), complement=None)


def exact_scores(batch: Batch, as_thresholds: bool) -> Batch:
    """Keep 64-bit integers apart that float64 would merge, by taking their ranks."""
    values = batch.values
    if batch.kind == "probs" or not has_long_integers(values):
        return batch
    distinct, ranks = np.unique(values, return_inverse=True)
    if not as_thresholds:
        return batch._replace(values=ranks.reshape(values.shape))
    if not np.diff(distinct.astype(FLOAT64)).all():
        raise ValueError(
            f"{batch.kind} holds integers beyond 2^53 that no float64 threshold can tell apart; "
            "subtract their minimum first"
        )
    return batch
