"""What a report holds, against scikit-learn, SciPy and the single metrics."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics

import poprisk as pr
from poprisk._reports.build import report_of
from poprisk._uncertainty.rows import read_rows
from poprisk._uncertainty.summary import Summary, add_sums, sums_of

approx = pytest.approx


def numbers(report):
    return report.to_pandas().drop(columns="note").to_numpy()


def same(expected, rel=1e-9):
    return approx(numbers(expected), rel=rel, nan_ok=True)


@pytest.fixture
def binary(rng):
    probs = rng.beta(1, 2, 900).round(2).clip(0.01, 0.99)
    return rng.random(900) < probs, probs


@pytest.fixture
def multiclass(rng):
    logits = 2 * rng.normal(size=(900, 12))
    return (logits + rng.gumbel(size=logits.shape)).argmax(1), logits


@pytest.mark.parametrize("weighted", [False, True])
def test_binary_values(binary, rng, weighted, isa):
    y, probs = binary
    weights = rng.lognormal(0, 0.5, 900) if weighted else None
    report = pr.evaluate(y, probs=probs, weights=weights, costs=pr.Costs(fp=1, fn=3))
    selected, constant = probs >= 0.25, np.full(900, np.average(y, weights=weights))
    for name, function, given in [
        ("cross_entropy", metrics.log_loss, probs),
        ("brier_score", metrics.brier_score_loss, probs),
        ("roc_auc", metrics.roc_auc_score, probs),
        ("average_precision", metrics.average_precision_score, probs),
        ("f1", metrics.f1_score, selected),
        ("mcc", metrics.matthews_corrcoef, selected),
        ("balanced_accuracy", metrics.balanced_accuracy_score, selected),
    ]:
        assert report[name].value == approx(function(y, given, sample_weight=weights))
        if given is probs:
            assert report[name].baseline == approx(function(y, constant, sample_weight=weights))
    matrix = metrics.confusion_matrix(y, selected, sample_weight=weights)
    assert report.confusion.matrix == approx(matrix)
    assert report.sweep.at(0.25).matrix == approx(matrix)
    assert report["risk"].value == approx((matrix[0, 1] + 3 * matrix[1, 0]) / matrix.sum())
    assert report["risk"].baseline == approx(min(3 * constant[0], 1 - constant[0]))
    given = {"probs": probs, "weights": weights}
    error = pr.calibration_error(y, **given, strategy="quantile")
    assert report["calibration_error"].value == approx(error)
    assert report["miscalibration"].value == approx(pr.decompose(y, **given).miscalibration)


def test_intervals_are_those_of_estimate(binary, rng):
    y, probs = binary
    given = {"probs": probs, "weights": rng.uniform(1, 2, 900), "clusters": np.arange(900) // 3}
    for name, found in pr.evaluate(y, **given, level=0.8).items():
        if found.method == "analytic":
            expected = pr.estimate(name, y, **given, level=0.8)
            assert (found.low, found.high) == approx((expected.low, expected.high))


@pytest.mark.parametrize("problem", ["binary", "multiclass", "gaussian"])
@pytest.mark.parametrize("clustered", [False, True])
def test_a_group_gets_the_report_of_its_rows(binary, multiclass, rng, problem, clustered):
    y, given = {
        "binary": (binary[0], {"probs": binary[1]}),
        "multiclass": (multiclass[0], {"logits": multiclass[1]}),
        "gaussian": (rng.normal(size=900), {"mean": binary[1], "std": 1 + binary[1]}),
    }[problem]
    given["weights"] = rng.integers(4, size=900)
    if clustered:
        given["clusters"] = np.arange(900) // 3
    table = pd.DataFrame({"site": rng.choice(["x", "y"], 900), "old": rng.random(900) < 0.5})
    report = pr.evaluate(y, **given, groups=table)
    assert list(report.groups) == [("x", False), ("x", True), ("y", False), ("y", True)]
    own = ((table.site == "y") & table.old & (given["weights"] > 0)).to_numpy()
    expected = pr.evaluate(y[own], **{name: values[own] for name, values in given.items()})
    assert numbers(report.groups["y", True]) == same(expected)
    assert repr(pickle.loads(pickle.dumps(report))) == repr(report)


def test_multiclass_values(multiclass):
    y, logits = multiclass
    report, probs = pr.evaluate(y, logits=logits), special.softmax(logits, 1)
    shares = np.bincount(y) / 900
    assert report["cross_entropy"].value == approx(metrics.log_loss(y, probs))
    assert report["cross_entropy"].baseline == approx(stats.entropy(shares))
    assert report["brier_score"].baseline == approx(1 - shares @ shares)
    assert report["roc_auc"].value == approx(metrics.roc_auc_score(y, probs, multi_class="ovr"))
    assert report["top_5_accuracy"].value == approx(metrics.top_k_accuracy_score(y, probs, k=5))
    assert report.classes.f1 == approx(metrics.f1_score(y, probs.argmax(1), average=None))
    assert np.array_equal(report.confusion.matrix, metrics.confusion_matrix(y, probs.argmax(1)))
    error = pr.calibration_error(y, logits=logits, strategy="quantile")
    assert report["calibration_error"].value == approx(error)
    assert numbers(pr.evaluate(np.eye(12)[y], logits=logits)) == same(report)
    assert list(pr.evaluate(y, logits)) == ["roc_auc", "accuracy", "top_5_accuracy"]


def test_sequences_with_padding_and_a_class_axis(multiclass):
    y, logits = multiclass
    padded = np.where(np.arange(900) % 9 < 7, y, -100)
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(logits).bfloat16()
    kept = padded >= 0
    expected = pr.evaluate(
        y[kept], logits=tensor.float().numpy()[kept], clusters=(np.arange(900) // 9)[kept]
    )
    tensor[~kept] = math.nan
    report = pr.evaluate(
        padded.reshape(100, 9),
        logits=tensor.reshape(100, 9, 12).transpose(1, 2),
        axis=1,
        ignore_index=-100,
        clusters=np.arange(100),
    )
    assert numbers(report) == same(expected, rel=1e-5)


def test_fifty_thousand_classes_stay_readable(rng):
    report = pr.evaluate(rng.integers(50_000, size=60), logits=rng.random((60, 50_000), "f"))
    text = repr(report)
    assert len(text.splitlines()) < 60
    assert "10 of 50,000 classes" in text
    assert "ROC AUC is left out" in text
    assert report.classes.support.sum() == 60


def test_gaussian_values_survive_a_large_offset(rng):
    errors, mean = rng.normal(size=(2, 500))
    mean += 1e9
    y = mean + errors
    report = pr.evaluate(y, mean=mean, var=4.0)
    assert report["gaussian_nll"].value == approx(-stats.norm.logpdf(y, mean, 2).mean())
    assert report["gaussian_nll"].baseline == approx(
        -stats.norm.logpdf(y, y.mean(), y.std()).mean()
    )
    assert report["std_scale"].value == approx(np.mean((y - mean) ** 2) ** 0.5 / 2)
    assert list(pr.evaluate(y, mean=mean)) == ["squared_error", "rmse"]
    assert pr.evaluate(0, mean=errors, std=1.0)["rmse"].baseline is None


def test_sums_add(rng):
    y, weights = rng.normal(np.linspace(0, 9, 300)) + 1e8, rng.random(300)

    def rows(part):
        return read_rows(y[part], {"mean": y[part].round(), "std": 0.3}, weights=weights[part])

    first, second = rows(slice(100)), rows(slice(100, None))
    merged = Summary(first.task, add_sums(first.task, sums_of(first), sums_of(second)))
    expected = pr.evaluate(y, mean=y.round(), std=0.3, weights=weights)
    assert numbers(report_of(merged)) == same(expected, rel=1e-7)


def test_scores_get_what_their_order_allows(binary):
    report = pr.evaluate(*binary)
    assert list(report) == ["roc_auc", "average_precision"]
    assert report.confusion is None
    assert "threshold=" in repr(report)
    with pytest.raises(KeyError, match="it has roc_auc"):
        report["cross_entropy"]
    assert "f1" in pr.evaluate(*binary, threshold=0.3)


def test_hard_cases():
    assert pr.evaluate([0, 1, 0, 1], logits=[40, 60, 50, 70])["roc_auc"].value == 1
    rounded = pr.evaluate([1, 0], probs=np.float32([0.7, 0.1]), threshold=0.7)
    assert (rounded.confusion.tp, rounded.sweep.at(0.7).tp) == (1, 1)
    sure = pr.evaluate([0, 1, 1, 0], probs=[1, 0.5, 0.7, 0.2])
    assert sure["cross_entropy"].value == math.inf
    assert sure["brier_score"].stderr == approx(stats.sem([1, 0.25, 0.09, 0.04]))
    assert pr.evaluate([1, 0, 0], [np.inf, np.inf, 0])["roc_auc"].value == 0.75


def test_fractional_outcomes_get_losses_and_calibration():
    y, probs = np.array([0, 0.5, 1, 1, 0]), [0.2, 0.5, 0.7, 0.4, 0.6]
    report = pr.evaluate(y, probs=probs)
    assert report["brier_score"].value == approx(np.mean((y - probs) ** 2))
    assert report["brier_score"].baseline == approx(y.var())
    assert "calibration_error" in report
    assert ("roc_auc" in report, report.confusion, report.sweep) == (False, None, None)


@pytest.mark.parametrize(
    ("y", "given"),
    [
        ([1, 1], {"probs": [0.2, 0.9]}),
        ([0, 1], {"probs": [0.2, 0.9], "weights": [0, 0], "groups": [1, 2], "clusters": [1, 2]}),
        ([0, 0], {"logits": np.eye(3)[:2], "ignore_index": 0}),
        ([0, 1], {"mean": [0, 0], "std": 1, "weights": [0, 0]}),
    ],
)
def test_degenerate_rows_warn_once_and_still_display(y, given):
    with pytest.warns(pr.UndefinedMetricWarning) as caught:
        report = pr.evaluate(y, **given)
    assert len(caught) == 1
    for text in (repr(report), report.to_json(), report.to_html()):
        assert "undefined" in text


def test_a_report_does_not_change_with_its_inputs(binary):
    y, probs = binary
    given = {"probs": probs, "groups": np.arange(900) % 2}
    expected, report = repr(pr.evaluate(y, **given)), pr.evaluate(y, **given)
    y[:], probs[:] = True, 0
    assert repr(report) == expected


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({}, TypeError, "pass one of"),
        ({"probs": [0.1, 1.5]}, ValueError, "probs holds 1.5 at row 1"),
        ({"scores": [1, 2], "costs": pr.Costs()}, TypeError, "threshold="),
        ({"probs": np.eye(3)[:2], "threshold": 0.5}, TypeError, "binary"),
        ({"probs": [0.1, 0.2], "std": 1}, TypeError, "mean="),
        ({"mean": [0, 0], "std": [1, 0]}, ValueError, "std is 0 at row 1"),
        (
            {"probs": pd.Series([0.1, 0.2]), "groups": pd.Series([1, 2], [1, 0])},
            ValueError,
            "index",
        ),
    ],
)
def test_bad_input_raises(given, error, message):
    with pytest.raises(error, match=message):
        pr.evaluate([0, 1], **given)


def test_too_many_groups_are_refused():
    with pytest.raises(ValueError, match="at most 10,000"):
        pr.evaluate(np.arange(10_001) % 2, np.arange(10_001), groups=np.arange(10_001))


def test_naming_1_as_positive_keeps_fractional_outcomes():
    y, probs = np.array([0.5, 1, 0, 1, 0.25, 0]), np.array([0.2, 0.7, 0.3, 0.6, 0.4, 0.5])
    report = pr.evaluate(y, probs=probs, pos_label=1)
    assert report["observed_over_expected"].value == pytest.approx(y.sum() / probs.sum())
    assert "roc_auc" not in report
    ratio = pr.estimate("observed_over_expected", y, probs=probs, pos_label=1)
    assert ratio.value == pytest.approx(y.sum() / probs.sum())
    # Counting takes no fractions, so there 0.5 is the name of the other class.
    labels = [0.5, 1, 1, 1, 0.5, 0.5]
    assert pr.estimate("roc_auc", labels, probs=probs, pos_label=1).value == pytest.approx(7 / 9)
