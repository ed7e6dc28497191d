"""Calibrators against SciPy and scikit-learn, and on hard inputs."""

import math

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from scipy.special import expit, logit, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import poprisk as pr
from support.published import assert_published, load

METHODS = ["temperature", "platt", "beta", "isotonic"]
every_method = pytest.mark.parametrize("method", METHODS)


def binary(rng, rows=500):
    logits = rng.normal(size=rows) * 3
    return (rng.random(rows) < expit(logits / 2 - 0.4)).astype(int), logits


def multiclass(rng, rows=400, classes=4):
    logits = rng.normal(size=(rows, classes)) * 4
    return (logits / 2 + rng.gumbel(size=logits.shape)).argmax(1), logits


def reference_temperature(shares, logits, weights):
    logits = logits.astype(float)
    finite = np.where(np.isfinite(logits), logits, 0)

    def slope(temperature):
        return weights @ ((softmax(logits / temperature, 1) - shares) * finite).sum(1)

    return optimize.brentq(slope, 0.1, 100, xtol=1e-14)


def test_known_temperature():
    fitted = pr.fit_calibrator([0, 0, 0, 1], logits=[[4, 0]] * 4)
    assert fitted.temperature == pytest.approx(4 / math.log(3), rel=1e-12)


@pytest.mark.parametrize(
    ("y", "reason"), [([0] * 4, "too low"), ([1, 1, 1, 0], "too high"), ([1, 1, 0, 0], "too high")]
)
@pytest.mark.parametrize("row", [[4, 0], [4, 0, -np.inf], [1e-9, 0]])
def test_no_finite_temperature(dtype, y, reason, row):
    with pytest.raises(ValueError, match=f"no finite optimum.*{reason}"):
        pr.fit_calibrator(y, logits=np.array([row] * 4, dtype))


@pytest.mark.parametrize(
    ("rows", "classes"), [(301, 2), (301, 3), (9001, 30), (203, 100), (9, 5000)]
)
def test_temperature_matches_a_root_finder(rng, isa, dtype, rows, classes):
    y, logits = multiclass(rng, rows, classes)
    logits[np.arange(0, rows, 5), y[::5] - 1] = -np.inf
    logits, weights = logits.astype(dtype), rng.random(rows)
    shares = y[:, None] == np.arange(classes)
    expected = reference_temperature(shares, logits, weights)
    expected = pytest.approx(expected, rel=2e-5 if dtype is np.float32 else 1e-11)
    probs = softmax(logits.astype(float), 1).astype(dtype)
    assert pr.fit_calibrator(y, logits=logits, weights=weights).temperature == expected
    assert pr.fit_calibrator(y, probs=probs, weights=weights).temperature == expected
    assert pr.fit_calibrator(shares, logits=logits, weights=weights).temperature == expected


def test_temperature_of_soft_targets(rng):
    logits = multiclass(rng)[1]
    fitted = pr.fit_calibrator(softmax(logits / 2.5, 1), logits=logits)
    assert fitted.temperature == pytest.approx(2.5, rel=1e-11)
    assert pr.fit_calibrator(expit(logits[:, 0] / 3), logits=logits[:, 0]).temperature == (
        pytest.approx(3, rel=1e-11)
    )


@pytest.mark.parametrize("scale", [1e-12, 1e-4, 1e4, 1e12])
def test_fits_follow_the_scale_of_the_logits(rng, dtype, scale):
    y, logits = multiclass(rng)
    scaled = pr.fit_calibrator(y, logits=(logits * scale).astype(dtype)).temperature
    assert scaled / scale == pytest.approx(pr.fit_calibrator(y, logits=logits).temperature, 2e-5)
    y, logits = binary(rng)
    slopes = [
        pr.fit_calibrator(y, logits=z, method="platt").parameters["slope"]
        for z in ((logits * scale).astype(dtype), logits)
    ]
    assert slopes[0] * scale == pytest.approx(slopes[1], 1e-5)


@pytest.mark.parametrize("mask", [-1e4, -1e9, np.finfo(np.float32).min])
def test_a_finite_mask_acts_as_an_infinite_one(rng, mask):
    y, logits = multiclass(rng)
    masked = np.c_[logits, np.full(len(y), mask)].astype(np.float32)
    expected = pr.fit_calibrator(y, logits=logits).temperature
    assert pr.fit_calibrator(y, logits=masked).temperature == pytest.approx(expected, 2e-5)


