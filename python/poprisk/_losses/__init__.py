"""The public face of the loss kernels."""

from poprisk._losses.accuracy import accuracy
from poprisk._losses.cross_entropy import (
    binary_cross_entropy,
    binary_cross_entropy_grad,
    cross_entropy,
    cross_entropy_grad,
)
from poprisk._losses.regression import crps, gaussian_nll, gaussian_nll_grad, squared_error
from poprisk._losses.scores import brier_score, entropy, kl_divergence

__all__ = [
    "accuracy",
    "binary_cross_entropy",
    "binary_cross_entropy_grad",
    "brier_score",
    "cross_entropy",
    "cross_entropy_grad",
    "crps",
    "entropy",
    "gaussian_nll",
    "gaussian_nll_grad",
    "kl_divergence",
    "squared_error",
]
