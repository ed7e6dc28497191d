"""The constructors and methods that take no rows, with one odd argument each."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import poprisk as pr
from robustness.calls import CALLS, COSTS
from robustness.contract import examples, outcome
from robustness.oddities import VALUES

ROWS = CALLS["brier_score"].arguments("probs")
SWEEP = pr.sweep(**ROWS)
CLASSES = pr.confusion([0, 1, 2, 2], [0, 1, 1, 2])
TABLE = pr.DiscretePopulation([0.25, 0.25, 0.5, 0.75], [0, 1, 0, 1])
STREAM = pr.Accumulator()
STREAM.update(**ROWS)


def identity(x):
    return x


METHODS = {
    "Costs": (pr.Costs, {}),
    "Costs.from_matrix": (pr.Costs.from_matrix, {"matrix": None}),
    "Costs.from_dict": (pr.Costs.from_dict, {"data": None}),
    "likelihood_ratio_threshold": (COSTS.likelihood_ratio_threshold, {"base_rate": 0.5}),
    "Confusion": (pr.Confusion, {"tp": 1, "fp": 1, "fn": 1, "tn": 1}),
    "Confusion.from_matrix": (pr.Confusion.from_matrix, {"matrix": np.eye(2)}),
    "average": (CLASSES.average, {"rate": "f1"}),
    "risk of classes": (CLASSES.risk, {"costs": None}),
    "auc": (SWEEP.auc, {"max_fpr": 0.5, "standardized": True}),
    "at": (SWEEP.at, {"threshold": 0.5}),
    "best": (SWEEP.best, {"objective": "f1"}),
    "fbeta": (SWEEP.fbeta, {"beta": 1}),
    "risk": (SWEEP.risk, {"costs": None}),
    "with_base_rate": (SWEEP.with_base_rate, {"base_rate": 0.5}),
    "Accumulator": (pr.Accumulator, {"exact": False}),
    "result": (STREAM.result, {}),
    "MixturePopulation": (
        pr.MixturePopulation,
        {"likelihoods": [norm(), norm(1)], "base_rates": 0.5},
    ),
    "RegressionPopulation": (pr.RegressionPopulation, {"x": norm(), "mean": identity, "std": 1}),
    "posterior": (TABLE.posterior, {"x": None}),
    "likelihood_ratio": (TABLE.likelihood_ratio, {"x": [0.5]}),
    "regression_function": (TABLE.regression_function, {"x": None}),
    "bayes_predictor": (TABLE.bayes_predictor, {"loss": "zero_one"}),
    "excess_risk": (TABLE.excess_risk, {"f": identity, "loss": "squared_error"}),
    "population confusion": (TABLE.confusion, {"f": identity, "threshold": 0.5}),
    "population sweep": (TABLE.sweep, {"f": identity}),
    "population reliability": (TABLE.reliability, {"f": identity}),
    "population calibration_error": (TABLE.calibration_error, {"f": identity}),
    "with_base_rates": (TABLE.with_base_rates, {"rates": 0.5}),
    "where": (TABLE.where, {"condition": None}),
    "sample": (TABLE.sample, {"n": 3}),
}


@pytest.mark.parametrize("name", METHODS)
@examples(10)
@given(st.data())
def test_odd_arguments_give_a_value_or_a_clear_error(name, data):
    method, arguments = METHODS[name]
    key = data.draw(st.sampled_from(list(inspect.signature(method).parameters)))
    assert outcome(method, **arguments | {key: data.draw(st.sampled_from(VALUES))}) is not None
