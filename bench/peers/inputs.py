"""Repeatable inputs, as users hold them: int64 labels, and float32 unless asked otherwise."""

import numpy as np

from .case import Array

POSITIVE_RATE = 0.3


def normal(*shape: int, dtype: str = "float32", seed: int = 0) -> Array:
    rng = np.random.default_rng(seed)
    if dtype == "float64":
        return rng.standard_normal(shape)
    values = rng.standard_normal(shape, np.float32)
    if dtype == "bfloat16":
        import ml_dtypes

        return values.astype(ml_dtypes.bfloat16)
    return values.astype(dtype, copy=False)


def class_labels(*shape: int, classes: int) -> Array:
    return np.random.default_rng(1).integers(classes, size=shape, dtype=np.int64)


def class_logits(rows: int, classes: int, dtype: str = "float32") -> tuple[Array, Array]:
    return class_labels(rows, classes=classes), normal(rows, classes, dtype=dtype)


def distributions(rows: int, classes: int, seed: int = 2) -> Array:
    masses = np.exp(normal(rows, classes, seed=seed))
    masses /= masses.sum(axis=1, keepdims=True)
    return masses


def binary_logits(rows: int, dtype: str = "float32") -> tuple[Array, Array]:
    """Labels, and the calibrated logits of a model with an AUC of about 0.76."""
    y = (np.random.default_rng(3).random(rows) < POSITIVE_RATE).astype(np.int64)
    prior_logit = np.log(POSITIVE_RATE / (1 - POSITIVE_RATE))
    return y, (normal(rows, dtype="float64") + y - 0.5 + prior_logit).astype(dtype)


def binary_probs(rows: int, dtype: str = "float32") -> tuple[Array, Array]:
    y, logits = binary_logits(rows, "float64")
    return y, (1 / (1 + np.exp(-logits))).astype(dtype)


def gaussian_forecasts(rows: int) -> tuple[Array, Array, Array]:
    """Outcomes, means and variances."""
    mean, std = normal(rows, seed=4), np.exp(normal(rows, seed=5) / 4)
    return mean + std * normal(rows, seed=6), mean, std**2


def sample_weights(rows: int, dtype: str = "float32") -> Array:
    return np.random.default_rng(7).uniform(0.5, 1.5, rows).astype(dtype)
