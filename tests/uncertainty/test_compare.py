"""Paired comparison."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import poprisk as pr

approx = pytest.approx


def test_losses_get_the_paired_t_test_and_holms_adjustment(data, rng):
    models = {
        k: data.logits + scale * rng.normal(size=600) for k, scale in enumerate([1, 0, 0.3, 2])
    }
    losses = {k: np.logaddexp(0, np.where(data.y, -z, z)) for k, z in models.items()}
    result = pr.compare("cross_entropy", data.y, logits=models)
    assert result.model == sorted(models, key=lambda k: losses[k].mean())
    tests = {
        (a, b): stats.ttest_rel(losses[a], losses[b]) for a, b in itertools.combinations(models, 2)
    }
    adjusted = 0
    for rank, pair in enumerate(sorted(tests, key=lambda pair: tests[pair].pvalue)):
        gap, test = result.difference(*pair), tests[pair]
        adjusted = min(max(adjusted, (6 - rank) * test.pvalue), 1)
        assert (gap.low, gap.high) == approx(test.confidence_interval())
        assert (gap.pvalue, gap.adjusted_pvalue) == approx((test.pvalue, adjusted), rel=1e-8, abs=0)
    last = result.difference(result.model[-1], result.best)
    row = pd.DataFrame(result.to_dict()).iloc[-1]
    assert (row.difference_from_best, row.difference_low) == (last.value, last.low)


@pytest.mark.parametrize("method", ["analytic", "bootstrap"])
@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "brier_score", "f1", "recall"])
def test_identical_models_differ_by_nothing(data, name, method):
    models = {"a": data.rival, "best": data.logits, "b": data.rival.copy()}
    options = {"weights": data.weights, "clusters": data.clusters, "method": method}
    result = pr.compare(name, data.y, logits=models, **options)
    gap = result.difference("a", "b")
    assert (gap.value, gap.low, gap.high, gap.pvalue, gap.adjusted_pvalue) == (0, 0, 0, 1, 1)
    assert (
        result["a"].to_dict() == pr.estimate(name, data.y, logits=data.rival, **options).to_dict()
    )


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "f1", "accuracy"])
def test_both_methods_pair_the_models(data, name):
    models = pd.DataFrame({"a": data.logits, "b": data.rival})
    analytic, resampled = (
        pr.compare(name, data.y, logits=models, clusters=data.clusters, method=method)
        for method in ("analytic", "bootstrap")
    )
    gap = resampled.difference("a", "b")
    assert gap.stderr == approx(analytic.difference("a", "b").stderr, rel=0.1)
    assert gap.stderr < 0.9 * np.hypot(*resampled.stderr)
    assert (gap.pvalue <= 0.05) == (gap.low > 0 or gap.high < 0)
    assert resampled.difference("b", "a").high == -gap.low


def test_gaussian_models_share_or_name_their_spread(rng):
    y = rng.normal(size=200)
    means = {"off": np.ones(200), "right": np.zeros(200)}
    assert pr.compare("crps", y, mean=means, std=1.0).best == "right"
    assert pr.compare("crps", y, mean=means, std={"off": 1.0, "right": 50.0}).best == "off"


def test_a_function_of_ones_own_must_say_which_way_it_ranks(data):
    def error(y, probs):
        return abs(y - probs).mean()

    models = {"flipped": 1 - data.probs, "right": data.probs}
    with pytest.raises(TypeError, match="better="):
        pr.compare(error, data.y, probs=models)
    assert pr.compare(error, data.y, probs=models, better="lower", resamples=50).best == "right"


def test_an_infinite_loss_spoils_only_its_own_model(data):
    models = {"sure": data.probs.round(), "a": data.probs, "b": data.probs**2}
    with pytest.warns(pr.UndefinedMetricWarning, match="'sure'"):
        result = pr.compare("cross_entropy", data.y, probs=models)
    assert result.model == ["a", "b", "sure"]
    assert result.difference("b", "a").low > 0
    table = json.loads(result.to_json())["table"]
    assert (table["value"][2], table["pvalue"][2]) == ("inf", None)


def test_calibration_errors_are_ranked_but_not_tested(data):
    result = pr.compare("calibration_error", data.y, probs={"b": data.probs**2, "a": data.probs})
    assert result.best == "a"
    assert np.isnan(result.pvalue).all()
    assert "no test" in repr(result)


def test_names_stay_text(data):
    names = "<script>alert(1)</script>", r"$\oops$"
    result = pr.compare("roc_auc", data.y, dict(zip(names, (data.rival, data.logits), strict=True)))
    assert "<script" not in result._repr_html_()
    ax = result.plot(Figure().add_subplot())
    ax.figure.draw_without_rendering()
    assert ax.get_yticklabels()[0].get_text() == r"\$\oops\$"


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"scores": [1, 2]}, TypeError, "name each model"),
        ({"scores": {"a": [1, 2]}}, ValueError, "2 to 1,000"),
        ({"scores": {"a": [1, 2], "b": [1, np.nan]}}, ValueError, "model 'b'.*row 1"),
        ({"scores": {"a": [1, 2]}, "probs": {"a": [0, 1]}}, ValueError, "two models"),
    ],
)
def test_bad_input_raises(given, error, message):
    with pytest.raises(error, match=message):
        pr.compare("roc_auc", [0, 1], **given)


def test_an_unknown_model_is_named_with_the_known_ones():
    result = pr.compare("brier_score", [0, 1, 1], probs={"a": [0.1, 0.8, 0.6], "b": [0.5, 0.6, 1]})
    for method in result.difference, result.covariance:
        with pytest.raises(ValueError, match="'c' is not one of the models; choose from 'a', 'b'"):
            method("a", "c")


def test_the_plot_names_an_infinite_value():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    with pytest.warns(pr.UndefinedMetricWarning):
        result = pr.compare("cross_entropy", [0, 1], probs={"a": [0.2, 0.7], "b": [0.2, 0]})
    assert "b (inf)" in [label.get_text() for label in result.plot(figure.gca()).get_yticklabels()]
