"""What the best constant prediction gets on the same rows."""

import math

import numpy as np

from poprisk._losses import entropy
from poprisk._types import Array
from poprisk._uncertainty.summary import Summary


def cross_entropy(summary: Summary) -> float:
    shares = _class_shares(summary)
    return float(entropy(probs=shares[None] if len(shares) > 2 else shares.min(keepdims=True)))


def perplexity(summary: Summary) -> float:
    return math.exp(cross_entropy(summary))


def brier_score(summary: Summary) -> float:
    shares, totals = _class_shares(summary), summary.totals
    binary = summary.task.problem == "binary"
    scatter = shares.prod() if binary else (shares * (1 - shares)).sum()
    return max(float(scatter) - totals["fractional"] / totals["weight"], 0.0)


def accuracy(summary: Summary, top_k: int = 1) -> float:
    return float(np.sort(_class_shares(summary))[-top_k:].sum())


def base_rate(summary: Summary) -> float:
    return summary.totals["outcome"] / summary.totals["weight"]


def risk(summary: Summary) -> float:
    return float(summary.action_costs.min()) / summary.totals["weight"]


def squared_error(summary: Summary) -> float:
    """The variance of the outcomes; NaN where they are constant, as when means are residuals."""
    return float(summary.tail[1]) / summary.totals["weight"] or math.nan


def rmse(summary: Summary) -> float:
    return math.sqrt(squared_error(summary))


def gaussian_nll(summary: Summary) -> float:
    return (math.log(2 * math.pi * squared_error(summary)) + 1) / 2


def _class_shares(summary: Summary) -> Array:
    if summary.task.problem == "binary":
        rate = min(base_rate(summary), 1.0)
        return np.array([1 - rate, rate])
    support = summary.class_counts[0]
    return np.asarray(support / support.sum())
