"""Whatever it is given, `poprisk.sklearn` has scikit-learn's value or a clear error."""

import inspect
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import poprisk.sklearn
from robustness.calls import CALLS
from robustness.contract import assert_same, examples, outcome
from robustness.draws import by_row, damaged, one
from robustness.oddities import HOLDERS, VALUES

COUNTED = {"predicted": {}, "class_predicted": {"average": "macro"}}
PROBLEMS = {
    "roc_auc_score": {
        "probs": {},
        "logits": {"max_fpr": 0.5},
        "class_probs": {"multi_class": "ovr"},
    },
    "average_precision_score": {"logits": {}, "class_probs": {}},
    "roc_curve": {"logits": {"drop_intermediate": False}},
    "precision_recall_curve": {"logits": {}},
    "log_loss": {"probs": {}, "two_probs": {}, "class_probs": {}},
    "brier_score_loss": {"probs": {}, "class_probs": {}},
    "confusion_matrix": {"predicted": {}, "class_predicted": {"normalize": "true"}},
    "precision_score": COUNTED,
    "recall_score": COUNTED,
    "f1_score": COUNTED,
}


def parameters(name):
    return list(inspect.signature(getattr(poprisk.sklearn, name)).parameters)


def draw_arguments(data, name):
    problem = one(data, PROBLEMS[name])
    y, predictions, weights = CALLS["accuracy"].arguments(problem, one(data, range(20))).values()
    arguments = dict(zip(parameters(name), (y, predictions), strict=False))
    return arguments | PROBLEMS[name][problem] | one(data, [{}, {"sample_weight": weights}])


def assert_agrees(name, arguments):
    """Where both give a value it is the same. The docs list where only one of them does."""
    result = outcome(getattr(poprisk.sklearn, name), **arguments)
    if isinstance(result, Exception):
        return
    with warnings.catch_warnings(action="ignore"):
        try:
            expected = getattr(metrics, name)(**arguments)
        except Exception:
            return
    assert_same(result, expected)


@pytest.mark.parametrize("name", poprisk.sklearn.__all__)
@examples(10)
@given(st.data())
def test_how_data_is_held_changes_nothing(name, data):
    clean = draw_arguments(data, name)
    held = {key: HOLDERS[one(data, HOLDERS)](clean[key]) for key in by_row(clean)}
    if getattr(held.get("sample_weight"), "ndim", 1) > 1:  # the host refuses a column of these
        held["sample_weight"] = clean["sample_weight"]
    result = outcome(getattr(poprisk.sklearn, name), **clean | held)
    assert_same(result, getattr(metrics, name)(**clean), 1e-5)


@pytest.mark.parametrize("name", poprisk.sklearn.__all__)
@examples(20)
@given(st.data())
def test_damaged_arrays(name, data):
    assert_agrees(name, damaged(data, draw_arguments(data, name)))


@pytest.mark.parametrize("name", poprisk.sklearn.__all__)
@examples(20)
@given(st.data())
def test_odd_arguments(name, data):
    odd = {one(data, parameters(name)): one(data, VALUES)}
    assert_agrees(name, draw_arguments(data, name) | odd)
