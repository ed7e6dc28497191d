"""Every function reads labels in the same way."""

import numpy as np
import pytest

import poprisk as pr
from support.arrays import random_logits
from support.tolerance import assert_close


def confusion(y, **options):
    return pr.confusion(y, **options).matrix


def sweep(y, **options):
    result = pr.sweep(y, **options)
    return [result.tp, result.fp]


def gradient_loss(y, *, probs, **options):
    return pr.cross_entropy_grad(y, logits=np.log(probs), **options)[0]


COUNTING = [pr.accuracy, pr.roc_auc, pr.average_precision, confusion, sweep]
MULTICLASS = [pr.cross_entropy, pr.brier_score, pr.accuracy]
binary = pytest.mark.parametrize(
    "metric", [pr.cross_entropy, pr.binary_cross_entropy, pr.brier_score, *COUNTING]
)
multiclass = pytest.mark.parametrize("metric", [*MULTICLASS, gradient_loss])
Y = np.array([0, 1, 1, 0, 1, 0, 1])
P = np.array([1, 6, 4, 5, 7, 2, 2]) / 8
Y3 = np.array([2, 0, 1, 1])
P3 = np.array([[1, 2, 5], [2, 5, 1], [1, 4, 3], [2, 5, 1]]) / 8
TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


@binary
def test_binary_labels_that_need_nothing(isa, metric):
    y, p = np.tile(Y, 5), np.tile(P, 5)
    expected = metric(y, probs=p)
    signed = [(2 * y - 1).astype(given) for given in ("i1", "i8", "f4", "f8")]
    for labels in [*(y.astype(given) for given in [bool, *TYPES]), *signed, y.tolist()]:
        assert_close(metric(labels, probs=p), expected)


@binary
@pytest.mark.parametrize("names", [("ok", "bad"), (1, 2), (2, 1), (1, 0), (True, False)])
def test_pos_label(metric, names):
    assert_close(metric(np.array(names)[Y], probs=P, pos_label=names[1]), metric(Y, probs=P))


@binary
@pytest.mark.parametrize("names", [("ok", "bad"), (1, 2), (0, 2)])
def test_other_binary_labels_need_pos_label(metric, names):
    with pytest.raises((ValueError, TypeError), match="pos_label"):
        metric(np.array(names)[Y], probs=P)


@binary
@pytest.mark.parametrize("y", [[-1, 0, 1], [0, 1, 2], ["a", "b", "c"]])
def test_three_labels_are_not_binary(metric, y):
    for options in ({}, {"pos_label": y[-1]}):
        with pytest.raises((ValueError, TypeError), match=r"\by\b"):
            metric(y, probs=P[:3], **options)


@binary
def test_zero_and_minus_one_far_apart_are_still_three_labels(metric):
    y = np.ones(300_000, int)
    y[0], y[-1] = 0, -1
    with pytest.raises(ValueError, match=r"\by\b"):
        metric(y, probs=np.full(len(y), 0.5))


def test_named_labels_by_hand():
    assert pr.roc_auc(["bad", "ok", "ok", "bad"], [4, 1, 3, 2], pos_label="bad") == 0.75
    c = pr.confusion(["bad", "ok", "ok"], ["bad", "bad", "ok"], pos_label="bad")
    assert c.matrix.tolist() == [[1, 1], [0, 1]]


@pytest.mark.parametrize("metric", COUNTING)
def test_counting_refuses_fractional_outcomes(metric):
    with pytest.raises(ValueError, match="row 1"):
        metric([0, 0.5, 1], probs=P[:3])


@binary
def test_two_columns_are_binary(metric):
    columns, expected = np.stack([1 - P, P], 1), metric(Y, probs=P)
    names = np.array(["no", "yes"])[Y]
    assert_close(metric(Y, probs=columns), expected)
    assert_close(metric(Y, probs=columns.T, axis=0), expected)
    assert_close(metric(Y, probs=P[:, None]), expected)
    assert_close(metric(names, probs=columns, classes=["no", "yes"]), expected)
    assert_close(metric(names, probs=columns, pos_label="yes"), expected)
    flipped = {"probs": columns[:, ::-1], "classes": ["yes", "no"], "pos_label": "yes"}
    assert_close(metric(names, **flipped), expected)
    logits = np.stack([Y + 1, Y + 1 + 8 * P - 4], 1)
    assert_close(metric(Y, logits=logits), metric(Y, logits=8 * P - 4))
    with pytest.raises((ValueError, TypeError), match="classes"):
        metric(names, probs=columns, pos_label="no")


def test_two_columns_by_hand():
    assert_close(pr.brier_score([0, 1], probs=[[0.75, 0.25], [0.5, 0.5]]), 5 / 32)
    loss = pr.cross_entropy(["z", "a"], probs=[[0.75, 0.25], [0.125, 0.875]], classes=["z", "a"])
    assert_close(loss, 0.21060673253815178)


@binary
@pytest.mark.parametrize("ignored", [-100, -1, 255])
def test_binary_ignore_index(isa, metric, ignored):
    y, p = np.insert(Y, [0, 4], ignored), np.insert(P, [0, 4], [np.nan, 9])
    assert_close(metric(y, probs=p, ignore_index=ignored), metric(Y, probs=P))


@multiclass
def test_multiclass_label_types(metric):
    expected = metric(Y3, probs=P3)
    for given in TYPES:
        assert_close(metric(Y3.astype(given), probs=P3), expected)
    for given in (bool, int, np.float32):
        assert_close(metric(np.eye(3, dtype=given)[Y3], probs=P3), expected)
    assert_close(metric(Y3[:, None], probs=P3), expected)


@multiclass
@pytest.mark.parametrize("classes", [["z", "a", "m"], [30, 10, 20], [2, 0, 1]])
def test_classes_give_the_order_of_the_columns(metric, classes):
    assert_close(metric(np.array(classes)[Y3], probs=P3, classes=classes), metric(Y3, probs=P3))


@multiclass
@pytest.mark.parametrize("classes", [None, ["a", "b", "x"], ["a", "b"], ["a", "b", "b"]])
def test_labels_must_match_classes(metric, classes):
    with pytest.raises((ValueError, TypeError), match="classes"):
        metric(["a", "b", "c", "a"], probs=P3, classes=classes)


@pytest.mark.parametrize("metric", MULTICLASS)
@pytest.mark.parametrize("ignored", [-100, 0])
def test_multiclass_ignore_index(isa, rng, dtype, metric, ignored):
    for classes in (5, 70):
        y, logits = rng.integers(1, classes, 53), random_logits(rng, (53, classes), dtype)
        kept = rng.random(53) < 0.7
        expected = np.where(kept, metric(y, logits=logits, reduction="none"), 0)
        y[~kept], logits[~kept] = ignored, np.nan
        options = {"logits": logits, "ignore_index": ignored}
        assert_close(metric(y, **options, reduction="none"), expected, dtype, factor=2)
        assert_close(metric(y, **options), expected[kept].mean(), dtype, factor=2)


@multiclass
def test_every_row_ignored_is_undefined(metric):
    with pytest.warns(pr.UndefinedMetricWarning):
        assert np.isnan(metric([-100] * 4, probs=P3, ignore_index=-100))
