"""`calibration_error` against plain NumPy."""

import math

import ml_dtypes
import numpy as np
import pytest
from scipy import optimize, special, stats

import poprisk as pr
from poprisk._calibration.bins import batch_bin_sums
from poprisk._calibration.error import binned_error, error_of, noise_of
from poprisk._calibration.forecasts import forecasts_of
from poprisk._inputs import class_batch


def uniform_codes(probs, bins):
    edges = (np.arange(1, bins) / bins).astype(probs.dtype).astype(float)
    return np.searchsorted(edges, probs.astype(float))


def reference(y, probs, weights, codes, norm="l1"):
    gaps, shares = [], []
    for code in np.unique(codes):
        rows = codes == code
        gaps.append(abs(np.average(probs[rows].astype(float) - y[rows], weights=weights[rows])))
        shares.append(weights[rows].sum())
    if norm == "max":
        return max(gaps)
    power = int(norm[1])
    return np.average(np.power(gaps, power), weights=shares) ** (1 / power)


@pytest.mark.parametrize(
    ("y", "probs", "options", "expected"),
    [
        ([1, 0, 1, 0], [0, 0.25, 0.75, 1], {"bins": 2}, 3 / 8),
        ([0, 1], [0.25, 0.5], {"bins": 2}, 1 / 8),
        ([1, 0, 0, 0], [0.75] * 4, {"strategy": "quantile"}, 1 / 2),
        ([0.5, 1], [0.25, 0.25], {}, 1 / 2),
    ],
    ids=["0 and 1", "on an edge", "tied quantiles", "a tied game"],
)
def test_hard_inputs(y, probs, options, expected, dtype, isa):
    assert pr.calibration_error(y, probs=np.array(probs, dtype), **options) == expected


@pytest.mark.parametrize("norm", ["l1", "l2", "max"])
def test_binned(binary, norm, dtype, isa):
    y, probs, weights = binary
    probs = probs.astype(dtype)
    tolerance = 1e-5 if dtype is np.float32 else 1e-12
    for given, used in ((None, np.ones(len(y))), (weights, weights)):
        expected = reference(y, probs, used, uniform_codes(probs, 15), norm)
        expected = pytest.approx(expected, rel=tolerance)
        assert pr.calibration_error(y, probs=probs, weights=given, norm=norm) == expected
        logits = special.logit(probs)
        assert pr.calibration_error(y, logits=logits, weights=given, norm=norm) == expected


