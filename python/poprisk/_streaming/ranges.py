"""The exact AUC in parts: each range of scores needs only its own share of every ranking."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._ranking import ranking_of
from poprisk._streaming.label_pairs import LabelPair, labels_in
from poprisk._streaming.runs import EMPTY, Run, check_mergeable, merged, narrowed
from poprisk._thresholds.areas import binary_batch, is_multilabel
from poprisk._types import Array, ArrayLike

_SAMPLES_PER_RANGE = 8


def run_of(
    kind: str, y: ArrayLike, weights: ArrayLike = None, **arguments: Any
) -> tuple[Run, LabelPair]:
    """The ranking and the labels of one partition, which may be empty."""
    predictions = arguments.pop(kind)
    if not len(predictions) and not len(y):
        return EMPTY, ()
    batch = binary_batch(y, kind, predictions, weights, **arguments)
    if is_multilabel(batch, predictions, arguments["axis"]):
        raise ValueError(
            f"y has a label for each of {batch.shape[arguments['axis']]} columns; "
            "pass one column at a time, or flatten both arrays to pool them"
        )
    check_mergeable(batch.values, kind)
    ranking = ranking_of(batch)
    run = narrowed(Run(ranking.scores, (ranking.positives, ranking.negatives)))
    return run, labels_in(batch, arguments["pos_label"], hard=True)


def pooled(*runs: Run) -> Run:
    return narrowed(merged(runs))


def sample_of(run: Run, ranges: int) -> tuple[Array, Array]:
    """Evenly spaced scores, and how many steps each stands for."""
    stride = max(run.size // (_SAMPLES_PER_RANGE * ranges), 1)
    scores = run.scores[stride // 2 :: stride].astype(np.float64)
    return scores, np.full(len(scores), stride)


def cuts_between(samples: Sequence[tuple[Array, Array]], ranges: int) -> Array:
    """Descending scores that share the steps out evenly. A tie of any size is one step of a run."""
    scores, steps = map(np.concatenate, zip(*samples, strict=True))
    if not len(scores):
        return np.zeros(ranges - 1)
    shares = np.arange(ranges - 1, 0, -1) / ranges
    return np.asarray(np.quantile(scores, shares, weights=steps, method="inverted_cdf"))


def split(run: Run, cuts: Array) -> tuple[Run, ...]:
    """One run per range, from the highest down. A cut belongs to the range above it."""
    ends = run.size - np.searchsorted(run.scores[::-1], cuts)
    return tuple(
        Run(run.scores[begin:end].copy(), tuple(mass[begin:end].copy() for mass in run.masses))
        for begin, end in pairwise([0, *ends, run.size])
    )


def area_within(*runs: Run) -> tuple[float, float, float]:
    """The positive and negative weight in one range, and the AUC of its own rows."""
    run = merged(runs)
    if not run.size:
        return 0.0, 0.0, math.nan
    totals, auc, _, _ = _core.curve(run.masses[0], run.masses[1], 0)
    return totals[3], totals[4], auc


def total_auc(parts: Sequence[tuple[float, float, float]]) -> float:
    """A negative is outranked by the positives of higher ranges, and by a share of its own."""
    positives, negatives, within = np.array(parts).T
    if not (positives.any() and negatives.any()):
        return math.nan
    positives, negatives = positives / positives.sum(), negatives / negatives.sum()
    above = np.concatenate([[0], np.cumsum(positives)[:-1]])
    return min(float(negatives @ (above + positives * np.nan_to_num(within))), 1.0)
