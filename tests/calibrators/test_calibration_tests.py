"""The calibration test, and the table by group."""

import math
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

import poprisk as pr

SIMULATIONS = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "calibration_size.py"))
RUNS = 400


@pytest.mark.parametrize("scenario", SIMULATIONS["SCENARIOS"], ids=lambda scenario: scenario.name)
def test_rejection_rates(scenario):
    rejections = round(SIMULATIONS["rejection_rate"](scenario, RUNS) * RUNS)
    # So few runs can only show that the rate is not clearly outside its range.
    assert stats.binom.cdf(rejections, RUNS, scenario.low) > 0.05
    assert stats.binom.sf(rejections - 1, RUNS, scenario.high) > 0.05


@pytest.mark.parametrize("weighted", [False, True])
def test_statistic_looks_only_between_ties(rng, isa, weighted):
    probs = rng.random(300).round(1)
    y = rng.choice([0, 0.5, 1], 300)
    weights = rng.random(300) if weighted else np.ones(300)
    farthest = max(abs((weights * (y - probs))[probs <= t].sum()) for t in probs)
    test = pr.calibration_test(y, probs=probs, weights=weights * 1e200 if weighted else None)
    assert test.deviation == pytest.approx(farthest / weights.sum())
    assert test.statistic == pytest.approx(farthest / math.sqrt(weights**2 @ (probs * (1 - probs))))


