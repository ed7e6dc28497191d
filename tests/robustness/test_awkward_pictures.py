"""Pictures of results that are valid but awkward to draw."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import poprisk as pr

LONG_NAMES = [f"a_model_with_a_very_long_name_lr0.{k}_seed0_and_a_long_ending" for k in (1, 3)]


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def data(rng):
    probs = rng.random(600)
    return rng.random(600) < probs, probs


def curves(ax):
    return [line for line in ax.lines if line.get_gid()]


def ticks(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


@pytest.mark.parametrize("thresholds", [[0.5], [0.1, 0.5, 0.9]])
@pytest.mark.parametrize("kind", ["roc", "precision_recall", "cost"])
def test_given_thresholds_are_points_and_not_steps(ax, data, kind, thresholds):
    sweep = pr.sweep(data[0], probs=data[1], thresholds=thresholds)
    sweep.plot(ax, kind, costs=pr.Costs(fn=3) if kind == "cost" else None)
    (line,) = curves(ax)
    assert (line.get_marker(), line.get_drawstyle()) == ("o", "default")
    assert len(line.get_xdata()) == len(thresholds)


def test_an_infinite_threshold_keeps_its_sign(ax):
    pr.sweep([1, 1, 0], logits=[-np.inf, 1, 0]).plot(ax, "cost", costs=pr.Costs(fn=3))
    assert "Lowest: 0.333 at -inf" in ax.get_legend_handles_labels()[1]


def test_a_narrow_class_keeps_its_peak(ax):
    pr.MixturePopulation([stats.norm(0, 0.001), stats.norm(2, 10)], [0.5, 0.5]).plot(ax)
    assert ax.lines[0].get_ydata().max() == pytest.approx(stats.norm(0, 0.001).pdf(0) / 2)


def test_gaps_between_discrete_values_are_empty(ax):
    parts = [stats.rv_discrete(values=([0, 1, 10], p)) for p in ([0.5, 0.3, 0.2], [0.2, 0.3, 0.5])]
    pr.MixturePopulation(parts, [0.5, 0.5]).plot(ax)
    assert ax.lines[0].get_xdata().tolist() == [0, 1, 2, 9, 10]
    assert ax.lines[0].get_ydata() == pytest.approx([0.25, 0.15, 0, 0, 0.1])


def test_long_names_stay_apart(ax, data):
    y, probs = data
    comparison = pr.compare(
        "roc_auc", y, probs=dict(zip(LONG_NAMES, (probs, probs**2 % 0.5), strict=True))
    )
    report = pr.evaluate(y, probs=probs, groups=LONG_NAMES * 300)
    for text in " ".join(ticks(comparison.plot(ax))), str(comparison), str(report):
        assert "r0.1" in text
        assert "r0.3" in text


def test_names_that_print_alike_are_numbered(ax, data):
    table = pr.group_calibration(data[0], probs=data[1], groups=[1, "1", None] * 200)
    assert sorted(ticks(table.plot(ax))) == ["(missing)", "1", "1 (2)"]


def test_rare_predictions_stay_in_the_picture(ax, data):
    pr.reliability(data[0], probs=data[1] / 50, method="binned").plot(ax)
    assert np.quantile(data[1] / 50, 0.99) < ax.get_xlim()[1] < 0.05


def test_calibrators_on_one_axes_differ_in_colour(ax, data):
    for method in "platt", "isotonic":
        pr.fit_calibrator(data[0], probs=data[1], method=method).plot(ax)
    assert len({line.get_color() for line in curves(ax)}) == 2


def test_a_map_per_class_has_a_legend(ax, rng):
    y, logits = rng.integers(3, size=300), rng.normal(size=(300, 3))
    pr.fit_calibrator(y, logits=logits, method="platt").plot(ax)
    assert [text.get_text() for text in ax.get_legend().texts] == ["class 0", "class 1", "class 2"]


def test_categories_say_how_many_are_left_out(ax):
    x = [f"{k}{'x' * 200}" for k in range(40)] * 2
    pr.DiscretePopulation(x, [0] * 40 + [1] * 40).plot(ax)
    assert "30 commonest of 40" in ax.get_xlabel()
    assert max(map(len, ticks(ax))) <= 40
