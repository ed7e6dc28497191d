"""Slow, plain definitions of the core metrics, in long double.

Classes are on the last axis. Losses are per row, before weights and reduction. They stay
accurate for tiny values, so they also serve where long double is only float64.
"""

import math
from typing import NamedTuple

import numpy as np

PI = 4 * np.arctan(np.longdouble(1))


def wide(x):
    # By way of float64, which every prediction type (bfloat16 too) converts to exactly.
    x = np.asarray(x)
    return x if x.dtype == np.longdouble else x.astype(np.float64).astype(np.longdouble)


def one_hot(y, classes):
    return wide(np.asarray(y)[..., None] == np.arange(classes))


def times(weight, value):
    """A product in which zero times anything is zero."""
    return weight * np.where(weight == 0, 0, value)


def log(p):
    with np.errstate(divide="ignore"):
        return np.log(wide(p))


# Transforms


def _peak_and_rest(x):
    """logsumexp as two terms: the largest value, and what the others add to it."""
    peak = x.max(-1, keepdims=True)
    terms = np.exp(x - peak)
    np.put_along_axis(terms, x.argmax(-1, keepdims=True), 0, -1)
    return peak, np.log1p(terms.sum(-1, keepdims=True))


def log_softmax(x):
    peak, rest = _peak_and_rest(wide(x))
    return (wide(x) - peak) - rest


def softmax(x):
    return np.exp(log_softmax(x))


def logsumexp(x):
    """The value and its size."""
    peak, rest = _peak_and_rest(wide(x))
    return (peak + rest)[..., 0], (np.abs(peak) + rest)[..., 0]


def log_sigmoid(x):
    return -np.logaddexp(0, -wide(x))


def sigmoid(x):
    return np.exp(log_sigmoid(x))


# Classification


def log_probs(*, logits=None, probs=None):
    return log(probs) if logits is None else log_softmax(logits)


def binary_log_probs(*, logits=None, probs=None):
    """Two columns: the log probability of the negative class, then of the positive."""
    if logits is not None:
        return np.stack([log_sigmoid(-wide(logits)), log_sigmoid(logits)], -1)
    with np.errstate(divide="ignore"):
        return np.stack([np.log1p(-wide(probs)), log(probs)], -1)


def binary_target(y):
    return np.stack([1 - wide(y), wide(y)], -1)


def smoothed(target, label_smoothing=0.0, class_weights=1.0):
    """What multiplies each -log p in the cross entropy."""
    share = wide(label_smoothing)
    return wide(class_weights) * ((1 - share) * wide(target) + share / target.shape[-1])


def cross_entropy(target, log_p):
    return times(wide(target), -log_p).sum(-1)


def cross_entropy_grad(target, log_p):
    """The derivative of each row's loss by its logits, and its size for soft targets."""
    target, p = wide(target), np.exp(log_p)
    total = target.sum(-1, keepdims=True)
    return p * (total - target) + target * np.expm1(log_p), p * total + target


def entropy(log_p):
    return cross_entropy(np.exp(log_p), log_p)


def kl_divergence(target, log_p):
    """The value and its size."""
    cross, own = cross_entropy(target, log_p), entropy(log(target))
    return np.maximum(cross - own, 0), cross + own


def squared_residuals(target, log_p):
    """(p - target)**2 for each class."""
    return np.where(target == 1, np.expm1(log_p), np.exp(log_p) - target) ** 2


def top_k_hits(y, scores, k=1):
    order = np.argsort(-wide(scores), axis=-1, kind="stable")
    return (order[..., :k] == np.asarray(y)[..., None]).any(-1).astype(np.float64)


# Regression


def variance(*, var=None, std=None, log_var=None):
    if log_var is not None:
        return np.exp(wide(log_var))
    return wide(var) if std is None else wide(std) ** 2


def gaussian_nll(y, *, mean, **spread):
    """The value and its size."""
    var = variance(**spread)
    rest = np.log(2 * PI) + (wide(y) - wide(mean)) ** 2 / var
    return (rest + np.log(var)) / 2, (rest + np.abs(np.log(var))) / 2


def gaussian_nll_grad(y, *, mean, **spread):
    """For each element: the derivative by the mean, that by the spread, and the latter's size."""
    var, residual = variance(**spread), wide(mean) - wide(y)
    (kind,) = spread
    chain = {"log_var": 0.5, "var": 0.5 / var, "std": 1 / np.sqrt(var)}[kind]
    z2 = residual**2 / var
    return residual / var, chain * (1 - z2), chain * (1 + z2)


def crps(y, *, mean, **spread):
    std = np.sqrt(variance(**spread))
    z = (wide(y) - wide(mean)) / std
    erf = np.vectorize(math.erf)((z / math.sqrt(2)).astype(np.float64))
    return std * (z * erf + np.sqrt(2 / PI) * np.exp(-z * z / 2) - 1 / np.sqrt(PI))


# Weights and reductions


def row_weights(weights, shape):
    """Weights of a prefix of `shape`, repeated over the remaining dimensions."""
    weights = wide(1 if weights is None else weights)
    return np.broadcast_to(weights[(...,) + (None,) * (len(shape) - weights.ndim)], shape)


def reduce(values, reduction="mean", weights=None):
    weights = row_weights(weights, np.shape(values))
    weighted = times(weights, values)
    if reduction == "none":
        return weighted
    return weighted.sum() / (weights.sum() if reduction == "mean" else 1)


# Ranking


class Counts(NamedTuple):
    thresholds: np.ndarray
    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray


def sweep(y, scores, weights=None):
    """Counts at infinity, then at each distinct score from the top."""
    weights = row_weights(weights, np.shape(y))
    kept = weights > 0
    y, weights = np.asarray(y)[kept] == 1, weights[kept]
    distinct, position = np.unique(np.asarray(scores)[kept], return_inverse=True)
    mass = np.zeros((2, len(distinct) + 1), np.longdouble)
    np.add.at(mass, (y.astype(int), len(distinct) - position), weights)
    fp, tp = mass.cumsum(1)
    return Counts(np.r_[np.inf, distinct[::-1]], tp, fp, tp[-1] - tp, fp[-1] - fp)


def counts_at(y, scores, thresholds, weights=None):
    y, scores = np.asarray(y) == 1, np.asarray(scores)
    weights = row_weights(weights, y.shape)
    chosen = scores >= np.asarray(thresholds, scores.dtype)[:, None]
    cells = chosen & y, chosen & ~y, ~chosen & y, ~chosen & ~y
    return Counts(np.asarray(thresholds), *((cell * weights).sum(1) for cell in cells))


def roc_auc(counts):
    return np.trapezoid(counts.tp, counts.fp) / (counts.tp[-1] * counts.fp[-1])


def average_precision(counts):
    precision = counts.tp[1:] / (counts.tp + counts.fp)[1:]
    return (np.diff(counts.tp) * precision).sum() / counts.tp[-1]
