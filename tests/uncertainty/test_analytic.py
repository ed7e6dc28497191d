"""Formulas against SciPy, pROC's published values, and derivatives of the public functions."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import poprisk as pr
from support.published import assert_published, load

approx = pytest.approx


def test_delong_reproduces_proc():
    asah = load("asah.csv")
    scores = {name: asah[name] for name in ("wfns", "s100b")}
    for name, values in scores.items():
        auc = pr.estimate("roc_auc", asah["outcome"], values, pos_label="Poor")
        assert_published(auc.value, "asah.csv", f"{name}.auc")
        assert_published(auc.stderr**2, "asah.csv", f"{name}.delong_var")
    result = pr.compare("roc_auc", asah["outcome"], scores, pos_label="Poor")
    gap = result.difference("wfns", "s100b")
    found = {
        "delong_cov": result.covariance("wfns", "s100b"),
        "paired_z": gap.value / gap.stderr,
        "paired_p": gap.pvalue,
        "diff_ci95_low": gap.low,
        "diff_ci95_high": gap.high,
    }
    for quantity, value in found.items():
        assert_published(value, "asah.csv", f"wfns_vs_s100b.{quantity}")


def test_an_auc_interval_near_one_stays_inside():
    auc = pr.estimate("roc_auc", [1, 1, 1, 0, 0, 0], [2, 4, 5, 1, 2, 3])
    assert (auc.value, auc.stderr**2) == approx((5 / 6, 1 / 27))
    reach = stats.norm.ppf(0.975) * math.sqrt(1 / 27) / (5 / 36)
    assert auc.high == approx(1 / (1 + math.exp(-math.log(5) - reach)))
    assert "only 3" in auc.note


def test_delong_equals_its_pairwise_definition(data):
    wins = np.sign(data.logits[data.y, None] - data.logits[~data.y]) / 2 + 0.5
    variance = stats.sem(wins.mean(0)) ** 2 + stats.sem(wins.mean(1)) ** 2
    for clusters in (None, np.arange(600)):
        found = pr.estimate("roc_auc", data.y, data.logits, clusters=clusters)
        assert found.stderr**2 == approx(variance, rel=1e-10)


@pytest.mark.parametrize("hits", [0, 1, 7, 20])
def test_proportions_get_wilsons_interval(hits):
    found = pr.estimate("recall", [1] * 20, predicted=np.arange(20) < hits, level=0.9)
    expected = stats.binomtest(hits, 20).proportion_ci(0.9, "wilson")
    assert (found.low, found.high) == approx(tuple(expected), abs=1e-12)


def test_a_loss_gets_students_interval(data, isa):
    losses = (data.probs - data.y) ** 2
    found = pr.estimate("brier_score", data.y, probs=data.probs)
    assert (found.low, found.high) == approx(stats.ttest_1samp(losses, 0).confidence_interval())
    found = pr.estimate("brier_score", data.y, probs=data.probs, clusters=data.clusters)
    means = losses.reshape(-1, 5).mean(1)
    assert (found.low, found.high) == approx(stats.ttest_1samp(means, 0).confidence_interval())


COSTS = pr.Costs(fp=1, fn=3)
PUBLIC = {
    "roc_auc": pr.roc_auc,
    "average_precision": pr.average_precision,
    "cross_entropy": pr.cross_entropy,
    "perplexity": lambda y, **k: math.exp(pr.cross_entropy(y, **k)),
    "f1": lambda y, **k: pr.confusion(y, **k).f1,
    "mcc": lambda y, **k: pr.confusion(y, **k).mcc,
    "npv": lambda y, **k: pr.confusion(y, **k).npv,
    "net_benefit": lambda y, **k: pr.confusion(y, **k).net_benefit,
    "risk": lambda y, **k: pr.confusion(y, **k, threshold=0.25).risk(COSTS),
    "calibration_slope": lambda y, **k: pr.calibration_line(y, **k).slope,
    "calibration_intercept": lambda y, **k: pr.calibration_line(y, **k).intercept,
    "observed_over_expected": lambda y, **k: pr.calibration_line(y, **k).observed_over_expected,
}


def numerical_stderr(function, weights, units):
    """From the derivative of a metric in each unit's weight, without small-sample factors."""
    steps = (1e-4 * weights * (units == unit) for unit in np.unique(units))
    return math.hypot(*((function(weights + s) - function(weights - s)) / 2e-4 for s in steps))


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("name", PUBLIC)
def test_standard_errors_follow_the_derivatives(data, name, clustered):
    def function(weights):
        return PUBLIC[name](data.y, probs=data.probs, weights=weights)

    options = {"costs": COSTS} if name == "risk" else {}
    clusters = data.clusters if clustered else None
    found = pr.estimate(
        name, data.y, probs=data.probs, weights=data.weights, clusters=clusters, **options
    )
    assert found.value == approx(function(data.weights), rel=1e-9)
    expected = numerical_stderr(function, data.weights, data.clusters if clustered else np.r_[:600])
    # Small-sample factors add about 1 / (2 * units), and the rarer class has about 80 clusters.
    assert 1 - 1e-4 < found.stderr / expected < 1.01


