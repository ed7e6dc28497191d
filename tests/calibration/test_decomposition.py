"""`decompose` against scikit-learn's isotonic regression."""

import math

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.isotonic import IsotonicRegression

import poprisk as pr
from poprisk._calibration.isotonic import isotonic_fit


def row_losses(loss, y, p):
    if loss == "brier_score":
        return y * (1 - p) ** 2 + (1 - y) * p**2
    if loss == "cross_entropy":
        return -special.xlogy(y, p) - special.xlog1py(1 - y, -p)
    (tn, fp), (fn, tp) = loss.matrix
    acting = (1 + np.sign(p - loss.threshold)) / 2
    return acting * (y * tp + (1 - y) * fp) + (1 - acting) * (y * fn + (1 - y) * tn)


@pytest.mark.parametrize(
    "loss", ["brier_score", "cross_entropy", pr.Costs(fp=1, fn=3), pr.Costs(fp=2, fn=1, tp=-4)]
)
@pytest.mark.parametrize("decimals", [2, 12])
@pytest.mark.parametrize("weighted", [False, True])
def test_terms(binary, loss, decimals, weighted):
    y, probs, weights = binary
    probs, weights = probs.round(decimals).clip(0.01, 0.99), weights if weighted else None
    fitted = IsotonicRegression().fit_transform(probs, y, sample_weight=weights)
    score, best, base = (
        np.average(row_losses(loss, y, p), weights=weights)
        for p in (probs, fitted, np.average(y, weights=weights))
    )
    expected = pytest.approx([score, score - best, base - best, base], rel=1e-11)
    for given in ({"probs": probs}, {"logits": np.log(probs / (1 - probs))}):
        result = pr.decompose(y, loss=loss, weights=weights, **given)
        assert list(result.to_dict().values()) == expected


@pytest.mark.parametrize("steps", [1, 2, 511, 513, 150_000])
@pytest.mark.parametrize("trend", [-1, 0, 1, 1000])
def test_isotonic_fit(steps, trend, rng, isa):
    rates = special.expit(rng.standard_normal(steps) / 2 + np.linspace(trend, -trend, steps) / 100)
    weights = rng.exponential(size=steps)
    fit = isotonic_fit(rates * weights, (1 - rates) * weights)
    expected = optimize.isotonic_regression(rates, weights=weights, increasing=False).x
    np.testing.assert_allclose(np.repeat(fit.rates, np.diff(fit.starts)), expected, rtol=1e-11)
    assert (np.diff(fit.rates) < 0).all()


def test_a_forecast_at_the_threshold_is_charged_both_actions(dtype):
    result = pr.decompose([1, 0], probs=np.array([0.2, 0.2], dtype), loss=pr.Costs(fp=1, fn=4))
    assert (result.score, result.miscalibration, result.uncertainty) == (1.25, 0.75, 0.5)


def test_an_infinite_score_says_why():
    result = pr.decompose([1, 0, 1], probs=[0, 0.5, 1], loss="cross_entropy")
    assert result.score == result.miscalibration == math.inf
    assert math.isfinite(result.discrimination)
    assert "probability 0" in repr(result)
    assert pr.decompose([0, 1], probs=[0, 1], loss="cross_entropy").note is None


def test_saturated_logits_keep_their_order_and_their_loss(dtype):
    logits = np.array([40, 60, 50, 70], dtype)
    result = pr.decompose([0, 1, 0, 1], logits=logits, loss="cross_entropy")
    assert result.score == pytest.approx(22.5)
    assert result.discrimination == pytest.approx(math.log(2))
    wrong = pr.decompose([1], logits=np.array([[200, 0, 0]], dtype), loss="cross_entropy")
    assert wrong.score == pytest.approx(200 - math.log(2))


def test_one_class_has_no_uncertainty():
    result = pr.decompose([1, 1], probs=[0.75, 0.75])
    assert list(result.to_dict().values()) == [1 / 16, 1 / 16, 0, 0]


def test_fractional_outcomes_count_as_part_of_each_class():
    split = pr.decompose([1, 0, 1, 0], probs=[0.4, 0.4, 0.7, 0.2], weights=[0.5, 0.5, 1, 1])
    whole = pr.decompose([0.5, 1, 0], probs=[0.4, 0.7, 0.2], loss="brier_score")
    assert whole.miscalibration == pytest.approx(split.miscalibration)
    assert whole.discrimination == pytest.approx(split.discrimination)


def test_the_brier_score_of_fractional_outcomes_is_that_of_brier_score(binary):
    y, probs, weights = binary
    y = np.where(np.arange(len(y)) % 4, y, 0.5)
    result = pr.decompose(y, probs=probs, weights=weights)
    assert result.score == pytest.approx(np.average((y - probs) ** 2, weights=weights))
    assert result.uncertainty == pytest.approx(np.cov(y, aweights=weights, ddof=0))


def test_multiclass(multiclass):
    y, logits, weights = multiclass
    probs = special.softmax(logits, 1)
    top = pr.decompose(probs.argmax(1) == y, probs=probs.max(1), weights=weights)
    assert pr.decompose(y, logits=logits, weights=weights).to_dict() == pytest.approx(top.to_dict())
    score = np.average(((probs - np.eye(probs.shape[1])[y]) ** 2).sum(1), weights=weights)
    classwise = pr.decompose(y, logits=logits, weights=weights, kind="classwise")
    assert classwise.score == pytest.approx(score, rel=1e-12)
