"""Arguments that multiply memory are refused before any of it is taken."""

import tracemalloc

import numpy as np
import pytest
from scipy.stats import norm

import poprisk as pr
from poprisk.sklearn import confusion_matrix
from robustness.contract import outcome

HUGE, MANY = 2**40, 30_000
Y, P = np.arange(MANY) % 2, np.linspace(0.01, 0.99, MANY)
WIDE = np.broadcast_to(np.float32(0), (2, 100_000))
REFUSED = {
    "a label": lambda: pr.confusion([0, 1, HUGE], [0, 1, 2]),
    "a predicted label": lambda: pr.confusion([0, 1, 2], [0, 1, HUGE]),
    "a label in a report": lambda: pr.estimate("f1", [0, 1, HUGE], predicted=[0, 1, 2]),
    "a label in a loss": lambda: pr.cross_entropy([0, HUGE], logits=WIDE),
    "continuous labels": lambda: pr.confusion(P * 1e6, P * 1e6),
    "the matrix of many classes": lambda: pr.confusion(np.arange(MANY), np.arange(MANY)).matrix,
    "bins": lambda: pr.calibration_error(Y, probs=P, bins=HUGE),
    "bins of a curve": lambda: pr.reliability(Y, probs=P, method="binned", bins=HUGE),
    "bins of a PIT": lambda: pr.gaussian_calibration(P, mean=0, std=1, bins=HUGE),
    "bins of an estimate": lambda: pr.estimate("calibration_error", Y, probs=P, bins=HUGE),
    "bins by class": lambda: pr.calibration_error([0, 1], logits=WIDE, kind="classwise", bins=999),
    "bins by group": lambda: pr.group_calibration(Y, probs=P, groups=P, bins=10_000),
    "outputs": lambda: pr.gaussian_calibration(WIDE, mean=WIDE, std=1),
    "groups": lambda: pr.evaluate(Y, probs=P, groups=P),
    "groups of a stream": lambda: pr.Accumulator().update(Y, probs=P, groups=P),
    "groups of a calibrator": lambda: pr.fit_calibrator(
        Y, logits=np.zeros((MANY, 4)), method="isotonic", groups=P
    ),
    "labels in scikit-learn's matrix": lambda: confusion_matrix(np.arange(MANY), np.arange(MANY)),
    "columns of a fit": lambda: pr.fit_linear([0, 1], x=WIDE, likelihood="gaussian"),
    "classes of a mixture": lambda: pr.MixturePopulation([norm()] * 101, np.ones(101) / 101),
    "a sample of a mixture": lambda: pr.MixturePopulation([norm(0), norm(1)], 0.5).sample(HUGE),
    "bins of a population": lambda: pr.DiscretePopulation(P, Y).reliability(np.sqrt, bins=HUGE),
    "resamples": lambda: pr.estimate("roc_auc", Y, P, method="bootstrap", resamples=HUGE),
    "resamples of a band": lambda: pr.reliability(Y, probs=P, resamples=HUGE),
    "resamples of a comparison": lambda: pr.compare("roc_auc", Y, {"a": P, "b": P}, resamples=HUGE),
    "tolerance": lambda: pr.Accumulator(exact=False, auc_tolerance=1e-300),
    "points": lambda: pr.MixturePopulation([norm(0), norm(1)], 0.5, points=HUGE),
    "a sample": lambda: pr.DiscretePopulation([0, 1], [0, 1]).sample(HUGE),
    "continuous classes": lambda: pr.DiscretePopulation(P, P, target="classes"),
    "classes of a fit": lambda: pr.fit_linear(np.arange(MANY), x=P, likelihood="categorical"),
    "a class per row": lambda: pr.fit_linear(P[:999], x=P[:999], likelihood="categorical"),
    "threads": lambda: pr.set_threads(HUGE),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_at_once(name):
    tracemalloc.start()
    try:
        error = outcome(REFUSED[name])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert isinstance(error, (ValueError, TypeError))
    assert peak < 2**26
