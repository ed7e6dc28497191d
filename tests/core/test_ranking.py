"""roc_auc, average_precision, sweep and confusion."""

import itertools

import numpy as np
import pytest

import poprisk as pr
from support import arrays
from support import reference as ref
from support.arrays import misaligned, random_weights
from support.tolerance import assert_close

CELLS = ("tp", "fp", "fn", "tn")
SCORES = {
    "unit": lambda rng, n: rng.random(n),
    "signed": lambda rng, n: rng.normal(size=n),
    "negative": lambda rng, n: -rng.exponential(size=n),
    "ties": lambda rng, n: rng.integers(-3, 4, n) * rng.choice([-0.5, 0.5], n),
    "constant": lambda rng, n: np.full(n, 7.0),
    "ascending": lambda rng, n: np.arange(n) - n / 2,
    "any_magnitude": lambda rng, n: rng.normal(size=n) * 10 ** rng.uniform(-44, 37, n),
    "last_bits": lambda rng, n: rng.choice([-1, 1], n) * (1 + rng.integers(4096, size=n) * 2**-52),
}
weighted_or_not = pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])


def sample(rng, n, weighted):
    """Labels and weights under which both classes are present."""
    y, weights = rng.integers(2, size=n), random_weights(rng, n)
    y[:2], weights[1] = (1, 0), 0.5
    return y, weights if weighted else None


def assert_counts(actual, expected, weighted):
    for name in CELLS:
        column = getattr(actual, name)
        assert column.dtype == (np.float64 if weighted else np.int64)
        if weighted:
            # Either side may get fn and tn by subtraction from a class's total.
            size = {"fn": expected.tp + expected.fn, "tn": expected.fp + expected.tn}.get(name)
            assert_close(column, getattr(expected, name), size=size, note=name)
        else:
            np.testing.assert_array_equal(column, getattr(expected, name), name)


def check(y, scores, expected, **options):
    sweep = pr.sweep(y, scores, **options)
    np.testing.assert_array_equal(sweep.thresholds, expected.thresholds)
    assert_counts(sweep, expected, options.get("weights") is not None)
    auc, precision = ref.roc_auc(expected), ref.average_precision(expected)
    assert_close([pr.roc_auc(y, scores, **options), sweep.auc()], [auc, auc])
    actual = [pr.average_precision(y, scores, **options), sweep.average_precision()]
    assert_close(actual, [precision, precision])


@weighted_or_not
def test_every_length(isa, rng, dtype, weighted):
    for n in arrays.LENGTHS[1:]:
        y, weights = sample(rng, n, weighted)
        scores = misaligned(rng.normal(size=n).round(2).astype(dtype), n % 16)
        check(y, scores, ref.sweep(y, scores, weights), weights=weights)


@weighted_or_not
@pytest.mark.parametrize("shape", SCORES)
def test_score_distributions(isa, rng, dtype, weighted, shape):
    for n in (50, 5003):
        y, weights = sample(rng, n, weighted)
        scores = SCORES[shape](rng, n).astype(dtype)
        check(y, scores, ref.sweep(y, scores, weights), weights=weights)


@weighted_or_not
@pytest.mark.parametrize("shape", ["signed", "ties", "last_bits"])
def test_threaded_with_ignored_rows(rng, set_threads, dtype, weighted, shape):
    set_threads(3)
    n = arrays.THREADED_SIZE
    y, weights = sample(rng, n, weighted)
    scores, ignored = SCORES[shape](rng, n).astype(dtype), rng.random(n) < 0.1
    expected = ref.sweep(y, scores, ~ignored * (weights if weighted else 1))
    y[ignored], scores[ignored] = -100, np.nan
    check(y, scores, expected, weights=weights, ignore_index=-100)


@pytest.mark.parametrize("rare", [0, 1])
def test_one_row_of_a_class(isa, rng, dtype, rare):
    y, scores = np.full(3000, 1 - rare), rng.normal(size=3000).astype(dtype)
    y[1234] = rare
    check(y, scores, ref.sweep(y, scores))


