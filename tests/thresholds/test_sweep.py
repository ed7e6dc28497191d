"""Rates, and what a sweep derives from its curve."""

import pickle

import numpy as np
import pytest
from scipy import optimize, spatial, stats
from sklearn import metrics

import poprisk as pr
from poprisk._inputs import class_batch
from poprisk._ranking import ranking_of
from poprisk._thresholds.rates import RATES
from support.published import assert_published, load

# Of tp = 6, fp = 3, fn = 2 and tn = 9, by hand.
EXPECTED = {
    **dict.fromkeys(["tpr", "recall", "sensitivity", "tnr", "specificity"], 3 / 4),
    **dict.fromkeys(["fpr", "fnr"], 1 / 4),
    **dict.fromkeys(["accuracy", "balanced_accuracy"], 3 / 4),
    "precision": 2 / 3,
    "npv": 9 / 11,
    "f1": 12 / 17,
    "mcc": 48 / (9 * 11 * 8 * 12) ** 0.5,
    "youden_j": 1 / 2,
    "positive_likelihood_ratio": 3,
    "negative_likelihood_ratio": 1 / 3,
    "positive_rate": 9 / 20,
    "base_rate": 8 / 20,
}


def close(expected):
    return pytest.approx(expected, rel=1e-12, abs=1e-15, nan_ok=True)


@pytest.fixture(params=[False, True], ids=["counted", "weighted"])
def rows(request, rng):
    y = rng.random(400) < 0.3
    return y, (rng.standard_normal(400) + y).round(1), rng.random(400) if request.param else None


@pytest.mark.parametrize("scale", [1, 10**17, 1e-200, 1e200])
def test_each_rate(scale):
    weights = np.array([6, 3, 2, 9]) * scale
    y, probs = [1, 0, 1, 0], [0.2, 0.2, 0.1, 0.1]
    counts = pr.confusion(y, probs=probs, threshold=0.2, weights=weights)
    sweep = pr.sweep(y, probs=probs, weights=weights)
    for name, rate in RATES.items():
        values = getattr(counts, name), np.broadcast_to(getattr(sweep, name), 3)[1]
        assert [*values, rate(*weights), rate(*weights[:, None])[0]] == close([EXPECTED[name]] * 4)
    assert [counts.fbeta(2), sweep.fbeta(2)[1]] == close([30 / 41] * 2)
    assert [counts.net_benefit, sweep.net_benefit[1]] == close([(6 - 3 / 4) / 20] * 2)
    costs = pr.Costs(fp=1, fn=5, tp=-1, tn=2)
    assert [counts.risk(costs), sweep.risk(costs)[1]] == close([25 / 20] * 2)


@pytest.mark.parametrize("name", RATES)
def test_undefined_rates_warn_only_when_alone(name):
    assert np.isnan(RATES[name](0, 0, 0, 0))
    assert np.isnan(RATES[name](*np.zeros((4, 2)))).all()
    with pytest.warns(pr.UndefinedMetricWarning):
        assert np.isnan(getattr(pr.Confusion(tp=0, fp=0, fn=0, tn=0), name))


def test_net_benefit_needs_probabilities(rows):
    y, logits, weights = rows
    by_logit = pr.sweep(y, logits=logits, weights=weights).net_benefit
    assert by_logit == close(pr.sweep(y, probs=pr.sigmoid(logits), weights=weights).net_benefit)
    assert by_logit[0] == 0
    assert pr.sweep([0, 1], probs=[1, 1]).net_benefit.tolist() == [0, -np.inf]
    with pytest.raises(TypeError, match="probs= or logits="):
        _ = pr.sweep(y, logits).net_benefit


@pytest.mark.parametrize("max_fpr", [1e-6, 0.1, 0.5, 1])
def test_partial_auc(rows, max_fpr):
    y, scores, weights = rows
    sweep = pr.sweep(y, scores, weights=weights, thresholds=[0])
    expected = metrics.roc_auc_score(y, scores, sample_weight=weights, max_fpr=max_fpr)
    assert sweep.auc(max_fpr, standardized=True) == close(expected)
    assert pr.roc_auc(y, scores, weights=weights, max_fpr=max_fpr) == sweep.auc(max_fpr)


