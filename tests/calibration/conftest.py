"""Forecasts to judge."""

import numpy as np
import pytest
from scipy.special import softmax


@pytest.fixture
def binary(rng):
    """Labels, overconfident probabilities and weights."""
    probs = rng.beta(0.8, 1.2, 3001)
    y = (rng.random(len(probs)) < 0.15 + 0.7 * probs).astype(np.int64)
    return y, probs, rng.exponential(size=len(probs))


@pytest.fixture(params=[5, 131], ids=["few classes", "many classes"])
def multiclass(request, rng):
    """Labels, overconfident logits and weights."""
    logits = 3 * rng.standard_normal((700, request.param))
    y = (softmax(logits / 1.5, 1).cumsum(1) < rng.random((700, 1))).sum(1)
    return y, logits, rng.exponential(size=700)