def test_macro_auc_follows_the_derivatives(rng):
    logits = rng.normal(size=(300, 3))
    y, weights = (logits + rng.gumbel(size=(300, 3))).argmax(1), rng.uniform(1, 2, 300)

    def function(weights):
        return pr.roc_auc(y, logits=logits, weights=weights)

    found = pr.estimate("roc_auc", y, logits=logits + rng.normal(size=(300, 1)), weights=weights)
    assert found.value == approx(function(weights))
    assert 1 < found.stderr / numerical_stderr(function, weights, np.arange(300)) < 1.01


@pytest.mark.parametrize("method", ["analytic", "bootstrap"])
@pytest.mark.parametrize("name", ["roc_auc", "cross_entropy", "recall"])
def test_scale_of_weights_and_absent_rows_change_nothing(data, name, method):
    def found(y, probs, weights, clusters, **more):
        result = pr.estimate(
            name, y, probs=probs, weights=weights, clusters=clusters, method=method, **more
        )
        return result.value, result.low, result.high

    expected = approx(found(data.y, data.probs, data.weights, data.clusters), rel=1e-10)
    for scale in (7, 1e-200, 1e200):
        assert found(data.y, data.probs, data.weights * scale, data.clusters) == expected
    junk = ([-100, 1], [np.nan, 7], [np.nan, 0], [np.nan, 3])
    clean = data.y, data.probs, data.weights, data.clusters
    assert found(*map(np.concatenate, zip(junk, clean, strict=True)), ignore_index=-100) == expected


def test_data_as_users_hold_it(data):
    expected = pr.estimate("f1", data.y, probs=data.probs).to_dict()
    names = np.where(data.y, "ill", "well")
    decided = np.where(data.probs >= 0.5, "ill", "well")
    for y, given in [
        (pd.Series(names), {"probs": pd.Series(data.probs), "pos_label": "ill"}),
        (2 * data.y - 1, {"probs": np.c_[1 - data.probs, data.probs]}),
        (np.c_[~data.y, data.y], {"probs": np.c_[1 - data.probs, data.probs]}),
        (data.y.tolist(), {"logits": data.logits.astype(np.float16)}),
        (data.y.reshape(20, 30), {"logits": data.logits.reshape(20, 30, 1)}),
        (names, {"predicted": decided, "pos_label": "ill"}),
        (data.y, {"predicted": data.probs >= 0.5}),
        (data.y, {"scores": data.logits, "threshold": 0}),
    ]:
        assert pr.estimate("f1", y, **given).to_dict() == expected
    accuracy = pr.estimate("accuracy", names, predicted=decided)
    assert accuracy.value == approx(np.mean(names == decided))


