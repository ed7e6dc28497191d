"""Confusions of three or more classes, and of actions."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import poprisk as pr


def noisy_labels(rng, rows, classes):
    y = rng.permutation(np.arange(rows) % classes)
    return y, np.where(rng.random(rows) < 0.6, y, rng.integers(classes, size=rows))


@pytest.mark.parametrize(
    ("rows", "classes"), [(3, 3), (531, 32), (777, 33), (70_001, 7), (9000, 1100)]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_counts(isa, rng, rows, classes, weighted):
    y, predicted = noisy_labels(rng, rows, classes)
    weights = rng.random(rows) if weighted else None
    counts = pr.confusion(y, predicted, weights=weights)
    expected = np.zeros((classes, classes), float if weighted else np.int64)
    np.add.at(expected, (y, predicted), weights if weighted else 1)
    assert counts.matrix.dtype == counts.tn.dtype == expected.dtype
    np.testing.assert_allclose(counts.matrix, expected, rtol=1e-12)
    cells = metrics.multilabel_confusion_matrix(y, predicted, sample_weight=weights).reshape(-1, 4)
    np.testing.assert_allclose(np.c_[counts.tn, counts.fp, counts.fn, counts.tp], cells, atol=1e-8)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_rates_agree_with_scikit_learn(rng, scale):
    y, predicted = noisy_labels(rng, 300, 5)
    weights = rng.random(300) * (1 + y)
    counts = pr.confusion(y, predicted, weights=weights * scale)
    for how in ("macro", "micro", "weighted"):
        expected = metrics.precision_recall_fscore_support(
            y, predicted, beta=2, average=how, sample_weight=weights
        )
        ours = [counts.average(name, how) for name in ("precision", "recall")]
        assert [*ours, counts.average("fbeta", how, beta=2)] == pytest.approx(
            expected[:3], rel=1e-12
        )
    for ours, theirs in [
        (counts.accuracy, metrics.accuracy_score),
        (counts.balanced_accuracy, metrics.balanced_accuracy_score),
        (counts.mcc, metrics.matthews_corrcoef),
    ]:
        assert ours == pytest.approx(theirs(y, predicted, sample_weight=weights), rel=1e-12)


@pytest.mark.parametrize("classes", [4, 1100])
@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pd.Categorical])
def test_names_are_sorted(rng, hold, classes):
    y, predicted = noisy_labels(rng, 3000, classes)
    names = np.array([f"c{k:04}" for k in range(classes)])
    counts = pr.confusion(hold(names[y]), hold(names[predicted]))
    assert counts.classes == names.tolist()
    np.testing.assert_array_equal(counts.matrix, pr.confusion(y, predicted).matrix)
    np.testing.assert_array_equal(counts.f1, pr.confusion(y, predicted).f1)
    backwards = pr.confusion(hold(names[y]), hold(names[predicted]), classes=names[::-1])
    np.testing.assert_array_equal(backwards.matrix[::-1, ::-1], counts.matrix)


def test_absent_rows_make_no_class():
    assert pr.confusion([0, 1, 2, 2**40], [0, 1, 1, np.nan], weights=[1, 1, 1, 0]).classes == [
        0,
        1,
        2,
    ]
    assert pr.confusion([0, 1, 2, 255], [0, 1, 1, 9], ignore_index=255).classes == [0, 1, 2]
    assert pr.confusion(list("abc?"), list("abbz"), ignore_index="?").classes == list("abc")
    y = np.r_[255, np.arange(20_000) % 2]
    assert pr.confusion(y, y, ignore_index=255).matrix.tolist() == [[10_000, 0], [0, 10_000]]


def test_a_third_class_in_the_last_row():
    y = np.r_[np.arange(70_000) % 2, 40]
    assert pr.confusion(y, y).tp[[0, 1, 40]].tolist() == [35_000, 35_000, 1]


def test_averages_skip_what_is_undefined():
    assert pr.confusion([1, 2, 3], [1, 2, 3]).average("f1") == 1
    with pytest.warns(pr.UndefinedMetricWarning, match="class 2"):
        assert pr.confusion([0, 1, 2], [0, 1, 1]).average("precision") == 0.75
    with pytest.warns(pr.UndefinedMetricWarning):
        assert np.isnan(pr.confusion([0, 1, 2], [1, 1, 1]).mcc)
    nothing = pr.confusion([0], [0], classes=[0, 1, 2], weights=[0])
    for value in (
        lambda: nothing.accuracy,
        lambda: nothing.average("f1", "micro"),
        lambda: nothing.average("f1"),
    ):
        with pytest.warns(pr.UndefinedMetricWarning):
            assert np.isnan(value())


def test_many_classes_need_no_matrix(rng):
    y, predicted = noisy_labels(rng, 100_000, 50_000)
    tracemalloc.start()
    counts = pr.confusion(y, predicted)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    np.testing.assert_array_equal(counts.recall, np.bincount(y, y == predicted) / 2)
    with pytest.raises(ValueError, match="at most 16,384 classes"):
        _ = counts.matrix


@pytest.mark.parametrize(
    ("y", "predicted", "message"),
    [
        ([0, 1, 2**40], [0, 1, 2], "y is 1099511627776 at row 2.*classes="),
        ([-1, 0, 1], [0, 1, 1], "y is -1 at row 0.*classes="),
        ([0, 1, 2], [0, 1, np.inf], "predicted is inf at row 2"),
        ([0, 1, 2], [0.1, 1.7, 2.2], "predicted is 0.1 at row 0.*probs="),
        ([0, 1, None], [0, 1, 2], "y is missing"),
        (["a", "b", None], ["a", "b", "c"], "y is missing"),
        ([1, 2], [2, 2], "pos_label="),
        (["a", "b"], ["a", "a"], "pos_label="),
    ],
)
def test_bad_labels(y, predicted, message):
    with pytest.raises(ValueError, match=message):
        pr.confusion(y, predicted)


def test_the_likeliest_class_is_chosen(rng):
    y, logits = rng.integers(4, size=200), rng.integers(3, size=(200, 4)).astype(np.float32)
    expected = metrics.confusion_matrix(y, logits.argmax(1))
    for options in (
        {"logits": logits},
        {"probs": pr.softmax(logits)},
        {"scores": logits.T, "axis": 0},
    ):
        np.testing.assert_array_equal(pr.confusion(y, **options).matrix, expected)
    zero_one = pr.Costs.from_matrix(1 - np.eye(4))
    np.testing.assert_array_equal(pr.confusion(y, logits=logits, costs=zero_one).matrix, expected)
    with pytest.raises(ValueError, match="y is 4 at row 0"):
        pr.confusion([4], logits=logits[:1])


@pytest.mark.parametrize("shape", [(2, 3), (3, 2), (3, 3), (3, 5)])
def test_costs_choose_the_action(rng, shape):
    costs = pr.Costs.from_matrix(rng.normal(size=shape))
    y, probs = rng.integers(shape[0], size=99), rng.dirichlet(np.ones(shape[0]), 99)
    actions, weights = (probs @ costs.matrix).argmin(1), rng.random(99)
    y[0], probs[0], weights[0] = 1, np.nan, 0
    counts = pr.confusion(y, probs=probs, costs=costs, weights=weights)
    assert counts.matrix.shape == shape
    assert counts.risk(costs) == pytest.approx(
        np.average(costs.matrix[y, actions], weights=weights)
    )


def test_from_a_matrix():
    assert pr.Confusion.from_matrix([[4, 1], [2, 3]]).precision == 0.75
    counts = pr.Confusion.from_matrix([[1e20, 1, 0], [0, 1, 0], [0, 0, 1]], classes=list("abc"))
    assert (counts.fn[0], counts.tn[0]) == (1, 2)
    assert pd.DataFrame(counts.to_dict())["classes"].tolist() == list("abc")
    with pytest.raises(ValueError, match="not negative"):
        pr.Confusion.from_matrix([[1, -1], [0, 0]])


@pytest.mark.parametrize("classes", [5, 2000])
def test_extreme_weights_with_and_without_a_matrix(classes):
    y = [0, 0, 1, 2]
    with pytest.raises(ValueError, match="weights sum to more than"):
        pr.confusion(y, y, classes=range(classes), weights=[1e308] * 4)
    empty = pr.confusion(y, y, classes=range(classes), weights=[0.0] * 4)
    assert empty.matrix.dtype == np.float64
    assert not empty.matrix.any()