@pytest.mark.parametrize("method", METHODS[:3])
def test_a_huge_logit_that_is_right_changes_nothing(rng, method):
    y, logits = binary(rng)
    expected = pr.fit_calibrator(y, logits=logits * 20, method=method).parameters
    padded = np.r_[logits * 20, np.finfo(np.float32).min]
    actual = pr.fit_calibrator(np.r_[y, 0], logits=padded, method=method).parameters
    assert actual == pytest.approx(expected)


def test_published_temperature_scaling():
    data = load(file := "cifar10_resnet20_logits.npz")
    y, logits, folds = data["labels"], data["logits"], data["fold"]
    probs = np.empty(logits.shape)
    for fold in np.unique(folds):
        fitted = pr.fit_calibrator(y, logits=logits, weights=folds != fold)
        probs[folds == fold] = fitted.apply(logits=logits[folds == fold])
    shares = np.bincount(y) / len(y)
    values = {
        "normalised_error": (1 - pr.accuracy(y, probs=probs)) / (1 - shares.max()),
        "normalised_log_loss": pr.cross_entropy(y, probs=probs) / pr.entropy(probs=[shares]),
        "top1_ece15_percent": 100 * pr.calibration_error(y, probs=probs),
    }
    for name, value in values.items():
        assert_published(value, file, f"temperature_5fold.{name}")


@pytest.mark.parametrize("rows", [37, 70_001])
@pytest.mark.parametrize("method", ["platt", "beta"])
def test_logistic_fits_match_scikit_learn(rng, isa, method, rows):
    y, logits = binary(rng, rows)
    probs, weights = expit(logits), rng.random(rows)
    features = logits[:, None] if method == "platt" else np.c_[np.log(probs), -np.log1p(-probs)]
    model = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12)
    expected = model.fit(features, y, weights).predict_proba(features)[:, 1]
    fitted = pr.fit_calibrator(y, probs=probs, weights=weights, method=method)
    assert_allclose(fitted.apply(logits=logits), expected, rtol=1e-8)


@pytest.mark.parametrize("shape", [lambda p: (p - 0.4) ** 2, lambda p: 3 * p * (1 - p), np.flip])
def test_beta_never_falls(rng, shape):
    probs = np.linspace(0.01, 0.8, 400)
    y = rng.random(400) < shape(probs)
    design = np.c_[np.ones(400), np.log(probs), -np.log1p(-probs)]
    best = optimize.minimize(
        lambda c: np.logaddexp(0, np.where(y, -1, 1) * (design @ c)).sum(),
        [0, 1, 1],
        bounds=[(None, None), (0, None), (0, None)],
        tol=1e-14,
    )
    fitted = pr.fit_calibrator(y, probs=probs, method="beta").parameters
    assert 0 in (fitted["a"], fitted["b"])
    assert_allclose([fitted[name] for name in ("intercept", "a", "b")], best.x, atol=1e-4)


def test_beta_with_an_end_that_separates():
    with pytest.raises(ValueError, match="no finite optimum"):
        pr.fit_calibrator([0, 1, 0], logits=[-900, 800, 900], method="beta")


def test_beta_on_two_distinct_predictions():
    probs = [0.1] * 4 + [0.7] * 4
    fitted = pr.fit_calibrator([1, 0, 0, 0, 1, 1, 1, 0], probs=probs, method="beta")
    assert_allclose(fitted.apply(probs=[0.1, 0.7]), [0.25, 0.75])


@pytest.mark.parametrize("method", ["platt", "beta"])
@pytest.mark.parametrize(
    ("y", "probs", "reason"),
    [
        ([0, 0, 1, 1], [0.1, 0.5, 0.5, 0.9], "separate"),
        ([1, 1], [0.1, 0.2], "both classes"),
        ([0, 1], [0.3, 0.3], "same prediction"),
    ],
)
def test_no_finite_slope(method, y, probs, reason):
    with pytest.raises(ValueError, match=f"no finite optimum.*{reason}"):
        pr.fit_calibrator(y, probs=probs, method=method)


