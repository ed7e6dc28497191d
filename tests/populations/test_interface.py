"""Errors, callable losses, empirical risk and pictures."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import poprisk as pr

TWO = pr.MixturePopulation([stats.norm(0), stats.norm(2)], 0.5)
THREE = pr.MixturePopulation([stats.poisson(m) for m in (1, 3, 6)], [0.2, 0.3, 0.5])
NOISY = pr.RegressionPopulation(stats.uniform(), mean=np.sin, std=1)
PLANE = [stats.multivariate_normal(mean) for mean in ([0, 0], [1, 1])]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TWO.risk(TWO.posterior, "zero_one"), "at x = .*one of 0, 1"),
        (lambda: TWO.risk(lambda x: x, "cross_entropy"), r"probabilities, in \[0, 1\]"),
        (lambda: TWO.risk(lambda x: x * np.nan, "squared_error"), "finite numbers"),
        (lambda: TWO.risk(lambda x: x[:5], "squared_error"), "returned shape"),
        (lambda: TWO.risk([0, 1], "zero_one"), "function of an array"),
        (lambda: TWO.bayes_risk("hinge"), "choose from"),
        (lambda: TWO.bayes_risk("gaussian_nll"), "real-valued y"),
        (lambda: TWO.bayes_risk(lambda y, p: np.mean(y != p)), "one value per row"),
        (lambda: TWO.excess_risk(TWO.posterior, lambda y, p: (y - p) ** 2), "between="),
        (lambda: TWO.where(lambda x: x > 100), "holds nowhere"),
        (lambda: TWO.where(lambda x: x), "True or False"),
        (lambda: TWO.where(lambda x: x > 0).posterior(-1), "outside"),
        (lambda: TWO.posterior([0, np.nan]), "row 1"),
        (lambda: TWO.with_base_rates([0.5, 0.6]), "sums to 1.1"),
        (lambda: TWO.where(lambda x: x > 8).sample(1), "by rejection"),
        (lambda: TWO.sample(0), "n is 0"),
        (lambda: THREE.posterior(0.5), r"x = 0\.5 .* outside"),
        (lambda: THREE.sweep(), "two classes"),
        (lambda: THREE.likelihood_ratio(1), "two classes"),
        (lambda: THREE.regression_function(1), "no mean"),
        (lambda: THREE.bayes_risk(pr.Costs()), "2 classes"),
        (lambda: THREE.risk(lambda x: [0.5, 0.5, 0.5], "cross_entropy"), "sum to 1"),
        (lambda: NOISY.base_rates, "real-valued"),
        (lambda: NOISY.posterior(0.5), "real-valued"),
        (lambda: NOISY.bayes_risk("zero_one"), "real-valued"),
        (lambda: NOISY.regression_function(2), "outside"),
        (lambda: NOISY.risk(np.sin, "gaussian_nll"), r"\(mean, std\)"),
        (lambda: NOISY.risk(lambda x: (x, 0), "gaussian_nll"), "above 0"),
        (lambda: pr.MixturePopulation([stats.norm(), stats.poisson(1)], 0.5), "all discrete"),
        (lambda: pr.MixturePopulation([stats.norm(), stats.norm(0, -1)], 0.5), "invalid"),
        (lambda: pr.MixturePopulation([stats.norm(), stats.gamma], 0.5), "lacks its parameters"),
        (lambda: pr.MixturePopulation([stats.norm(), 3], 0.5), r"likelihoods\[1\] is int"),
        (lambda: pr.MixturePopulation(PLANE, 0.5, points=2**30), "at most"),
        (lambda: pr.empirical_risk([0, 1], [0.2, 0.9], pr.Costs()), "row 0"),
    ],
)
def test_errors_say_what_is_wrong(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_callable_loss_searches_the_predictions_it_is_given():
    brier = TWO.bayes_risk(lambda y, p: (y - p) ** 2, between=(0, 1))
    assert brier == pytest.approx(TWO.bayes_risk("brier_score"), rel=1e-9)

    def with_doubt(y, action):
        return np.where(action == -1, 0.1, y != action)

    costs = pr.Costs.from_matrix([[0, 1, 0.1], [1, 0, 0.1]])
    assert TWO.bayes_risk(with_doubt, actions=[0, 1, -1]) == pytest.approx(TWO.bayes_risk(costs))


def test_named_classes_and_base_rates_by_label():
    parts = {"flu": stats.norm(0), "rare": stats.norm(2)}
    pop = pr.MixturePopulation(parts, pd.Series({"rare": 0.1, "flu": 0.9}))
    assert (pop.classes, list(pop.base_rates)) == (["flu", "rare"], [0.9, 0.1])
    assert list(pop.bayes_predictor("zero_one")([1.5, 3])) == ["flu", "rare"]
    assert pop.risk(lambda x: "flu", "zero_one") == pytest.approx(0.1)
    np.testing.assert_array_equal(pop.sample(9, seed=1)[0], pop.sample(9, seed=1)[0])
    assert pop.with_base_rates(0).bayes_risk("cross_entropy") == 0


def test_float32_predictions_give_a_close_figure():
    rough = TWO.risk(lambda x: TWO.posterior(x).astype(np.float32), "brier_score")
    assert rough == pytest.approx(TWO.bayes_risk("brier_score"), abs=1e-8)


def test_an_approximate_figure_keeps_its_error():
    figure = pickle.loads(pickle.dumps(pr.Approximate(0.5, 0.01)))
    assert (figure, figure.error, str(figure)) == (0.5, 0.01, "0.5 ± 0.01")


@pytest.mark.parametrize(
    ("y", "predictions", "loss", "options", "expected"),
    [
        ([0, 1, 2, 2], [0, 1, 1, 2], "zero_one", {}, 0.25),
        ([0, 1], [0.5, 0.25], "cross_entropy", {}, 1.5 * math.log(2)),
        ([1.0, 3.0], [1, 1], "half_squared_error", {"weights": [1, 3]}, 1.5),
        (["a", "b"], [0.5, 1], "squared_error", {"pos_label": "b"}, 0.125),
        ([0.0], ([0.0], 1.0), "gaussian_nll", {}, math.log(2 * math.pi) / 2),
        (["a", "b"], ["b", "b"], pr.Costs(fn=7), {"pos_label": "a"}, 3.5),
        ([-1, 1], [1, 1], pr.Costs(fp=4), {}, 2),
        ([0, 2], [1, 0], pr.Costs.from_matrix([[0, 1], [2, 3], [4, 5]]), {}, 2.5),
        ([-1, 1, 9], [0, 0.5, np.nan], "squared_error", {"ignore_index": 9}, (1 + 0.25) / 2),
        (
            [[2.5, -100], [4, 6]],
            [[0.5, np.nan], [4, 3]],
            "half_squared_error",
            {"ignore_index": -100, "weights": [3, 1]},
            (3 * 4 + 0 + 9) / 5 / 2,
        ),
        ([1, 9, 3], [0, np.nan, 0], lambda y, p: abs(y - p), {"ignore_index": 9}, 2),
    ],
)
def test_empirical_risk(y, predictions, loss, options, expected):
    assert pr.empirical_risk(y, predictions, loss, **options) == pytest.approx(expected)


@pytest.mark.parametrize(
    "pop",
    [
        TWO,
        TWO.where(lambda x: abs(x) > 0.5),
        THREE,
        NOISY,
        pr.MixturePopulation(PLANE, 0.5),
        pr.RegressionPopulation(PLANE[0], mean=lambda x: x.sum(1), std=1),
        pr.DiscretePopulation([1, 2, 2], [0.5, 1, 3], target="real"),
        pr.DiscretePopulation(["$a^$", "_b", "_b"], ["u", "v", "$w^$"]),
    ],
)
def test_pictures(pop):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = pop.plot(figure.add_subplot())
    figure.draw_without_rendering()
    assert ax.has_data()


def test_simulated_base_rates_show_their_error():
    part = pr.MixturePopulation(PLANE, 0.5, points=2**12).where(lambda x: x.sum(1) > 0)
    kept = stats.norm.cdf([0, 2**0.5])
    assert abs(part.base_rates[1] - kept[1] / kept.sum()) < 4 * part.base_rate_error < 0.01
    assert "base_rate_error" in repr(part)
    assert "error" not in repr(TWO.where(lambda x: x > 0))


def test_a_discrete_distribution_with_an_inexact_shift_is_refused():
    with pytest.raises(ValueError, match="whole loc"):
        pr.MixturePopulation([stats.poisson(2, loc=0.1)] * 2, [0.5, 0.5]).bayes_risk("zero_one")
