"""The calibration line."""

import math

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

import poprisk as pr
from poprisk._calibrators.line import line_of
from poprisk._inputs import class_batch
from poprisk._ranking import ranking_of


def values(line):
    return list(line.to_dict().values())


@pytest.fixture
def rows(rng):
    logits = (rng.normal(size=1000) * 2).round(1)
    return rng.random(1000) < expit(0.6 * logits - 0.5), logits


@pytest.mark.parametrize("design", ["plain", "weights", "clusters"])
def test_against_the_textbook_formulas(rng, rows, design):
    y, logits = rows
    weights = np.ones(1000) if design == "plain" else rng.random(1000)
    clusters = np.arange(1000) // (5 if design == "clusters" else 1)
    x = np.c_[logits, np.ones(1000)]
    model = LogisticRegression(alpha=0, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    fitted = model.fit(x, y, weights).predict_proba(x)[:, 1]
    bread = np.linalg.inv(x.T * (weights * fitted * (1 - fitted)) @ x)
    probs = expit(logits)
    ratio = weights @ y / (weights @ probs)
    terms = np.c_[x * (y - fitted)[:, None] @ bread, (y - ratio * probs) / (weights @ probs)]
    variances = np.array([(np.bincount(clusters, weights * t) ** 2).sum() for t in terms.T])
    if design == "plain":
        variances[:2] = bread.diagonal()
    if design == "clusters":
        variances *= 200 / 199
    line = pr.calibration_line(
        y,
        probs=probs,
        weights=None if design == "plain" else weights * 1000,
        clusters=clusters if design == "clusters" else None,
    )
    assert_allclose(values(line), [*model.coef_[0], ratio, *variances**0.5, 0], rtol=1e-6)


def test_a_ranking_gives_the_same_line(rows):
    y, logits = rows
    ranking = ranking_of(class_batch(y, "probs", expit(logits)))
    expected = values(pr.calibration_line(y, logits=logits))
    assert_allclose(values(line_of(ranking, "probs")), expected, rtol=1e-6)


def test_rare_events_forecast_three_times_too_high(rng):
    rates = expit(rng.normal(-7.4, 1, 500_000))
    y = rng.random(len(rates)) < rates
    line = pr.calibration_line(y, probs=3 * rates)
    assert pr.calibration_error(y, probs=3 * rates) < 0.003
    assert line.observed_over_expected == pytest.approx(1 / 3, abs=0.05)
    assert line.intercept == pytest.approx(-math.log(3), abs=3 * line.intercept_stderr)


def test_sure_predictions_count_only_in_the_ratio(rows):
    y, logits = rows
    probs = np.r_[expit(logits), 0, 1]
    with pytest.warns(UserWarning, match="sure and wrong"):
        line = pr.calibration_line(np.r_[y, 1, 1], probs=probs)
    assert line.slope == pytest.approx(pr.calibration_line(y, logits=logits).slope)
    assert line.observed_over_expected == pytest.approx((y.sum() + 2) / probs.sum())
    assert line.left_out == 2 / 1002


@pytest.mark.parametrize(
    ("y", "probs", "ratio"),
    [
        ([0, 1], [0.2, 0.8], 1),
        ([0, 1], [0.25] * 2, 2),
        ([0, 0], [0.2, 0.8], 0),
        ([0, 1], [0, 1], 1),
    ],
)
def test_undefined_slope(y, probs, ratio):
    with pytest.warns(pr.UndefinedMetricWarning, match="slope"):
        line = pr.calibration_line(y, probs=probs, weights=[1, 1])
    assert math.isnan(line.slope)
    assert line.observed_over_expected == pytest.approx(ratio)


def test_multiclass(rng):
    logits = rng.normal(size=(500, 3)) * 2
    y, probs = (logits + rng.gumbel(size=logits.shape)).argmax(1), softmax(logits, 1)
    top = pr.calibration_line(y == probs.argmax(1), probs=probs.max(1))
    assert_allclose(values(pr.calibration_line(y, logits=logits)), values(top), rtol=1e-6)
    each = pr.calibration_line(y, logits=logits, kind="classwise")
    assert_allclose(
        each.slope, [pr.calibration_line(y == k, probs=probs[:, k]).slope for k in range(3)]
    )
    x, drawn = each.plot(Figure().subplots()).lines[3].get_data()
    assert_allclose(drawn, expit(each.intercept[2] + each.slope[2] * np.log(x / (1 - x))))
