"""Multiclass and multilabel AUC and average precision."""

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn import metrics

import poprisk as pr

AVERAGES = ["macro", "weighted", "micro", None]
PAIRS = [
    (pr.roc_auc, metrics.roc_auc_score),
    (pr.average_precision, metrics.average_precision_score),
]


def close(expected):
    return pytest.approx(expected, rel=1e-12)


def tied_probabilities(rng, rows, classes):
    masses = rng.integers(1, 5, (rows, classes))
    y = rng.permutation(np.r_[np.arange(classes), rng.integers(classes, size=rows - classes) // 2])
    return y, masses / masses.sum(1, keepdims=True)


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_agrees_with_scikit_learn(rng, dtype, ours, theirs, weighted, average):
    y, probs = tied_probabilities(rng, 203, 5)
    probs, weights = probs.astype(dtype), rng.random(203) if weighted else None
    for truth, hot in [(y, np.eye(5)[y]), [rng.random(probs.shape) < 0.3] * 2]:
        expected = theirs(hot, probs.astype(float), average=average, sample_weight=weights)
        assert ours(truth, probs=probs, average=average, weights=weights) == close(expected)


@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_one_against_one(rng, average):
    y, probs = tied_probabilities(rng, 150, 6)
    options = {"multi_class": "ovo", "average": average}
    assert pr.roc_auc(y, probs, **options) == close(metrics.roc_auc_score(y, probs, **options))
    repeats = rng.integers(1, 4, 150)
    expected = metrics.roc_auc_score(y.repeat(repeats), probs.repeat(repeats, 0), **options)
    assert pr.roc_auc(y, probs, weights=repeats * 1e-200, **options) == close(expected)


@pytest.mark.parametrize("shape", [(37, 301), (70_000, 3), (3000, 40)])
@pytest.mark.parametrize("given", ["f2", "f4", ">f8", "i1"])
def test_columns_equal_binary_calls_on_any_threads(isa, rng, set_threads, shape, given):
    scores = (10 * rng.standard_normal(shape)).astype(given)
    y = rng.random(shape) < 0.4
    expected = [pr.roc_auc(*column) for column in zip(y.T, scores.T, strict=True)]
    for threads, layout in [(1, np.asfortranarray), (3, np.ascontiguousarray)]:
        set_threads(threads)
        assert pr.roc_auc(y, layout(scores), average=None).tolist() == expected


def test_labels_as_users_hold_them(rng):
    y, probs = tied_probabilities(rng, 60, 3)
    expected = pr.roc_auc(y, probs, average=None)
    names = np.array(["z", "a", "m"])
    assert pr.roc_auc(names[y], probs, classes=names, average=None) == close(expected)
    batched = probs.reshape(6, 10, 3).transpose(0, 2, 1)
    assert pr.roc_auc(y.reshape(6, 10), batched, axis=1, average=None) == close(expected)
    hot = np.eye(3)[y].reshape(6, 10, 3).transpose(0, 2, 1)
    assert pr.roc_auc(2 * hot - 1, batched, axis=1, average=None) == close(expected)
    y, probs = np.r_[y, -100], np.r_[probs, [[np.nan] * 3]]
    assert pr.roc_auc(y, probs=probs, ignore_index=-100, average=None) == close(expected)
    assert pr.roc_auc(y, probs=probs, weights=y >= 0, average=None) == close(expected)


def test_missing_labels_of_a_multilabel_problem(rng):
    y, scores = rng.integers(-1, 2, (90, 20)), rng.random((90, 20))
    expected = [
        metrics.roc_auc_score(a[a >= 0], b[a >= 0]) for a, b in zip(y.T, scores.T, strict=True)
    ]
    assert pr.roc_auc(y, scores, ignore_index=-1, average=None) == close(expected)
    assert pr.roc_auc(y, scores, weights=y >= 0, average=None) == close(expected)


def test_one_column_per_row_stays_binary(rng):
    y, scores = rng.random((6, 10)) < 0.5, rng.random((6, 10))
    expected = metrics.roc_auc_score(y.ravel(), scores.ravel())
    assert pr.roc_auc(y, scores[..., None]) == close(expected)
    assert pr.roc_auc(y.reshape(-1, 1), scores.reshape(-1, 1)) == close(expected)
    assert pr.roc_auc(y, probs=np.stack([1 - scores, scores], -1)) == close(expected)


@pytest.mark.parametrize("average", AVERAGES)
def test_partial_areas(rng, average):
    y, probs = tied_probabilities(rng, 100, 4)
    hot, options = np.eye(4)[y], {"average": average, "max_fpr": 0.3}
    weights = rng.random(100)
    expected = metrics.roc_auc_score(hot, probs, sample_weight=weights, **options)
    for truth in (y, hot):
        assert pr.roc_auc(truth, probs, standardized=True, weights=weights, **options) == close(
            expected
        )


@pytest.mark.parametrize("classes", [3, 100])
def test_row_offsets_change_nothing(isa, rng, dtype, classes):
    logits = rng.integers(-24, 24, (1001, classes)) / 8
    logits[500:] = logits[:501]
    y = np.arange(1001) % classes
    shifted = (logits + rng.integers(-(2**20), 2**20, (1001, 1))).astype(dtype)
    areas = pr.roc_auc(y, logits=logits.astype(dtype), average=None)
    assert pr.roc_auc(y, logits=shifted, average=None).tolist() == areas.tolist()
    expected = metrics.roc_auc_score(np.eye(classes)[y], log_softmax(logits, 1), average=None)
    assert areas == pytest.approx(expected, abs=1e-3)  # rounding decides between permuted rows


def test_saturating_logits_keep_their_order(dtype):
    logits = np.zeros((7, 3), dtype)
    logits[:, 0] = [5, 60, 200, 900, 1000, 2000, 0]
    logits[6, 1:] = -np.inf
    assert pr.roc_auc([1, 2, 1, 2, 0, 0, 0], logits=logits, average=None)[0] == 1


def test_an_absent_class():
    y, probs = [0, 1], [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1]]
    with pytest.warns(pr.UndefinedMetricWarning, match="class 2"):
        np.testing.assert_array_equal(pr.roc_auc(y, probs=probs, average=None), [1, 1, np.nan])
    for multi_class in ("ovr", "ovo"):
        with pytest.warns(pr.UndefinedMetricWarning, match="class 2"):
            assert pr.roc_auc(y, probs=probs, multi_class=multi_class) == 1
        assert pr.roc_auc(y, probs=probs, multi_class=multi_class, average="weighted") == 1


@pytest.mark.parametrize(
    "options", [{}, {"average": "micro"}, {"multi_class": "ovo"}, {"max_fpr": 0.5}]
)
def test_no_row_present(options):
    with pytest.warns(pr.UndefinedMetricWarning):
        assert np.isnan(pr.roc_auc([0, 1], logits=np.zeros((2, 3)), weights=[0, 0], **options))


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 3], {"scores": np.eye(2, 3)}, "y is 3 at row 1"),
        ([0, 1], {"probs": np.ones((2, 3))}, "sums to 3 at row 0"),
        ([0, 1], {"logits": [[0, 0, 0], [0, np.nan, 0]]}, "NaN .* row 1"),
        ([[0, 1], [2, 0]], {"scores": np.eye(2)}, r"y is 2 at row \(1, 0\)"),
        ([0, 1], {"scores": [0, 1], "average": "mean"}, "choose from"),
        (np.eye(2), {"scores": np.eye(2), "multi_class": "ovo"}, "one label per row"),
    ],
)
def test_bad_input(y, options, message):
    with pytest.raises(ValueError, match=message):
        pr.roc_auc(y, **options)
