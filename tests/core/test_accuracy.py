"""Accuracy from hard labels, probabilities and logits."""

import numpy as np
import pytest

import poprisk as pr
from support import arrays
from support import reference as ref
from support.arrays import misaligned, random_distributions, random_logits, random_weights
from support.tolerance import assert_close


@pytest.mark.parametrize("top_k", [1, 2])
def test_every_class_count_with_ties(isa, rng, dtype, top_k):
    for classes in [*arrays.CLASS_COUNTS, arrays.STREAMED_CLASSES]:
        rows = 19 if classes < 5000 else 2
        logits = misaligned(rng.integers(-4, 0, (rows, classes)).astype(dtype), classes % 16)
        # Labels near the top, or nearly every row would be a miss.
        y = np.argsort(-logits, kind="stable")[np.arange(rows), np.arange(rows) % 3]
        actual = pr.accuracy(y, logits=logits, top_k=top_k, reduction="none")
        assert_close(actual, np.arange(rows) % 3 < top_k, note=f"{classes=}")


def test_the_maximum_at_each_position(isa, dtype):
    for classes in (3, 17, 83):
        assert pr.accuracy(np.arange(classes), logits=np.eye(classes, dtype=dtype) - 5) == 1


def test_binary_at_every_length(isa, rng, dtype):
    for n in arrays.LENGTHS:
        y, probs = rng.integers(2, size=n), (rng.integers(5, size=n) / 4).astype(dtype)
        expected = np.mean((probs >= 0.5) == y)
        assert_close(pr.accuracy(y, probs=misaligned(probs, n % 16)), expected)
        assert_close(pr.accuracy(y, logits=probs - 0.5), expected)
        assert_close(pr.accuracy(y, probs >= 0.5), expected)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_weights_and_reductions(isa, rng, dtype, reduction):
    y, weights = rng.integers(4, size=(7, 41)), random_weights(rng, 7)
    probs = random_distributions(rng, (7, 41, 4), dtype)
    expected = ref.reduce(ref.top_k_hits(y, probs), reduction, weights)
    options = {"weights": weights, "reduction": reduction}
    assert_close(pr.accuracy(y, probs=probs, **options), expected, dtype)
    assert_close(pr.accuracy(np.eye(4)[y], probs=probs, **options), expected, dtype)
    assert_close(pr.accuracy(y, probs.argmax(-1), **options), expected, dtype)
    assert_close(pr.accuracy(y, probs=probs.swapaxes(1, 2), axis=1, **options), expected, dtype)


def test_top_k(isa, rng, dtype):
    y, logits = rng.integers(10, size=200), random_logits(rng, (200, 10), dtype)
    for k in range(1, 11):
        assert_close(pr.accuracy(y, logits=logits, top_k=k), ref.top_k_hits(y, logits, k).mean())


def test_a_binary_tie_is_positive_but_a_multiclass_tie_goes_first():
    assert pr.accuracy([1], probs=[0.5]) == 1
    assert pr.accuracy([1], probs=[[0.5, 0.5]]) == 1
    assert pr.accuracy([1], logits=[[3.0, 3.0]]) == 1
    assert pr.accuracy([1], logits=[[0.0, 3.0, 3.0]]) == 1
    assert pr.accuracy([2], logits=[[0.0, 3.0, 3.0]]) == 0


def test_a_tiny_negative_logit_is_negative(dtype):
    assert pr.accuracy([0], logits=np.array([-1e-30], dtype)) == 1


def test_named_hard_labels():
    assert pr.accuracy(["a", "b", "c", "a"], ["a", "c", "c", "d"]) == 0.5


def test_ignored_rows():
    assert pr.accuracy([2, -100, 1], [2, 0, 0], ignore_index=-100) == 0.5
    logits = [[0, 0, 1], [np.nan] * 3, [1, 0, 0]]
    assert pr.accuracy([2, -100, 1], logits=logits, ignore_index=-100) == 0.5