def test_isotonic_matches_scikit_learn_inside(rng):
    y, logits = binary(rng, 3000)
    probs, weights, inner = expit(logits).round(3), rng.random(3000), np.linspace(0.05, 0.95, 500)
    expected = IsotonicRegression().fit(probs, y, weights).predict(inner)
    fitted = pr.fit_calibrator(y, probs=probs, weights=weights, method="isotonic")
    assert_allclose(fitted.apply(probs=inner), expected, rtol=1e-12)


def test_isotonic_ties_and_pure_ends():
    tied = pr.fit_calibrator([1, 0, 0, 1], probs=[0.1, 0.2, 0.2, 0.2], method="isotonic")
    assert_allclose(tied.apply(probs=[0.1, 0.2]), 0.5)
    pure = pr.fit_calibrator([0, 0, 1, 1], probs=[0.1, 0.2, 0.8, 0.9], method="isotonic")
    assert_allclose(pure.apply(probs=[0, 0.15, 0.5, 1]), [0.2, 0.2, 0.5, 0.8])


def test_isotonic_is_monotone_and_never_sure(rng):
    grid = np.r_[-np.inf, np.linspace(-90, 90, 99), np.inf].astype(np.float32)
    for rows in rng.integers(1, 12, 100):
        y, weights = rng.integers(2, size=rows), 10.0 ** rng.integers(-20, 20, rows)
        fitted = pr.fit_calibrator(
            y, logits=rng.choice(grid, rows), weights=weights, method="isotonic"
        )
        probs = pr.Calibrator.from_dict(fitted.to_dict()).apply(logits=grid)
        assert 0 < probs[0] <= probs[-1] < 1
        assert (np.diff(probs) >= 0).all()


@pytest.mark.parametrize("method", METHODS[:3])
def test_sure_predictions_stay_sure(rng, method):
    y, logits = binary(rng)
    expected = pytest.approx(pr.fit_calibrator(y, logits=logits, method=method).parameters)
    probs = np.r_[expit(logits), 0, 1]
    right = pr.fit_calibrator(np.r_[y, 0, 1], probs=probs, method=method)
    with pytest.warns(UserWarning, match="sure and wrong"):
        wrong = pr.fit_calibrator(np.r_[y, 1, 1], probs=probs, method=method)
    assert right.parameters == expected
    assert wrong.parameters == expected
    assert right.apply(probs=[0, 1]).tolist() == [0, 1]


@pytest.mark.parametrize("method", METHODS[1:])
def test_classes_are_fitted_against_the_rest(rng, method):
    y, logits = multiclass(rng)
    probs = softmax(logits, 1)
    columns = np.column_stack(
        [
            pr.fit_calibrator(y == k, probs=p, method=method).apply(probs=p)
            for k, p in enumerate(probs.T)
        ]
    )
    for given in ({"probs": probs}, {"logits": logits}):
        actual = pr.fit_calibrator(y, **given, method=method).apply(**given)
        assert_allclose(actual, columns / columns.sum(1, keepdims=True), rtol=1e-6)


@every_method
@pytest.mark.parametrize("make", [binary, multiclass])
def test_absent_rows_and_the_scale_of_weights_change_nothing(rng, method, make):
    y, logits = make(rng)
    weights = rng.random(len(y))
    expected = pr.fit_calibrator(y, logits=logits, weights=weights, method=method)
    padded = pr.fit_calibrator(
        np.r_[-100, 77, y],
        logits=np.concatenate([logits[:2] * np.nan, logits]),
        weights=np.r_[1, 0, weights * 1e-40],
        ignore_index=-100,
        method=method,
    )
    assert_allclose(padded.apply(logits=logits), expected.apply(logits=logits), rtol=1e-9)


@every_method
def test_groups_are_fitted_alone_in_any_layout(rng, method):
    y, logits = multiclass(rng, 1200)
    groups = np.array(["b", None, "a"])
    stacked = logits.reshape(3, 400, 4).transpose(0, 2, 1)
    fitted = pr.fit_calibrator(
        y.reshape(3, -1), logits=stacked, axis=1, groups=groups, method=method
    )
    actual = fitted.apply(logits=stacked, axis=1, groups=groups)
    assert fitted.groups == ("a", "b", None)
    for labels, rows, result in zip(y.reshape(3, -1), stacked, actual, strict=True):
        alone = pr.fit_calibrator(labels, logits=rows.T, method=method)
        assert_allclose(result.T, alone.apply(logits=rows.T), rtol=1e-12)