@pytest.mark.parametrize("given", [bool, np.int8, np.uint8, np.int64, np.float16])
def test_other_score_types(rng, given):
    y, scores = rng.integers(2, size=300), rng.integers(-5, 5, 300).astype(given)
    assert_close(pr.roc_auc(y, scores), ref.roc_auc(ref.sweep(y, scores.astype(float))))


@weighted_or_not
def test_agrees_with_scikit_learn(rng, weighted):
    metrics = pytest.importorskip("sklearn.metrics")
    y, weights = sample(rng, 500, weighted)
    scores = (y + rng.normal(size=500)).round(1)
    expected = metrics.roc_auc_score(y, scores, sample_weight=weights)
    assert_close(pr.roc_auc(y, scores, weights=weights), expected)
    expected = metrics.average_precision_score(y, scores, sample_weight=weights)
    assert_close(pr.average_precision(y, scores, weights=weights), expected)


def test_counts_are_not_float32(isa):
    auc = pr.roc_auc([0, 0, 1, 0], np.float32([4, 3, 2, 1]), weights=np.float32([2**24, 1, 1, 1]))
    assert_close(auc, 1 / 16777218)


def test_logits_are_ranked_as_they_are():
    assert pr.roc_auc([0, 1, 0, 1], logits=[40, 60, 50, 70]) == 1
    assert pr.roc_auc([0, 1, 0, 1], logits=[[0, 40], [0, 60], [0, 50], [0, 70]]) == 1


@pytest.mark.parametrize("weights", [None, [1, 1]])
@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([1, 1 + 2**-52], 1),
        ([0, 5e-324], 1),
        ([-0.0, 0.0], 0.5),
        (np.float32([0.0, -0.0]), 0.5),
        (np.int64([2**53, 2**53 + 1]), 1),
        (np.int64([-(2**63), 2**63 - 1]), 1),
    ],
)
def test_nearly_equal_and_equal_scores(isa, scores, expected, weights):
    assert pr.roc_auc([0, 1], scores, weights=weights) == expected


@pytest.mark.parametrize("weights", [None, [1, 1, 1]])
def test_infinite_scores(isa, dtype, weights):
    for order in map(list, itertools.permutations(range(3))):
        y, scores = np.array([1, 0, 0])[order], np.array([np.inf, np.inf, 0], dtype)[order]
        assert pr.roc_auc(y, scores, weights=weights) == 0.75
        assert pr.roc_auc(y, -scores, weights=weights) == 0.25
        sweep = pr.sweep(y, scores, weights=weights)
        np.testing.assert_array_equal(sweep.thresholds, [np.nan, np.inf, 0])
        assert (sweep.tp.tolist(), sweep.fp.tolist()) == ([0, 1, 1], [0, 1, 2])


def test_all_tied():
    assert_close(pr.average_precision([1, 0, 0, 0, 0], [7] * 5), 1 / 5)


@pytest.mark.parametrize("junk", [9, np.nan])
def test_a_row_of_weight_zero_is_absent(junk):
    y, scores, weights = [0, 1, 0, 1], [junk, 3, 2, 1], [0, 1, 1, 1]
    assert pr.sweep(y, scores, weights=weights).thresholds.tolist() == [np.inf, 3, 2, 1]
    assert_close(pr.roc_auc(y, scores, weights=weights), 1 / 2)
    assert_close(pr.average_precision(y, scores, weights=weights), 5 / 6)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_rescaled_weights_change_nothing(rng, scale):
    (y, weights), scores = sample(rng, 100, True), rng.random(100)
    for metric in (pr.roc_auc, pr.average_precision):
        assert_close(metric(y, scores, weights=scale * weights), metric(y, scores, weights=weights))


