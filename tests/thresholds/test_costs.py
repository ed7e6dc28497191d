"""Costs, decisions and base-rate corrections."""

import itertools
import json
import pickle

import numpy as np
import pytest
from scipy import special, stats

import poprisk as pr


def test_thresholds():
    costs = pr.Costs(fp=2, fn=5, tp=-1, tn=0)
    assert costs.matrix.tolist() == [[0, 2], [5, -1]]
    assert costs.threshold == 0.25
    assert costs.logit_threshold == pytest.approx(special.logit(0.25))
    assert costs.likelihood_ratio_threshold(0.1) == pytest.approx(3)


@pytest.mark.parametrize(("fp", "fn"), list(itertools.product([-1, 0, 3], repeat=2)))
def test_costs_of_any_sign(fp, fn):
    costs, probs = pr.Costs(fp=fp, fn=fn), np.linspace(0, 1, 9)
    expected = np.c_[1 - probs, probs] @ costs.matrix
    for actions in (costs.decide(probs=probs), costs.decide(logits=special.logit(probs))):
        assert expected[range(9), actions].tolist() == expected.min(1).tolist()
    if fp < 0 and fn < 0:
        with pytest.raises(ValueError, match="negate"):
            _ = costs.threshold
    else:
        assert costs.decide(probs=probs).tolist() == (probs >= costs.threshold).tolist()


@pytest.mark.parametrize("given", ["f2", "f4", "f8"])
def test_a_forecast_at_the_threshold_is_selected(given):
    costs, probs = pr.Costs(fp=7, fn=3), np.array([0.7, 0.69], given)
    assert costs.decide(probs=probs).tolist() == [1, 0]
    assert costs.decide(probs=np.c_[1 - probs, probs]).tolist() == [1, 0]
    assert pr.confusion([1, 1], probs=probs, costs=costs).tp == 1
    assert pr.confusion([1, 1], probs=probs, costs=costs, threshold=0.5).tp == 2


def test_abstaining_loses_ties():
    costs = pr.Costs.from_matrix([[0, 1, 0.2], [1, 0, 0.2]])
    assert costs.decide(probs=[0.2, 0.21, 0.79, 0.8]).tolist() == [0, 2, 2, 1]
    assert costs.decide(logits=0.0) == 2


def test_any_matrix(rng):
    costs, logits = pr.Costs.from_matrix(rng.normal(size=(4, 6))), rng.normal(size=(7, 4, 3000))
    probs = special.softmax(logits, 1)
    expected = np.einsum("bkt,ka->bta", probs, costs.matrix).argmin(-1)
    np.testing.assert_array_equal(costs.decide(logits=logits, axis=1), expected)
    np.testing.assert_array_equal(costs.decide(probs=probs, axis=1), expected)


def test_costs_are_plain_values():
    costs = pr.Costs.from_matrix([[0, 1, 0.2], [1, 0, 0.2]])
    assert pr.Costs.from_dict(json.loads(json.dumps(costs.to_dict()))) == costs
    assert pickle.loads(pickle.dumps(costs)) == costs != pr.Costs()
    assert repr(pr.Costs(fn=5)) == "Costs(fp=1, fn=5, tp=0, tn=0)"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pr.Costs(fn=np.inf), "fn is inf"),
        (lambda: pr.Costs.from_matrix([[0, 1], [np.nan, 0]]), "row 1, column 0"),
        (lambda: pr.Costs.from_matrix([0, 1]), "row per true class"),
        (lambda: pr.Costs().decide(probs=[0.5, 1.5]), "1.5 at row 1"),
        (lambda: pr.Costs().decide(logits=np.zeros((2, 3))), "2 true classes"),
        (lambda: pr.Costs.from_matrix(np.eye(3)).threshold, "decide"),
        (lambda: pr.confusion([0, 1], scores=[1, 2], costs=pr.Costs()), r"best\(costs\)"),
        (lambda: pr.confusion([0, 1], [0, 1]).risk([[0, 1], [1, 0]]), "must be a Costs"),
        (lambda: pr.shift_base_rates(probs=[0.5], old=0, new=0.5), "above 0"),
        (lambda: pr.shift_base_rates(probs=[np.nan], old=0.5, new=0.5), "NaN"),
        (lambda: pr.shift_base_rates(probs=np.eye(3), old=0.5, new=0.1), "3 shares"),
        (lambda: pr.shift_base_rates(probs=np.eye(3), old=[1 / 3] * 3, new=[0.5, 0, 0.5]), "row 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize(
    ("old", "new"), [([0.5, 0.5], [0.99, 0.01]), ([0.2, 0.3, 0.5], [0.7, 0.3, 0])]
)
def test_shifted_posteriors_are_those_of_bayes_rule(rng, dtype, old, new):
    likelihoods = stats.norm.pdf(rng.normal(size=(50, 1)), loc=np.arange(len(old)))
    before, after = (likelihoods * r / (likelihoods @ r)[:, None] for r in (old, new))
    expected = pytest.approx(after, rel=1e-5 if dtype is np.float32 else 1e-12)
    shifted = pr.shift_base_rates(probs=before.astype(dtype), old=old, new=new)
    assert shifted.dtype == dtype
    assert shifted == expected
    logits = pr.shift_base_rates(logits=np.log(before).astype(dtype).T, old=old, new=new, axis=0)
    assert expected == special.softmax(logits, 0).T


def test_shifting_one_column():
    shifted = pr.shift_base_rates(probs=[0, 0.5, 0.9, 1], old=0.5, new=0.1)
    assert shifted == pytest.approx([0, 0.1, 0.5, 1], rel=1e-15, abs=0)
    assert pr.shift_base_rates(logits=0.0, old=0.5, new=0.1) == pytest.approx(-np.log(9))


@pytest.mark.parametrize("sign", [1, -1])
def test_logit_threshold_of_odds_beyond_float64(sign):
    costs = pr.Costs(fp=10.0 ** (200 * sign), fn=10.0 ** (-200 * sign))
    assert costs.logit_threshold == pytest.approx(sign * 400 * np.log(10), rel=1e-14)
    assert costs.decide(logits=[-2000, 2000]).tolist() == [0, 1]


def test_tiny_probabilities_survive_tiny_shares():
    given = {"probs": [[1e-300, 1, 0]], "old": [0.25, 0.25, 0.5]}
    shifted = pr.shift_base_rates(**given, new=[1e-90, 1e-90, 1])
    np.testing.assert_allclose(shifted, [[1e-300, 1, 0]], rtol=1e-14)
    assert pr.shift_base_rates(**given, new=[1e-90, 0, 1]).tolist() == [[1, 0, 0]]
