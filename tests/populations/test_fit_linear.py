"""fit_linear against scikit-learn, least squares and its own first-order conditions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression, Ridge

import poprisk as pr
from poprisk import _core


def logistic_rows(rng, rows, columns=4):
    x = rng.normal(size=(rows, columns))
    x[:, 1:] += x[:, :1]
    return x, (rng.random(rows) < special.expit(x @ np.linspace(-1, 1, columns) - 0.5)).astype(int)


def reference(x, y, l2=0.0, weights=None):
    total = len(y) if weights is None else weights.sum()
    return LogisticRegression(alpha=l2 * total, solver="newton-cg", tol=1e-10).fit(x, y, weights)


@pytest.mark.parametrize("shape", [(1, 1), (17, 3), (700, 20), (9000, 9), (40, 300)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_kernel_matches_numpy(isa, dtype, rng, shape, order):
    x = np.asarray(rng.normal(size=shape), dtype, order)
    y, weights = rng.random(len(x)) < 0.5, rng.random(len(x))
    centre, parameters = rng.normal(size=shape[1]), rng.normal(size=shape[1] + 1)
    design = np.column_stack([x - centre, np.ones(len(x))])
    z = design @ parameters
    logits, size = np.empty(len(x)), len(parameters)
    totals, sums = _core.logistic_gradient(x, y, weights, centre, parameters, logits, True)
    gradient, lower = sums[:size], sums[size:].reshape(size, size)
    hessian = design.T * (weights * special.expit(z) * special.expit(-z)) @ design
    np.testing.assert_allclose(lower, np.tril(hessian), atol=1e-10)
    np.testing.assert_allclose(logits, z, atol=1e-10)
    assert totals[3] == pytest.approx(weights @ np.logaddexp(0, np.where(y, -z, z)), rel=1e-12)
    np.testing.assert_allclose(gradient, (weights * (special.expit(z) - y)) @ design, atol=1e-10)


@pytest.mark.parametrize("rows", [300, 120_000])
@pytest.mark.parametrize("l2", [0, 0.05])
@pytest.mark.parametrize("weighted", [False, True])
def test_bernoulli(rng, rows, l2, weighted):
    x, y = logistic_rows(rng, rows)
    weights = rng.exponential(size=rows) if weighted else None
    model, theirs = pr.fit_linear(y, x=x, l2=l2, weights=weights), reference(x, y, l2, weights)
    np.testing.assert_allclose(model.coef, theirs.coef_[0], atol=1e-6)
    np.testing.assert_allclose(model(x), theirs.predict_proba(x)[:, 1], atol=2e-6)


def test_many_rows_take_few_passes_and_any_thread_count(rng, monkeypatch, set_threads):
    x, y = logistic_rows(rng, 200_000, 20)
    kernel, sizes = _core.logistic_gradient, []
    monkeypatch.setattr(
        _core, "logistic_gradient", lambda *a: sizes.append(len(a[0])) or kernel(*a)
    )
    coef = pr.fit_linear(y, x=x).coef
    assert sizes.count(len(x)) <= 6
    set_threads(1)
    np.testing.assert_array_equal(pr.fit_linear(y, x=x).coef, coef)


@pytest.mark.parametrize(("l2", "columns"), [(0, 3), (0.01, 3), (0, 20)])
def test_categorical(rng, l2, columns):
    x = rng.normal(size=(2000, columns))
    y = np.array(list("abcd"))[
        (x @ rng.normal(size=(columns, 4)) / 2 + rng.gumbel(size=(2000, 4))).argmax(1)
    ]
    model, theirs = pr.fit_linear(y, x=x, likelihood="categorical", l2=l2), reference(x, y, l2)
    assert model.classes == list("abcd")
    np.testing.assert_allclose(model.coef, theirs.coef_, atol=2e-5)
    np.testing.assert_allclose(model(x), theirs.predict_proba(x), atol=2e-5)
    np.testing.assert_array_equal(model.predict(x, "zero_one"), theirs.predict(x))


@pytest.mark.parametrize("l2", [0, 0.3])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_gaussian(rng, l2, scale):
    x = rng.normal(size=(500, 3))
    y = scale * (100 + x @ [1, 2, 3] + rng.normal(size=500))
    model, theirs = pr.fit_linear(y, x=x, likelihood="gaussian", l2=l2), Ridge(l2 * 500).fit(x, y)
    np.testing.assert_allclose(model.coef, theirs.coef_, rtol=1e-9)
    mean, std = model.predict(x, "gaussian_nll")
    np.testing.assert_allclose(mean, theirs.predict(x), rtol=1e-9)
    np.testing.assert_allclose(std, np.std(y - mean), rtol=1e-9)


@pytest.mark.parametrize("rows", [40, 30_000])
@pytest.mark.parametrize("gap", [1, 1e-5])
def test_weighted_least_squares_keeps_its_digits_on_nearly_collinear_columns(rng, rows, gap):
    x = rng.normal(size=(rows, 1)) + gap * rng.normal(size=(rows, 3))
    y, weights = x @ [1, -2, 3] + 5 + gap * rng.normal(size=rows), rng.exponential(size=rows)
    design = np.column_stack([x, np.ones(rows)]) * np.sqrt(weights)[:, None]
    expected, (squares,), *_ = np.linalg.lstsq(design, y * np.sqrt(weights))
    model = pr.fit_linear(y, x=x, likelihood="gaussian", weights=weights)
    np.testing.assert_allclose([*model.coef, model.intercept], expected, rtol=1e-9)
    assert np.exp(model.log_var_intercept) == pytest.approx(
        squares / weights.sum(), rel=1e-9, abs=0
    )


@pytest.mark.parametrize("likelihood", ["bernoulli", "categorical", "gaussian", "heteroscedastic"])
@pytest.mark.parametrize("l2", [0, 0.1])
def test_the_small_difference_of_two_large_columns_is_fitted(rng, likelihood, l2):
    start, duration = rng.integers(10**9, 2 * 10**9, 3000), rng.integers(10, size=3000)
    y, weights = duration + rng.logistic(size=3000), rng.exponential(size=3000)
    y = y > 5 if likelihood in ("bernoulli", "categorical") else y
    times = np.column_stack([start, start + duration])
    # A rotation, which changes neither the model nor the penalty.
    turned = np.column_stack([2 * start + duration, duration]) / np.sqrt(2)
    found, expected = (
        pr.fit_linear(y, x=x, likelihood=likelihood, l2=l2, weights=weights)(x)
        for x in (times, turned)
    )
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_powers_of_a_year_beside_a_repeated_and_a_constant_column(rng):
    year = rng.integers(1990, 2021, 5000).astype(float)
    y = ((year - 2005) / 10) ** 4 + 0.1 * rng.normal(size=len(year))
    x = year[:, None] ** [0, 1, 2, 2, 3, 4]
    expected = np.polynomial.Chebyshev.fit(year, y, 4)(year)
    np.testing.assert_allclose(pr.fit_linear(y, x=x, likelihood="gaussian")(x), expected, atol=1e-5)


def test_a_light_outlier_does_not_hide_an_offset(rng):
    x = rng.normal(size=(500, 2)) + 1e9
    y, weights = (x - 1e9) @ [1, 2], np.ones(500)
    x[0], weights[0] = 0, 1e-40
    model = pr.fit_linear(y, x=x, likelihood="gaussian", weights=weights)
    np.testing.assert_allclose(model.coef, [1, 2], rtol=1e-9)


@pytest.mark.parametrize(("dtype", "offset"), [("f4", 0), ("f8", 0), ("f8", 1e8)])
def test_rounding_between_collinear_columns_is_not_fitted(rng, dtype, offset):
    x = (rng.normal(size=(500, 2)) + offset).astype(dtype)
    table = np.column_stack([x, x.sum(1)])
    assert abs(pr.fit_linear(rng.normal(size=500), x=table, likelihood="gaussian").coef).max() < 1


def test_heteroscedastic(rng):
    x = rng.uniform(-2, 2, 20_000)
    y = 1 + 3 * x + np.exp((0.5 + 2 * x) / 2) * rng.normal(size=len(x))
    model = pr.fit_linear(y, x=x, likelihood="heteroscedastic")
    found = model.intercept, *model.coef, model.log_var_intercept, *model.log_var_coef
    np.testing.assert_allclose(found, [1, 3, 0.5, 2], atol=0.04)
    mean, std = model.predict(x, "gaussian_nll")
    for score in ((y - mean) / std**2, ((y - mean) / std) ** 2 - 1):
        np.testing.assert_allclose([score.mean(), (score * x).mean()], 0, atol=1e-7)


@pytest.mark.parametrize("likelihood", ["bernoulli", "categorical", "gaussian", "heteroscedastic"])
@pytest.mark.parametrize("rows", [2000, 100_000])
def test_badly_scaled_and_collinear_columns(rng, likelihood, rows):
    x, y = logistic_rows(rng, rows, 3)
    target = y if likelihood in ("bernoulli", "categorical") else x[:, 0] + rng.normal(size=rows)
    awkward = np.column_stack([x * [1e-9, 1e9, 1] + [0, 0, 1e8], x[:, 0], np.full(rows, 0.1)])
    plain = pr.fit_linear(target, x=x, likelihood=likelihood)
    for table in (awkward, awkward[:, :3]):
        model = pr.fit_linear(target, x=table, likelihood=likelihood)
        np.testing.assert_allclose(model(table), plain(x), atol=1e-5)


@pytest.mark.parametrize("likelihood", ["bernoulli", "categorical"])
@pytest.mark.parametrize("rows", [30, 3000, 100_000])
@pytest.mark.parametrize("kind", ["whole", "one value", "one row"])
def test_separable_classes_say_so(rng, likelihood, rows, kind):
    x, y = logistic_rows(rng, rows, 2)
    if kind == "whole":
        y = x[:, 0] + 0.3 * x[:, 1] > 0.2
    else:
        chosen = np.flatnonzero(y)[1:2] if kind == "one row" else np.flatnonzero(y)[::4]
        x = np.column_stack([x, np.isin(np.arange(rows), chosen)])
    with pytest.raises(ValueError, match="separates the classes"):
        pr.fit_linear(y, x=x, likelihood=likelihood)
    assert np.isfinite(pr.fit_linear(y, x=x, likelihood=likelihood, l2=1e-3).coef).all()


@pytest.mark.parametrize("outlier", [1, 1e3, 1e6])
def test_nearly_separable_classes_have_a_fit(outlier):
    x = np.append(np.linspace(-1, 1, 200), outlier)
    y = x > 0
    y[[99, 100]] = True, False
    residuals = pr.fit_linear(y, x=x)(x) - y
    np.testing.assert_allclose([residuals.mean(), residuals @ x / 200], 0, atol=1e-8)


def test_a_variance_that_can_vanish_says_so(rng):
    x = np.column_stack([rng.normal(size=50), np.arange(50) == 7])
    with pytest.raises(ValueError, match="variance"):
        pr.fit_linear(rng.normal(size=50), x=x, likelihood="heteroscedastic")


def test_tables_labels_and_absent_rows(rng):
    x, y = logistic_rows(rng, 200, 2)
    clean = pr.fit_linear(y[2:], x=x[2:])
    table, labels = pd.DataFrame(x, columns=["a", "b"]), np.array(["no", "hit"])[y].astype(object)
    table.iloc[:2], labels[1] = np.nan, "?"
    options = {"weights": np.arange(200) > 0, "ignore_index": "?", "pos_label": "hit"}
    model = pickle.loads(pickle.dumps(pr.fit_linear(labels, x=table, **options)))
    np.testing.assert_allclose(model(table[["b", "a"]][2:]), clean(x[2:]), rtol=1e-9)
    assert model.to_dict().keys() == {"likelihood", "coef", "intercept"}


@pytest.mark.parametrize("likelihood", ["bernoulli", "categorical", "gaussian"])
@pytest.mark.parametrize("rows", [50, 100_000])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_x_is_named(rng, likelihood, rows, bad):
    x, y = logistic_rows(rng, rows, 2)
    x[41, 1] = bad
    with pytest.raises(ValueError, match="at row 41, column 1"):
        pr.fit_linear(y, x=x, likelihood=likelihood)


def test_a_model_is_a_predictor_for_every_loss_that_fits():
    pop = pr.MixturePopulation({"well": stats.norm(0), "ill": stats.norm(2)}, 0.3)
    x, y = pop.sample(20_000)
    for options in ({"pos_label": "ill"}, {"pos_label": "well"}, {"likelihood": "categorical"}):
        model = pr.fit_linear(y, x=x, **options)
        for loss in ("zero_one", "cross_entropy", "brier_score", "squared_error", pr.Costs(fn=9)):
            assert 0 < pop.excess_risk(model, loss) < 5e-4
        assert pop.sweep(model).auc() == pytest.approx(special.ndtr(2**0.5), abs=1e-8)
        assert pop.calibration_error(model) < 0.01
    noisy = pr.RegressionPopulation(stats.norm(), mean=lambda x: x, std=lambda x: np.exp(x / 4))
    x, y = noisy.sample(20_000)
    flat, varying = (pr.fit_linear(y, x=x, likelihood=k) for k in ("gaussian", "heteroscedastic"))
    assert noisy.excess_risk(varying, "gaussian_nll") < 5e-4
    assert noisy.excess_risk(flat, "gaussian_nll") == pytest.approx(1 / 16, abs=1e-3)
    with pytest.raises(TypeError, match="one has classes"):
        pop.risk(flat, "squared_error")


@pytest.mark.parametrize("likelihood", ["bernoulli", "categorical", "gaussian", "heteroscedastic"])
def test_a_column_whose_squares_underflow_is_refused(rng, likelihood):
    x = rng.normal(size=(200, 2)) * [1, 1e-170]
    with pytest.raises(ValueError, match="column 1 of x varies by less than"):
        pr.fit_linear(rng.integers(2, size=200), x=x, likelihood=likelihood)
