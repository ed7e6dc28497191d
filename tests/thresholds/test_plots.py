"""What the pictures hold."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import poprisk as pr

KINDS = {"roc": None, "precision_recall": None, "cost": pr.Costs(fn=5), "decision": None}


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.savefig(io.BytesIO(), format="png", dpi=30)


@pytest.mark.parametrize("kind", KINDS)
def test_long_curves_are_thinned_and_labelled(rng, ax, kind):
    y = rng.random(200_000) < 0.01
    sweep = pr.sweep(y, logits=rng.standard_normal(200_000) + 2 * y - 5)
    for label in ("_first", r"$\second$"):
        sweep.plot(ax, kind, costs=KINDS[kind], label=label)
    curves = [line for line in ax.lines if line.get_gid()]
    assert len({line.get_color() for line in curves}) == 2
    assert all(100 < len(line.get_xdata()) < 15_000 for line in curves)
    assert ax.get_xlabel()
    assert ax.get_ylabel()
    assert "_first" in ax.get_legend().get_texts()[0].get_text()
    x, height = curves[0].get_data()
    if kind == "roc":
        assert np.trapezoid(height, x) == pytest.approx(sweep.auc(), abs=1e-4)
    elif kind == "precision_recall":
        assert np.diff(x) @ height[1:] == pytest.approx(sweep.average_precision(), abs=1e-3)
    elif kind == "cost":
        assert height.min() == sweep.risk(KINDS[kind]).min()


def test_decision_curve(ax):
    pr.sweep([0, 1, 0, 1], probs=[0.1, 0.3, 0.4, 0.6], thresholds=[0.2, 0.5]).plot(ax, "decision")
    heights = {line.get_label(): line.get_ydata().tolist() for line in ax.lines}
    assert heights == {"Model": [0.4375, 0.25], "Treat all": [0.375, 0], "Treat none": [0, 0]}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("logits", [[0, 0], [np.inf, -np.inf]])
def test_degenerate_curves(ax, kind, logits):
    assert pr.sweep([0, 1], logits=logits).plot(ax, kind, costs=KINDS[kind]) is ax


def test_confusion_matrix(ax):
    pr.confusion(["$a^$", "b", "c", "c"], ["$a^$", "c", "c", "b"]).plot(ax)
    assert [text.get_text() for text in ax.texts] == list("100001011")
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("Truth", "Predicted")