@pytest.mark.parametrize("precision", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
@pytest.mark.parametrize("bins", [1, 3, 10, 15, 49, 1000, 100_000])
def test_edges_are_taken_at_the_precision_of_the_probabilities(precision, bins, isa):
    edges = np.linspace(0, 1, bins + 1)[:: max(bins // 1000, 1)]
    edges = (np.rint(edges * bins) / bins).astype(precision)
    probs = np.concatenate([edges, *(np.nextafter(edges, precision(end)) for end in (0, 1))])
    batch = class_batch(np.zeros(len(probs)), "probs", probs)
    expected = np.bincount(uniform_codes(probs, bins), minlength=bins)
    np.testing.assert_array_equal(batch_bin_sums(batch, bins).weight[0], expected)
    curve = pr.reliability(batch.truth, probs=probs, method="binned", bins=bins, level=None)
    np.testing.assert_array_equal(curve.weight, expected[expected > 0])


@pytest.mark.parametrize("decimals", [1, 12])
def test_quantile_bins_hold_equal_weight_and_split_no_tie(binary, decimals):
    y, probs, weights = binary
    probs = probs.round(decimals)
    edges = np.quantile(probs, np.arange(1, 7) / 7, weights=weights, method="inverted_cdf")
    expected = reference(y, probs, weights, np.searchsorted(edges, probs))
    actual = pr.calibration_error(y, probs=probs, weights=weights, bins=7, strategy="quantile")
    assert actual == pytest.approx(expected, rel=1e-12)


def test_equal_weights_leave_quantile_bins_where_they_are(binary):
    y, probs = (column[:3000] for column in binary[:2])
    options = {"probs": probs, "strategy": "quantile", "norm": "l2"}
    expected = pytest.approx(pr.calibration_error(y, **options), rel=1e-12)
    assert pr.calibration_error(y, weights=np.full(3000, 0.1), **options) == expected


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_debiased(binary, strategy):
    y, probs = (column[:300] for column in binary[:2])
    codes = uniform_codes(probs, 5) if strategy == "uniform" else probs.argsort().argsort() // 60
    sizes = np.bincount(codes)
    rates = np.bincount(codes, y) / sizes
    gaps = abs(np.bincount(codes, probs) / sizes - rates)
    squared = np.average(gaps**2 - rates * (1 - rates) / (sizes - 1), weights=sizes)
    stds = np.sqrt(rates * (1 - rates) / sizes)
    plain = np.average(2 * gaps - stats.foldnorm.mean(gaps / stds, scale=stds), weights=sizes)
    options = {"probs": probs, "method": "debiased", "bins": 5, "strategy": strategy}
    assert pr.calibration_error(y, norm="l2", **options) == pytest.approx(squared**0.5, rel=1e-12)
    assert pr.calibration_error(y, **options) == pytest.approx(plain, rel=1e-12)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_debiasing_takes_nothing_from_outcomes_without_noise(strategy):
    probs, y = np.repeat([0.2, 0.7], 5), np.repeat([0.3, 0.6], 5)
    error = pr.calibration_error(y, probs=probs, method="debiased", norm="l2", strategy=strategy)
    assert error == pytest.approx(0.1, rel=1e-12)


def test_the_weighted_debiased_square_is_unbiased(rng):
    probs, weights = np.repeat([0.2, 0.7], 150), rng.exponential(size=300)
    draws = rng.random((1500, 300)) < probs + 0.15
    options = {"probs": probs, "weights": weights, "norm": "l2"}
    debiased = [pr.calibration_error(y, method="debiased", **options) ** 2 for y in draws]
    assert abs(np.mean(debiased) - 0.15**2) < 3 * stats.sem(debiased)
    plain = [pr.calibration_error(y, **options) ** 2 for y in draws]
    assert np.mean(plain) - 0.15**2 > 5 * stats.sem(plain)


def test_smooth_is_the_fixed_point_of_a_reflected_kernel(binary, dtype):
    y, probs, weights = (column[:400] for column in binary)
    probs[:20] = np.repeat([0, 1], 10)
    points = (np.arange(1000)[:, None] + 0.5) / 1000

    def excess(width):
        images = (probs, -probs, 2 - probs)
        kernel = sum(stats.norm.pdf(points, image, width) for image in images)
        return abs(kernel @ (weights * (probs - y))).mean() / weights.sum() - width

    actual = pr.calibration_error(y, probs=probs.astype(dtype), weights=weights, method="smooth")
    assert actual == pytest.approx(optimize.brentq(excess, 0.01, 0.3), rel=1e-4)


@pytest.mark.filterwarnings("ignore")
def test_smooth_agrees_with_relplot_to_its_step_of_bandwidth(binary):
    relplot = pytest.importorskip("relplot")
    y, probs, _ = binary
    expected = pytest.approx(relplot.smECE(probs, y), abs=2**-10)
    assert pr.calibration_error(y, probs=probs, method="smooth") == expected


@pytest.mark.parametrize(("y", "p", "expected"), [(0, 1.0, 1), (1, 1.0, 0), (0, 1e-9, 1e-9)])
def test_smooth_at_the_extremes(y, p, expected):
    actual = pr.calibration_error([y] * 3, probs=[p] * 3, method="smooth")
    assert actual == pytest.approx(expected, rel=1e-6, abs=0)


def test_top_label(multiclass, dtype, isa):
    y, logits, weights = multiclass
    probs = special.softmax(logits, 1)
    top = probs.max(1)
    expected = reference(probs.argmax(1) == y, top, weights, uniform_codes(top, 15))
    expected = pytest.approx(expected, rel=1e-5 if dtype is np.float32 else 1e-12)
    logits, one_hot = logits.astype(dtype), np.eye(logits.shape[1])[y]
    assert pr.calibration_error(y, logits=logits, weights=weights) == expected
    assert pr.calibration_error(y, probs=probs.astype(dtype), weights=weights) == expected
    assert pr.calibration_error(one_hot, logits=logits, weights=weights) == expected
    assert pr.calibration_error(y, logits=logits.T, axis=0, weights=weights) == expected


def test_a_tie_goes_to_the_lowest_class_and_masked_classes_count_for_nothing():
    assert pr.calibration_error([1, 1], logits=[[-np.inf, 3, 3, 3, 3]] * 2) == 0.75


@pytest.mark.parametrize(
    "options",
    [{}, {"norm": "max"}, {"strategy": "quantile"}, {"method": "debiased", "norm": "l2"}],
    ids=str,
)
def test_classwise_takes_the_same_norm_over_classes(multiclass, options):
    y, logits, weights = multiclass
    errors = np.array(
        [
            pr.calibration_error(y == k, probs=column, weights=weights, **options)
            for k, column in enumerate(special.softmax(logits, 1).T)
        ]
    )
    norms = {"l1": errors.mean(), "l2": math.sqrt((errors**2).mean()), "max": errors.max()}
    actual = pr.calibration_error(y, logits=logits, weights=weights, kind="classwise", **options)
    assert actual == pytest.approx(norms[options.get("norm", "l1")], rel=1e-10)


@pytest.mark.parametrize("method", ["binned", "debiased", "smooth"])
def test_a_ranking_gives_what_one_pass_gives(binary, method):
    y, probs, weights = binary
    logits = special.logit(probs)
    forecasts = forecasts_of(class_batch(y, "logits", logits, weights), ordered=True)
    expected = pr.calibration_error(y, logits=logits, weights=weights, method=method)
    assert error_of(forecasts, method=method) == pytest.approx(expected, rel=1e-9)


def test_groups_in_one_pass(binary):
    y, probs, weights = binary
    groups = np.arange(len(y)) % 3
    errors = binned_error(batch_bin_sums(class_batch(y, "probs", probs, weights), 10, groups, 4))
    expected = [
        reference(y[k::3], probs[k::3], weights[k::3], uniform_codes(probs[k::3], 10))
        for k in range(3)
    ]
    np.testing.assert_allclose(errors, [*expected, np.nan], rtol=1e-12)


@pytest.mark.parametrize(("rows", "p"), [(1, 0.3), (5, 0.02), (40, 0.5), (999, 0.9), (7, 1.0)])
def test_noise_is_the_mean_error_of_binomial_outcomes(rows, p):
    counts = np.arange(rows + 1)
    expected = stats.binom.pmf(counts, rows, p) @ abs(counts / rows - p)
    forecasts = forecasts_of(class_batch(np.zeros(rows), "probs", np.full(rows, p)))
    assert noise_of(forecasts) == pytest.approx(expected, rel=1e-9)


def test_threads_change_no_bit(rng, set_threads):
    probs = rng.random(300_001).astype(np.float32)
    y = rng.random(len(probs)) < probs**2
    results = []
    for threads in (1, 3):
        set_threads(threads)
        results.append((pr.calibration_error(y, probs=probs), repr(pr.decompose(y, probs=probs))))
    assert results[0] == results[1]
    expected = reference(y, probs, np.ones(len(y)), uniform_codes(probs, 15))
    assert results[0][0] == pytest.approx(expected, rel=1e-6)