def test_gaussian_metrics(rng):
    y, mean, std = rng.normal(size=(3, 200))
    std = np.exp(std / 4)
    losses = -stats.norm.logpdf(y, mean, std)
    found = pr.estimate(pr.gaussian_nll, y, mean=mean, log_var=2 * np.log(std))
    assert (found.value, found.stderr) == approx((losses.mean(), stats.sem(losses)))
    inside = abs(y - mean) <= stats.norm.ppf(0.95) * std
    assert pr.estimate("coverage_90", y, mean=mean, var=std**2).value == approx(inside.mean())


@pytest.mark.parametrize("method", ["analytic", "bootstrap"])
@pytest.mark.parametrize(
    ("name", "y", "probs", "more", "reason"),
    [
        ("roc_auc", [0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], {}, "no variation"),
        ("roc_auc", [0, 1, 0, 0], [0.1, 0.2, 0.3, 0.4], {}, "at least two"),
        ("roc_auc", [1, 1], [0.1, 0.2], {}, "both positive and negative"),
        ("brier_score", [0, 1], [0.1, 0.2], {"clusters": ["a", "a"]}, "at least two"),
        ("brier_score", [0, 1], [0.1, 0.2], {"weights": [0, 0]}, "weight 0"),
        ("cross_entropy", [0, 1], [0.1, 0.0], {}, "infinite"),
    ],
)
def test_an_undefined_interval_warns_once(name, y, probs, more, reason, method):
    with pytest.warns(pr.UndefinedMetricWarning, match=reason) as caught:
        found = pr.estimate(name, y, probs=probs, method=method, **more)
    assert len(caught) == 1
    assert np.isnan([found.low, found.high, found.stderr]).all()
    assert reason in found.note


def test_few_clusters_are_named(data):
    assert pr.estimate("roc_auc", data.y, data.probs).note is None
    few = pr.estimate("roc_auc", data.y, data.probs, clusters=np.arange(600) % 8)
    assert "only 8" in few.note


@pytest.mark.parametrize(
    ("name", "given", "error", "message"),
    [
        ("auc_roc", {"probs": [0.1, 0.2]}, ValueError, "not a metric"),
        ("f1", {"scores": [1, 2]}, TypeError, "threshold="),
        ("f1", {"probs": [0.1, 0.2], "bins": 3}, TypeError, "does not take bins="),
        ("risk", {"probs": [0.1, 0.2]}, TypeError, "costs="),
        ("cross_entropy", {"scores": [1, 2]}, TypeError, "probs= or logits="),
        ("roc_auc", {"predicted": [0, 1]}, TypeError, "not hard labels"),
        ("crps", {"probs": [0.1, 0.2]}, TypeError, "for regression"),
        ("crps", {"mean": [0.1, 0.2]}, TypeError, "std="),
        ("f1", {"probs": np.eye(3)[:2]}, TypeError, "average="),
        ("ks", {"scores": [1, 2], "method": "analytic"}, ValueError, "no formula"),
        ("roc_auc", {"probs": [0.1, np.nan]}, ValueError, "row 1"),
        ("roc_auc", {"scores": [1, 2], "weights": [1, -1]}, ValueError, "weights is -1 at row 1"),
        ("roc_auc", {"scores": [1, 2], "clusters": [None, 1]}, ValueError, "clusters.*row 0"),
        ("roc_auc", {"scores": [1, 2], "level": 95}, ValueError, "level"),
        ("roc_auc", {"scores": [1, 2], "resamples": 10**9}, ValueError, "resamples"),
    ],
)
def test_bad_input_raises(name, given, error, message):
    with pytest.raises(error, match=message):
        pr.estimate(name, [0, 1], **given)


def test_counting_refuses_fractional_outcomes():
    with pytest.raises(ValueError, match=r"0\.5 at row 1"):
        pr.estimate("f1", [0, 0.5, 1], probs=[0.1, 0.2, 0.3])
