"""Fast, exact evaluation of predictors."""

from poprisk import _runtime
from poprisk._losses import (
    accuracy,
    binary_cross_entropy,
    binary_cross_entropy_grad,
    brier_score,
    cross_entropy,
    cross_entropy_grad,
    crps,
    entropy,
    gaussian_nll,
    gaussian_nll_grad,
    kl_divergence,
    squared_error,
)
from poprisk._runtime import runtime_info, set_threads
from poprisk._thresholds import Confusion, Sweep, average_precision, confusion, roc_auc, sweep
from poprisk._transforms import log_softmax, logsumexp, sigmoid, softmax
from poprisk._undefined import UndefinedMetricWarning

__version__ = "0.1.0"

__all__ = [
    "Confusion",
    "Sweep",
    "UndefinedMetricWarning",
    "accuracy",
    "average_precision",
    "binary_cross_entropy",
    "binary_cross_entropy_grad",
    "brier_score",
    "confusion",
    "cross_entropy",
    "cross_entropy_grad",
    "crps",
    "entropy",
    "gaussian_nll",
    "gaussian_nll_grad",
    "kl_divergence",
    "log_softmax",
    "logsumexp",
    "roc_auc",
    "runtime_info",
    "set_threads",
    "sigmoid",
    "softmax",
    "squared_error",
    "sweep",
]

_runtime.configure()