def test_published_values():
    data = load("asah.csv")
    sweep = pr.sweep(data["outcome"], data["wfns"], pos_label="Poor")
    assert_published(sweep.auc(0.1), "asah.csv", "wfns.pauc_spec_0.9_1")
    assert_published(sweep.auc(0.1, standardized=True), "asah.csv", "wfns.pauc_spec_0.9_1_mcclish")
    scores = data["s100b"]
    best = pr.sweep(data["outcome"], scores, pos_label="Poor").best("youden_j")
    midpoint = (best.threshold + scores[scores < best.threshold].max()) / 2  # as pROC reports it
    assert_published(midpoint, "asah.csv", "s100b.best_youden_threshold")
    assert_published(best.sensitivity, "asah.csv", "s100b.best_sensitivity")
    assert_published(best.specificity, "asah.csv", "s100b.best_specificity")


@pytest.mark.parametrize("sign", [1, -1])
def test_ks(rows, sign):
    y, scores, _ = rows
    assert pr.sweep(y, sign * scores).ks() == close(stats.ks_2samp(scores[y], scores[~y]).statistic)


def test_equal_error_rate(rows):
    y, scores, weights = rows
    fpr, tpr, _ = metrics.roc_curve(y, scores, sample_weight=weights)
    expected = optimize.brentq(lambda x: 1 - x - np.interp(x, fpr, tpr), 0, 1, xtol=1e-14)
    assert pr.sweep(y, scores, weights=weights).equal_error_rate() == close(expected)
    rates = [pr.sweep([0, 1], s).equal_error_rate() for s in ([0, 1], [1, 1], [1, 0])]
    assert rates == [0, 0.5, 1]


def test_summaries_of_one_class():
    sweep = pr.sweep([1, 1], [0, 1])
    for summary in (sweep.ks, sweep.equal_error_rate, lambda: sweep.auc(0.5)):
        with pytest.warns(pr.UndefinedMetricWarning):
            assert np.isnan(summary())
    assert sweep.convex_hull().tp.tolist() == [0, 2]
    with pytest.raises(ValueError, match="both positive and negative"):
        sweep.with_base_rate(0.5)


def test_convex_hull(rows):
    y, scores, weights = rows
    sweep = pr.sweep(y, scores, weights=weights)
    expected = spatial.ConvexHull(np.r_[np.c_[sweep.fpr, sweep.tpr], [[1, 0]]])
    hull = sweep.convex_hull()
    assert hull.thresholds.tolist() == sweep.thresholds[np.sort(expected.vertices)[:-1]].tolist()
    assert hull.auc() == close(expected.volume)


def test_at_counts_as_confusion_does(rows):
    y, scores, weights = rows
    scores = scores.astype(np.float32)
    sweep = pr.sweep(y, logits=scores, weights=weights, thresholds=[0])
    for threshold in (-np.inf, 0.7, 0.75, 99):
        expected = pr.confusion(y, logits=scores, threshold=threshold, weights=weights)
        assert sweep.at(threshold).to_dict() == close(expected.to_dict())


@pytest.mark.parametrize("thresholds", [None, [0.5, -1, 2]])
def test_another_base_rate_is_another_set_of_weights(rows, thresholds):
    y, scores, weights = rows
    shifted = pr.sweep(y, scores, weights=weights, thresholds=thresholds).with_base_rate(0.01)
    weights = np.ones(400) if weights is None else weights
    factors = np.where(y, 0.01 / weights[y].sum(), 0.99 / weights[~y].sum()) * weights.sum()
    expected = pr.sweep(y, scores, weights=weights * factors, thresholds=thresholds)
    for name, column in expected.to_dict().items():
        assert getattr(shifted, name) == close(column)
    assert shifted.average_precision() == close(expected.average_precision())


def test_from_a_ranking_and_from_a_pickle(rows):
    y, scores, weights = rows
    scores = scores.astype(np.float32)
    ranking = ranking_of(class_batch(y, "logits", scores, weights))
    expected = pr.sweep(y, logits=scores, weights=weights)
    rebuilt = pr.Sweep.from_ranking(ranking, "logits", scores.dtype)
    for sweep in (rebuilt, pickle.loads(pickle.dumps(expected))):
        assert sweep.tp.dtype == expected.tp.dtype
        assert sweep.net_benefit == close(expected.net_benefit)
        assert sweep.at(0.7).to_dict() == close(expected.at(0.7).to_dict())


def test_named_labels():
    y, scores = ["bad", "ok", "ok", "bad"], [4, 1, 3, 2]
    with pytest.raises(ValueError, match="pos_label="):
        pr.roc_auc(y, scores)
    assert pr.roc_auc(y, scores, pos_label="bad") == 0.75