@pytest.mark.parametrize(
    "sizes",
    [[1], [1, 1], [1] * 5, [1] * 100, [9, 1], [1, 9], [50] + [1] * 50, [1] * 50 + [50], [98, 1, 1]],
)
def test_pvalue_is_that_of_a_gaussian_walk(rng, sizes):
    rows = np.array(sizes) * (10_000 // sum(sizes))
    probs = (0.5 + 1e-9 * np.arange(len(rows))).repeat(rows)
    steps = rng.standard_normal((200_000, len(rows))) * np.sqrt(rows / rows.sum())
    farthest = np.abs(steps.cumsum(1)).max(1)
    for distance in (0.2, 0.7, 1.5, 2.2):
        test = pr.calibration_test(probs + distance * 0.5 / 100, probs=probs)
        assert test.statistic == pytest.approx(distance)
        assert test.pvalue == pytest.approx((farthest >= distance).mean(), rel=0.03)


@pytest.mark.parametrize("rate", [0.001, 0.02, 0.2, 0.5, 0.97])
@pytest.mark.parametrize("rows", [1, 5, 40, 300])
def test_group_pvalues_are_valid_for_every_binomial_outcome(rate, rows):
    counts = np.arange(rows + 1)
    y = np.arange(rows) < counts[:, None]
    table = pr.group_calibration(y.ravel(), probs=np.full(y.size, rate), groups=counts.repeat(rows))
    as_extreme = stats.binom.pmf(table.group.astype(int), rows, rate).cumsum()
    assert (as_extreme <= table.raw_pvalue * (1 + 1e-9) + 1e-300).all()


def test_one_rare_event_is_not_evidence():
    assert pr.calibration_test(np.arange(1000) == 0, probs=np.full(1000, 1e-4)).pvalue > 0.095


def test_sure_forecasts():
    assert pr.calibration_test([0, 1], probs=[0, 1]).pvalue == 1
    assert pr.calibration_test([1, 1], probs=[0, 1]).pvalue == 0


def test_repeating_rows_within_clusters_adds_no_evidence(rng):
    probs = np.full(500, 0.3)
    y = rng.random(500) < 0.35
    once = pr.calibration_test(y, probs=probs)
    repeated = pr.calibration_test(
        y.repeat(7), probs=probs.repeat(7), clusters=np.arange(3500) // 7
    )
    assert repeated.design_effect == pytest.approx(7)
    assert repeated.pvalue == pytest.approx(once.pvalue)


def test_table_equals_each_group_alone(rng):
    probs, weights = rng.random(3000).round(2), rng.random(3000)
    groups = pd.DataFrame({"site": rng.choice(["a", "b", None], 3000), "old": probs > 0.3})
    y = rng.random(3000) < probs + 0.2 * (groups.site == "b").to_numpy(bool)
    clusters = rng.integers(300, size=3000)
    table = pr.group_calibration(y, probs=probs, groups=groups, weights=weights, clusters=clusters)
    assert {key[0] for key in table.group[:2]} == {"b"}
    assert len(table) == 6
    for row in pd.DataFrame(table.to_dict()).itertuples():
        site, old = row.group
        inside = ((groups.site.fillna("") == (site or "")) & (groups.old == old)).to_numpy(bool)
        given = {"probs": probs, "weights": weights * inside}
        alone = pr.group_calibration(y, **given, groups=inside, clusters=clusters)
        assert row.rows == inside.sum()
        assert row.predicted == pytest.approx(np.average(probs, weights=weights * inside))
        assert row.observed == pytest.approx(np.average(y, weights=weights * inside))
        assert row.error == pytest.approx(pr.calibration_error(y, **given))
        assert [row.raw_pvalue] == pytest.approx(alone.pvalue, rel=1e-9, abs=0)
    holm = [min(1, max((6 - j) * table.raw_pvalue[j] for j in range(i + 1))) for i in range(6)]
    assert_allclose(table.pvalue, holm)


def test_noise_is_the_error_of_calibrated_groups(rng):
    probs = rng.random(40_000)
    table = pr.group_calibration(
        rng.random(40_000) < probs, probs=probs, groups=np.arange(40_000) // 40
    )
    assert table.noise.mean() == pytest.approx(table.error.mean(), rel=0.03)
    assert repr(table).endswith("... and 980 more")


def test_multiclass_sequences_with_padding(rng):
    logits = rng.normal(size=(30, 20, 3))
    y = (2 * logits + rng.gumbel(size=logits.shape)).argmax(-1)
    y[:, 15:], logits[:, 15:] = -100, np.nan
    probs, labels = softmax(logits[:, :15], -1).reshape(-1, 3), y[:, :15].ravel()
    padded = {"logits": logits, "ignore_index": -100, "clusters": np.arange(30)}
    flat = {"clusters": np.arange(30).repeat(15)}
    top = pr.calibration_test(labels == probs.argmax(1), probs=probs.max(1), **flat)
    assert pr.calibration_test(y, **padded).to_dict() == pytest.approx(top.to_dict())
    each = [pr.calibration_test(labels == k, probs=probs[:, k], **flat).pvalue for k in range(3)]
    assert pr.calibration_test(y, **padded, kind="classwise").pvalue == pytest.approx(3 * min(each))
    table = pr.group_calibration(y, **padded, groups=np.arange(30) // 15, kind="classwise")
    for group, label, observed in zip(table.group, table.label, table.observed, strict=True):
        assert observed == pytest.approx((labels.reshape(2, -1)[group] == label).mean())
    assert table.rows.tolist() == [225] * 6


def test_no_rows_present():
    absent = {"probs": [0.2, 0.4], "weights": [0, 0]}
    with pytest.warns(pr.UndefinedMetricWarning):
        assert math.isnan(pr.calibration_test([0, 1], **absent).pvalue)
    with pytest.warns(pr.UndefinedMetricWarning):
        assert not pr.group_calibration([0, 1], **absent, groups=[1, 2])


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="clusters is missing at row 1"):
        pr.calibration_test([0, 1], probs=[0.2, 0.4], clusters=["a", None])
    with pytest.raises(ValueError, match="kind is 'all'"):
        pr.calibration_test([0, 1], probs=[0.2, 0.4], kind="all")
    with pytest.raises(ValueError, match="different pandas indexes"):
        pr.group_calibration(pd.Series([0, 1]), probs=[0.2, 0.4], groups=pd.Series([1, 2], [1, 0]))


def test_plot_keeps_names_as_text():
    table = pr.group_calibration([1] * 40, probs=[0.5] * 40, groups=["$a^$"] * 38 + ["b"] * 2)
    ax = table.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [line.get_ydata().tolist() for line in ax.lines] == [[0], [1]]
