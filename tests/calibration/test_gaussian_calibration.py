"""`gaussian_calibration` against SciPy's normal distribution."""

import numpy as np
import pytest
from scipy import optimize, stats

import poprisk as pr
from poprisk._calibration.gaussian import gaussian_calibration_of, gaussian_sums
from poprisk._inputs import gaussian_batch


@pytest.fixture
def forecasts(rng):
    """Three outputs: too wide, right and too narrow."""
    mean, std = rng.standard_normal((2001, 3)), rng.uniform(0.5, 2, (2001, 3))
    y = mean + std * [0.5, 1, 3] * rng.standard_normal(mean.shape)
    return y, mean, std, rng.exponential(size=2001)


@pytest.mark.parametrize("kind", ["std", "var", "log_var"])
def test_each_output(forecasts, kind, dtype, isa):
    y, mean, std, weights = (column.astype(dtype) for column in forecasts)
    spread = {"std": std, "var": std**2, "log_var": 2 * np.log(std)}[kind]
    result = pr.gaussian_calibration(y, mean=mean, weights=weights, **{kind: spread})
    y, mean, std, weights = (column.astype(float) for column in (y, mean, std, weights))
    tolerance = 1e-5 if dtype is np.float32 else 1e-12
    for output, z in enumerate(((y - mean) / std).T):
        inside = abs(z[:, None]) <= stats.norm.ppf(0.5 + result.levels / 2)
        coverage = np.average(inside, 0, weights)
        pit = np.histogram(stats.norm.cdf(z), 20, (0, 1), weights=weights)[0] / weights.sum()
        fine = np.linspace(0, 1, 100_001)
        area = np.trapezoid(abs(np.interp(fine, result.levels, coverage) - fine), fine)
        np.testing.assert_allclose(result.coverage[output], coverage, rtol=tolerance)
        np.testing.assert_allclose(result.pit[output], pit, atol=1e-12)
        assert result.miscalibration_area[output] == pytest.approx(area, abs=1e-8)
        sharpness = np.average(std[:, output] ** 2, weights=weights) ** 0.5
        assert result.sharpness[output] == pytest.approx(sharpness, rel=tolerance)


def test_scale_maximises_the_likelihood(forecasts):
    y, mean, std, weights = forecasts
    best = optimize.minimize_scalar(
        lambda scale: -weights @ stats.norm.logpdf(y, mean, scale * std).sum(1), bounds=(0.1, 10)
    )
    result = pr.gaussian_calibration(y, mean=mean, std=std, weights=weights, axis=None)
    assert result.scale == pytest.approx(best.x, rel=1e-5)


def test_outputs_on_any_axis_and_a_spread_that_broadcasts(forecasts):
    y, mean, _, _ = forecasts
    std = np.array([1.0, 2, 3])
    expected = np.sqrt((((y - mean) / std) ** 2).mean(0))
    np.testing.assert_allclose(pr.gaussian_calibration(y, mean=mean, std=std).scale, expected)
    turned = pr.gaussian_calibration(y.T, mean=mean.T, std=std[:, None], axis=0)
    np.testing.assert_allclose(turned.scale, expected)
    assert isinstance(pr.gaussian_calibration(y[:, :1], mean=mean[:, :1], std=1).scale, float)


def test_sums_merge(forecasts):
    y, mean, std, _ = forecasts
    halves = (gaussian_batch(y[k::2], mean[k::2], None, std[k::2], None) for k in range(2))
    merged = gaussian_calibration_of(sum(gaussian_sums(*half, -1) for half in halves))
    for name, values in pr.gaussian_calibration(y, mean=mean, std=std).to_dict().items():
        np.testing.assert_allclose(getattr(merged, name), values, rtol=1e-12)


def test_extreme_scores(isa):
    y = np.array([-1e30, 0, 1e30], np.float32)
    result = pr.gaussian_calibration(y, mean=0, std=np.full(3, 1e-20, np.float32), bins=4)
    np.testing.assert_allclose(result.pit * 3, [1, 1, 0, 1])
    assert result.scale == pytest.approx(1e50 * (2 / 3) ** 0.5)
    assert pr.gaussian_calibration([0, 1], mean=0, log_var=-3000.0).coverage[50] == 0.5


def test_a_row_of_weight_0_may_hold_anything(isa):
    result = pr.gaussian_calibration([3, np.nan], mean=[1, np.inf], std=[1, -1], weights=[1, 0])
    assert result.scale == 2


def test_an_output_without_rows_is_undefined():
    with pytest.warns(pr.UndefinedMetricWarning, match="output 1"):
        result = pr.gaussian_calibration([[2, 2]], mean=0, std=1, weights=[[1, 0]])
    np.testing.assert_array_equal(result.scale, [2, np.nan])
    assert np.isnan(result.coverage[1]).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"std": [1, 0]}, "std is 0 at row 1"),
        ({"y": [np.nan, 0]}, "y is nan at row 0"),
        ({"mean": [0, np.inf]}, "mean is inf at row 1"),
        ({"weights": [1, -1]}, "weights is -1 at row 1"),
        ({"bins": 15}, "must divide 200"),
        ({"y": 0, "mean": np.zeros((1, 90_000))}, "axis=None"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(ValueError, match=message):
        pr.gaussian_calibration(**{"y": [0, 1], "mean": [0, 0], "std": 1} | changes)


def test_plots_have_a_curve_per_output(forecasts):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    y, mean, std, _ = forecasts
    result = pr.gaussian_calibration(y, mean=mean, std=std)
    left, right = figure.subplots(1, 2)
    coverage = [line.get_ydata() for line in result.plot(left).lines[1:]]
    np.testing.assert_array_equal(coverage, result.coverage)
    densities = [line.get_ydata().mean() for line in result.plot_pit(right).lines[1:]]
    assert densities == pytest.approx([1, 1, 1])