def test_undefined_metrics_warn():
    for metric, y in [(pr.roc_auc, [1, 1]), (pr.roc_auc, [0, 0]), (pr.average_precision, [0, 0])]:
        with pytest.warns(pr.UndefinedMetricWarning):
            assert np.isnan(metric(y, [0.2, 0.7]))


def test_rates_along_a_sweep():
    sweep = pr.sweep([1, 0, 1, 0, 0], [4, 3, 2, 2, 1])
    assert_close(sweep.tpr, [0, 1 / 2, 1 / 2, 1, 1])
    assert_close(sweep.fpr, [0, 0, 1 / 3, 2 / 3, 1])
    assert_close(sweep.precision, [np.nan, 1, 1 / 2, 1 / 2, 2 / 5])
    assert np.isnan(pr.sweep([0, 0], [1, 2]).tpr).all()


@weighted_or_not
def test_given_thresholds_keep_their_order(isa, rng, dtype, weighted):
    y, weights = sample(rng, 1031, weighted)
    scores = rng.normal(size=1031).round(1).astype(dtype)
    for count in (1, 5, 200):
        thresholds = np.r_[rng.normal(size=count).round(1), np.inf, -np.inf, 0.7, 0.7]
        sweep = pr.sweep(y, scores, thresholds=thresholds, weights=weights)
        assert_close(sweep.thresholds, thresholds, dtype)
        assert_counts(sweep, ref.counts_at(y, scores, thresholds, weights), weighted)


@pytest.mark.parametrize("given", [np.float16, np.float32, np.float64])
def test_a_threshold_is_rounded_to_the_scores_precision(given):
    for value in (0.1, 0.7):  # Each type rounds one of these down.
        scores = np.array([value], given)
        assert pr.confusion([1], scores=scores, threshold=value).tp == 1
        assert pr.sweep([1], scores, thresholds=[value]).tp.tolist() == [1]


def test_a_threshold_is_not_rounded_for_integer_scores():
    assert pr.confusion([1, 1], scores=[2, 3], threshold=2.5).tp == 1


@weighted_or_not
def test_confusion_at_every_length(isa, rng, dtype, weighted):
    for n in arrays.LENGTHS[1:]:
        y, weights = sample(rng, n, weighted)
        probs = misaligned((rng.integers(5, size=n) / 4).astype(dtype), n % 16)
        _, (tp,), (fp,), (fn,), (tn,) = ref.counts_at(y, probs, [0.5], weights)
        for result in (
            pr.confusion(y, probs >= 0.5, weights=weights),
            pr.confusion(y, probs=probs, weights=weights),
            pr.confusion(y, logits=probs - 0.5, weights=weights),
            pr.confusion(y, logits=probs + 2, threshold=2.5, weights=weights),
            pr.confusion(y, scores=probs * 8, threshold=4, weights=weights),
        ):
            assert result.matrix.dtype == (np.float64 if weighted else np.int64)
            assert_close(result.matrix, [[tn, fp], [fn, tp]])


def test_confusion_rates():
    c = pr.confusion([1] * 4 + [0] * 6, [1, 1, 1, 0, 1, 1, 0, 0, 0, 0])
    assert (c.tp, c.fp, c.fn, c.tn) == (3, 2, 1, 4)
    assert_close([c.tpr, c.fpr, c.precision, c.f1, c.mcc], [3 / 4, 1 / 3, 3 / 5, 2 / 3, 6**-0.5])


def test_matthews_correlation_does_not_overflow():
    counts = [90_000, 90_000, 30_000, 30_000]
    c = pr.confusion(np.repeat([1, 0, 0, 1], counts), np.repeat([1, 0, 1, 0], counts))
    assert_close(c.mcc, 0.5)


def test_same_shape_is_element_by_element(rng):
    y, probs = rng.integers(2, size=(30, 4)), rng.random((30, 4))
    assert_counts(pr.sweep(y, probs=probs), ref.sweep(y, probs), weighted=False)
    assert pr.confusion(y, probs=probs).tp == np.sum((probs >= 0.5) & (y == 1))
