from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture
def data(rng):
    """Calibrated binary forecasts with ties, a noisier rival, weights and clusters."""
    logits = np.round(1.5 * rng.normal(size=600) - 0.7, 1)
    probs = 1 / (1 + np.exp(-logits))
    return SimpleNamespace(
        y=rng.random(600) < probs,
        logits=logits,
        probs=probs,
        rival=logits + rng.normal(size=600),
        weights=rng.lognormal(0, 0.5, 600),
        clusters=np.arange(600) // 5,
    )