@every_method
def test_binary_predictions_in_any_form(rng, method):
    y, logits = binary(rng)
    probs = expit(logits)
    fitted = pr.fit_calibrator(y, probs=probs, method=method)
    expected = fitted.apply(probs=probs)
    assert_allclose(fitted.apply(probs=np.c_[1 - probs, probs]), np.c_[1 - expected, expected])
    assert_allclose(fitted.apply(probs=probs[:, None]), expected[:, None])
    assert_allclose(fitted.apply(probs=probs.reshape(5, -1), axis=None), expected.reshape(5, -1))
    assert_allclose(fitted.apply(logits=logit(probs[0])), expected[0])

    names, columns = pd.Series(np.where(y, "ill", "well")), np.c_[probs, 1 - probs]
    options = {"classes": ["ill", "well"], "pos_label": "ill", "groups": [0] * len(y)}
    named = pr.fit_calibrator(names, probs=columns, method=method, **options)
    assert_allclose(named.apply(probs=columns, groups=options["groups"])[:, 0], expected)


@every_method
@pytest.mark.parametrize("half", ["float16", "bfloat16"])
@pytest.mark.parametrize("make", [binary, multiclass])
def test_half_precision_tensors(rng, method, half, make):
    torch = pytest.importorskip("torch")
    y, logits = make(rng)
    given = torch.tensor(logits, dtype=getattr(torch, half), requires_grad=True)
    actual, expected = (
        pr.fit_calibrator(y, logits=z, method=method).apply(logits=z)
        for z in (given, given.double())
    )
    assert actual.dtype == np.float32
    assert_allclose(actual, expected, rtol=1e-4)


@pytest.mark.parametrize("method", METHODS[:3])
def test_thread_count_changes_no_bit(rng, set_threads, method):
    y, logits = binary(rng, 300_000)
    fits = []
    for threads in (1, 3):
        set_threads(threads)
        fits.append(pr.fit_calibrator(y, logits=logits, method=method).parameters)
    assert fits[0] == fits[1]


def test_one_row_of_classes(rng):
    y, logits = multiclass(rng)
    fitted = pr.fit_calibrator(y, logits=logits, groups=y * 0)
    expected = softmax(logits[0] / fitted.temperature[0])
    assert_allclose(fitted.apply(logits=logits[0], groups=0), expected)


@every_method
def test_messages(rng, method):
    y, logits = binary(rng)
    groups = np.array(["a", "b"] * 250)
    fitted = pr.fit_calibrator(y, logits=logits, groups=groups, method=method)
    with pytest.raises(ValueError, match="groups is 'c' at row 1"):
        fitted.apply(logits=[0, 1], groups=["a", "c"])
    with pytest.raises(TypeError, match="pass groups="):
        fitted.apply(logits=[0, 1])
    with pytest.raises(ValueError, match=r"probs holds 1\.5 at row 1"):
        fitted.apply(probs=[0, 1.5], groups=["a", "b"])
    with pytest.raises(ValueError, match="3 classes"):
        fitted.apply(logits=[[0, 1, 2]], groups=["a"])
    with pytest.raises(ValueError, match="no finite optimum"):
        pr.fit_calibrator(y, logits=logits, weights=y * 0, method=method)
    logits[333] = np.nan
    for given in (groups, None):
        with pytest.raises(ValueError, match=r"logits holds NaN .* at row 333"):
            pr.fit_calibrator(y, logits=logits, groups=given, method=method)


def test_a_group_without_an_optimum_is_named():
    with pytest.raises(ValueError, match="in group 'b'"):
        pr.fit_calibrator([1, 1, 0, 1], logits=[1] * 4, groups=[*"aaab"])


def test_plot_draws_each_group(rng):
    y, logits = binary(rng)
    fitted = pr.fit_calibrator(y, logits=logits, groups=["_a", "$b$"] * 250, method="isotonic")
    probs, drawn = fitted.plot(Figure().subplots()).lines[2].get_data()
    assert_allclose(drawn, fitted.apply(probs=probs, groups=["_a"] * len(probs)))
    assert_array_equal(fitted.groups, ["$b$", "_a"])
