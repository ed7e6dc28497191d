"""Reliability curves, their bands and their plots."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression

import poprisk as pr

METHODS = ["isotonic", "binned", "smooth", "exact"]


def test_tied_forecasts_are_fitted_together():
    curve = pr.reliability([1, 0, 0, 1], probs=[0.1, 0.2, 0.2, 0.2])
    assert (curve.observed.tolist(), curve.lowest, curve.highest) == ([0.5], 0.1, 0.2)


def test_isotonic(binary):
    y, probs, weights = binary
    curve = pr.reliability(y, probs=probs, weights=weights, level=None)
    expected = IsotonicRegression().fit_transform(probs, y, sample_weight=weights)
    blocks = np.searchsorted(curve.highest, probs)
    np.testing.assert_allclose(curve.observed[blocks], expected, rtol=1e-12)
    np.testing.assert_allclose(curve.weight, np.bincount(blocks, weights), rtol=1e-12)
    assert (curve.lowest[blocks] <= probs).all()
    assert np.isnan(curve.band_low).all()


def test_binned(binary):
    y, probs, _ = binary
    curve = pr.reliability(y, probs=probs, method="binned", bins=10)
    expected = calibration_curve(y, probs, n_bins=10, strategy="uniform")
    np.testing.assert_allclose([curve.observed, curve.predicted], expected, rtol=1e-12)


@pytest.mark.parametrize("span", [1, 0.01])
@pytest.mark.parametrize("rows", [37, 150_000])
def test_uniform_bins_need_no_sort(isa, dtype, rng, monkeypatch, span, rows):
    monkeypatch.delattr("poprisk._calibration.diagram.forecasts_of")
    probs = (span * rng.random(rows) ** 3).astype(dtype)
    y, weights = rng.random(rows) < probs, rng.integers(3, size=rows)
    given = np.where(weights > 0, probs, np.nan)
    curve = pr.reliability(y, probs=given, weights=weights, method="binned", bins=256)
    table = pd.DataFrame({"p": probs.astype(float), "y": y}).loc[np.arange(rows).repeat(weights)]
    bins = table.groupby(np.ceil(table.p * 256))
    ends = [curve.weight, curve.lowest, curve.highest]
    np.testing.assert_array_equal(ends, [bins.size(), bins.p.min(), bins.p.max()])
    np.testing.assert_allclose([curve.predicted, curve.observed], bins.mean().T, rtol=1e-12)
    counts, edges, _ = curve.plot(Figure().add_subplot()).patches[0].get_data()
    assert edges[-1] == (1 if span == 1 else table.p.max())
    expected = np.histogram(table.p, edges)[0]
    np.testing.assert_allclose(counts / counts.sum(), expected / len(table), atol=1e-4)


def test_exact_has_a_binomial_band(binary):
    y, probs, _ = binary
    probs = probs.round(1)
    table = pd.DataFrame(pr.reliability(y, probs=probs, method="exact", level=0.9).to_dict())
    expected = pd.Series(y).groupby(probs).agg(["mean", "size"])
    np.testing.assert_array_equal(table.predicted, expected.index)
    np.testing.assert_allclose(table[["observed", "weight"]], expected)
    ends = stats.binom.interval(0.9, expected["size"], expected.index)
    np.testing.assert_allclose(
        [table.band_low * table.weight, table.band_high * table.weight], ends
    )


def test_smooth_is_a_kernel_mean(binary):
    y, probs, weights = binary
    curve = pr.reliability(y, probs=probs, weights=weights, method="smooth", bandwidth=0.05)
    centres = np.linspace(probs.min(), probs.max(), len(curve.observed))
    kernel = stats.norm.pdf(centres[:, None], probs, 0.05) * weights
    np.testing.assert_allclose(curve.observed, kernel @ y / kernel.sum(1), atol=5e-4)
    np.testing.assert_allclose(curve.predicted, kernel @ probs / kernel.sum(1), atol=5e-4)


def calibrated_draw(rng, design, rows=1500):
    """Calibrated forecasts. The rows of a cluster have similar forecasts and one random draw."""
    probs, luck, options = rng.random(rows), rng.random(rows), {}
    if design == "weights":
        options["weights"] = rng.exponential(size=rows)
    elif design == "clusters":
        clusters = options["clusters"] = np.arange(rows) // 6
        probs, luck = 0.95 * probs[clusters] + 0.05 * probs, luck[clusters]
    return luck < probs, probs, options


def share_inside(curve, at):
    band = curve._band
    if curve.method == "isotonic":
        fitted = curve.observed[np.searchsorted(curve.highest, at)]
    else:
        fitted = np.interp(at, curve.predicted, curve.observed)
    low, high = (np.interp(at, band.probs, end) for end in (band.low, band.high))
    return ((low <= fitted) & (fitted <= high)).mean()


@pytest.mark.parametrize("design", ["plain", "weights", "clusters"])
@pytest.mark.parametrize("method", ["isotonic", "binned", "smooth"])
def test_the_band_holds_a_calibrated_curve(method, design, rng):
    shares = []
    for seed in range(30):
        y, probs, options = calibrated_draw(rng, design)
        options |= {"method": method, "bandwidth": 0.03, "resamples": 100, "seed": seed}
        curve = pr.reliability(y, probs=probs, level=0.9, **options)
        at = curve.predicted if method == "binned" else np.linspace(0.05, 0.95, 19)
        shares.append(share_inside(curve, at))
    assert 0.84 < np.mean(shares) < 0.96


@pytest.mark.parametrize("method", METHODS)
def test_repeated_rows_in_one_cluster_narrow_no_band(method, rng):
    probs = rng.integers(1, 10, 900) / 10
    y = rng.random(900) < probs

    def width(*, copies, **options):
        curve = pr.reliability(
            y.repeat(copies), probs=probs.repeat(copies), method=method, **options
        )
        return np.mean(curve.band_high - curve.band_low)

    assert width(copies=9) < 0.45 * width(copies=1)
    clustered = width(copies=9, clusters=np.arange(900).repeat(9))
    assert clustered == pytest.approx(width(copies=1), rel=0.1)


def test_only_a_present_row_needs_a_cluster():
    options = {"probs": [0.2, 0.4, 0.9], "clusters": ["a", None, "b"]}
    assert pr.reliability([0, -1, 1], ignore_index=-1, **options).weight.sum() == 2
    with pytest.raises(ValueError, match="clusters is missing at row 1"):
        pr.reliability([0, 0, 1], **options)


def test_the_seed_decides_the_band(binary):
    y, probs, _ = binary
    first, again, other = (pr.reliability(y, probs=probs, seed=s).band_low for s in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_classwise_gives_a_curve_per_class(multiclass):
    y, logits, _ = multiclass
    curves = pr.reliability(y, logits=logits, kind="classwise", level=None)
    counts = [curve.observed @ curve.weight for curve in curves]
    np.testing.assert_allclose(counts, np.bincount(y, minlength=logits.shape[1]))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("probs", [[0.3], [0.0, 1.0], [1.0, 1.0], [1e-9, 2e-9]], ids=str)
def test_few_rows(method, probs):
    clusters = np.arange(len(probs))
    curve = pr.reliability(np.ones(len(probs)), probs=probs, method=method, clusters=clusters)
    np.testing.assert_allclose(curve.observed, 1)
    assert ((curve.band_low >= 0) & (curve.band_low <= curve.band_high)).all()


@pytest.mark.parametrize("method", METHODS)
def test_plots_share_axes_and_keep_text_as_it_is(binary, method):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    y, probs, _ = binary
    ax = figure.subplots()
    curve = pr.reliability(y, probs=probs, method=method, resamples=20)
    assert curve.plot(ax, label=r"$\oops$") is curve.plot(ax) is ax
    figure.draw_without_rendering()
    diagonal, first, second = ax.lines
    assert diagonal.get_xydata().tolist() == [[0, 0], [1, 1]]
    assert set(first.get_ydata()) == set(curve.observed)
    assert first.get_color() != second.get_color()


def test_the_plot_of_rare_events_shows_their_corner(rng):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    probs = rng.uniform(0, 0.01, 50_000)
    y = rng.random(len(probs)) < 4 * probs
    ax = pr.reliability(y, probs=probs, resamples=20).plot(figure.subplots())
    assert 0.01 < ax.get_xlim()[1] < 0.011
    assert 0.04 < ax.get_ylim()[1] < 0.2
    pr.reliability(y, probs=100 * probs, level=None).plot(ax)
    assert ax.get_xlim()[1] > 1
